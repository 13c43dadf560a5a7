import type { CaseReport, EvalReport } from "../../../testing/mod.ts";
import { type Column, printTable } from "../terminal/table.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { clip, oneLine } from "../terminal/text.ts";
import { dollars, grouped } from "../terminal/units.ts";

/** What got worse comes first. */
const VERDICTS = ["worse", "error", "failed", "better", "passed"] as const;
const LONGEST_ANSWER = 300;
/** How much of two answers' common start is shown before they part. */
const LEAD_IN = 40;

type Verdict = typeof VERDICTS[number];

export function printReport(terminal: Terminal, report: EvalReport, hasBaseline: boolean): void {
  const { red, green, yellow, bold } = terminal.outStyle;
  const paints = {
    worse: (text: string): string => bold(red(text)),
    error: red,
    failed: yellow,
    better: green,
    passed: green,
  };
  const rows = report.cases.map((each) => ({ ...each, verdict: verdictOf(each, report) }))
    .sort((a, b) => VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict));
  const rate: Column[] = report.repeat > 1 ? [{ title: "PASSES (95%)", align: "right" }] : [];
  printTable(
    terminal,
    [
      { title: "RESULT", paint: (cell) => paints[cell as Verdict](cell) },
      { title: "CASE", shrinks: true },
      ...rate,
      { title: "REPLIES", align: "right" },
      { title: "REUSED", align: "right" },
      { title: "TOOL CALLS", align: "right" },
      { title: "COST", align: "right" },
      { title: "ANSWER", shrinks: true },
    ],
    rows.map((row) => {
      const { verdict, id, modelCalls, reusedCalls, calls, costUsd, answer, before } = row;
      return [
        verdict,
        id,
        ...rate.length ? [passesOf(row)] : [],
        withChange(modelCalls, before?.modelCalls, grouped),
        grouped(reusedCalls),
        withChange(calls.length, before?.calls.length, grouped),
        costUsd === null ? "unknown" : withChange(costUsd, before?.costUsd, dollars),
        before?.answer === answer ? "(the same)" : clip(oneLine(answer), LONGEST_ANSWER),
      ];
    }),
  );
  for (const row of rows.filter(({ verdict }) => verdict !== "passed")) {
    terminal.print(`\n${paints[row.verdict](row.verdict)} ${bold(oneLine(row.id))}`);
    for (const line of detailsOf(row)) terminal.print(`  ${terminal.safe(line).replaceAll("\n", " ")}`);
  }
  printTotals(terminal, report, hasBaseline);
}

function verdictOf({ id, passed, errored }: CaseReport, { regressions, improvements }: EvalReport): Verdict {
  if (regressions.includes(id)) return "worse";
  if (errored) return "error";
  if (improvements.includes(id)) return "better";
  return passed ? "passed" : "failed";
}

function passesOf({ passRate, interval: [low, high], before }: CaseReport): string {
  const percent = (share: number): number => Math.round(share * 100);
  const then = before && before.passRate !== passRate ? `${percent(before.passRate)}% → ` : "";
  return `${then}${percent(passRate)}% (${percent(low)}–${percent(high)})`;
}

function withChange(
  now: number,
  before: number | null | undefined,
  write: (figure: number) => string,
): string {
  const change = now - (before ?? now);
  return Math.abs(change) < 1e-9
    ? write(now)
    : `${write(now)} (${change > 0 ? "+" : "-"}${write(Math.abs(change))})`;
}

function detailsOf({ failures, answer, calls, before }: CaseReport): string[] {
  const list = (names: readonly string[]): string => names.join(", ") || "none";
  if (!before) {
    return [...failures, `calls   ${list(calls)}`, `answer  ${clip(answer, LONGEST_ANSWER) || "(none)"}`];
  }
  const lines = [...failures];
  if (list(calls) !== list(before.calls)) lines.push(`calls   ${list(before.calls)} → ${list(calls)}`);
  if (answer === before.answer) return lines;
  let shared = 0;
  while (answer[shared] === before.answer[shared]) shared++;
  const from = Math.max(0, shared - LEAD_IN);
  const shown = (text: string): string =>
    `${from ? "…" : ""}${clip(text.slice(from).toWellFormed(), LONGEST_ANSWER) || "(none)"}`;
  return [...lines, `before  ${shown(before.answer)}`, `now     ${shown(answer)}`];
}

function printTotals(terminal: Terminal, report: EvalReport, hasBaseline: boolean): void {
  const { ok, passed, failed, regressions, improvements, spentUsd, cases } = report;
  const sum = (key: "liveCalls" | "reusedCalls"): string =>
    grouped(cases.reduce((count, each) => count + each[key], 0));
  const figures = [
    `${grouped(passed)} passed, ${grouped(failed)} failed`,
    ...hasBaseline ? [`${grouped(regressions.length)} worse, ${grouped(improvements.length)} better`] : [],
    `replies: ${sum("liveCalls")} live, ${sum("reusedCalls")} reused`,
    spentUsd === null ? "cost unknown" : `${dollars(spentUsd)} spent`,
  ];
  terminal.note(`\n${ok ? terminal.style.green("✓") : terminal.style.red("✗")} ${figures.join(" · ")}`);
}
