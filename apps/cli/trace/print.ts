import type { Terminal } from "../terminal/terminal.ts";
import { clip, pad, widthOf } from "../terminal/text.ts";
import { dollars, duration, grouped } from "../terminal/units.ts";
import { excerpt } from "../watch/describe.ts";
import type { Span, Spend } from "./tree.ts";

interface Row {
  readonly span: Span;
  readonly branch: string;
  figures: readonly string[];
}

const TITLES = ["TIME", "IN", "OUT", "COST"];
const MARKS = { done: "", failed: "✗ ", waiting: "? ", open: "… " };
const WIDEST = 120;

/** Prints the tree, with each span's time, tokens and cost in columns. */
export function printTrace(terminal: Terminal, spans: readonly Span[]): void {
  const { dim, bold, red, yellow } = terminal.outStyle;
  const rows: Row[] = [];
  for (const span of spans) addRows(rows, span, "", "");
  const widest = (least: number, cell: (row: Row) => string): number =>
    rows.reduce((most, row) => Math.max(most, cell(row).length), least);
  const seqWidth = widest(3, ({ span }) => String(span.seq));
  const widths = TITLES.map((title, at) => widest(title.length, ({ figures }) => figures[at]));
  const columns = (figures: readonly string[]): string =>
    figures.map((figure, at) => `  ${pad(figure, widths[at], "right")}`).join("");
  const room = Math.max(20, Math.min(terminal.outWidth, WIDEST) - seqWidth - 2 - columns(TITLES).length);

  const lines = rows.map(({ span: { seq, kind, state, label, detail }, branch, figures }) => {
    const name = clip(MARKS[state] + excerpt(label), Math.max(8, room - branch.length));
    const left = room - branch.length - widthOf(name);
    const rest = detail && left > 5 ? clip(` · ${excerpt(detail)}`, left) : "";
    const paint = state === "failed" ? red : state === "waiting" ? yellow : kind === "step" ? bold : String;
    const tree = pad(dim(branch) + paint(name) + dim(rest), room);
    return `${dim(pad(String(seq), seqWidth, "right"))}  ${tree}${columns(figures)}`.trimEnd();
  });
  terminal.print(
    [dim(`${pad("SEQ", seqWidth, "right")}  ${pad("STEP", room)}${columns(TITLES)}`), ...lines].join("\n"),
  );
}

/** Adds a span and all inside it, and returns what they spent together. */
function addRows(rows: Row[], span: Span, branch: string, indent: string): Spend | undefined {
  const row: Row = { span, branch, figures: [] };
  rows.push(row);
  const spend = span.children.reduce((sum, child, at) => {
    const [fork, stem] = at === span.children.length - 1 ? ["└ ", "  "] : ["├ ", "│ "];
    return plus(sum, addRows(rows, child, indent + fork, indent + stem));
  }, span.spend);
  const spent = spend
    ? [
      grouped(spend.inputTokens),
      grouped(spend.outputTokens),
      spend.costUsd === null ? "-" : dollars(spend.costUsd),
    ]
    : ["", "", ""];
  row.figures = [span.durationMs === undefined ? "" : duration(span.durationMs), ...spent];
  return spend;
}

function plus(a: Spend | undefined, b: Spend | undefined): Spend | undefined {
  if (!a || !b) return a ?? b;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}
