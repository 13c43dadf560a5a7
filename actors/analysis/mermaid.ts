import { append } from "../../core/util/walk.ts";
import type { Chart, ChartEdge, ChartNode } from "./chart.ts";

const SHAPES: Partial<Record<ChartNode["type"], readonly [string, string]>> = {
  agent: ["(", ")"],
  function: ["[", "]"],
  machine: ["{{", "}}"],
  start: ["((", "))"],
  end: ["(((", ")))"],
};
const ARROWS: Record<ChartEdge["type"], string> = { next: "-->", handoff: "-.->", transfer: "<-->" };
const CAPTIONS: Partial<Record<ChartEdge["type"], string>> = { handoff: "hand-off", transfer: "transfer" };

/** Writes a chart as a Mermaid flowchart. */
export function toMermaid({ nodes, edges }: Chart): string {
  const children = new Map<string | undefined, ChartNode[]>();
  for (const node of nodes) append(children, node.parent, node);
  const lines = ["flowchart TD"];
  const write = (node: ChartNode, indent: string): void => {
    const { id, name, type, note } = node;
    const details = [SHAPES[type] ? "" : type, note].filter(Boolean).join(", ");
    const label = quote(details ? `${name} (${details})` : name);
    const [open, close] = SHAPES[type] ?? ["[[", "]]"];
    if (!children.has(id)) return void lines.push(`${indent}${id}${open}${label}${close}`);
    lines.push(`${indent}subgraph ${id}[${label}]`);
    for (const child of children.get(id)!) write(child, `${indent}  `);
    lines.push(`${indent}end`);
  };
  for (const node of children.get(undefined) ?? []) write(node, "  ");
  for (const { from, to, type, label = CAPTIONS[type] } of edges) {
    lines.push(`  ${from} ${ARROWS[type]}${label ? `|${quote(label)}|` : ""} ${to}`);
  }
  return lines.join("\n");
}

/** Mermaid reads HTML, Markdown and directives even inside quotes, so all but plain characters become entities. */
function quote(text: string): string {
  const escape = (character: string): string => `#${character.codePointAt(0)};`;
  return `"${text.replace(/\s+/g, " ").trim().replace(/[^\p{L}\p{N} _.,()=!?+/'-]/gu, escape)}"`;
}
