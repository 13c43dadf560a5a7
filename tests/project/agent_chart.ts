// Draws the agent's machine for docs/architecture.md. Run on its own, it writes the drawing into that page.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { agentMachine } from "../../actors/agent/machine.ts";
import { CHECKOUT, read } from "../support/checkout.ts";

export const PAGE = "docs/architecture.md";
export const DRAWING = /(?<=^```mermaid\n)stateDiagram.*?(?=\n```$)/ms;

/** XState's own events hold the ids of actors, which a reader has no use for. */
function labelOf({ eventType, guard }) {
  const event = /^xstate\.(done|error)\.actor/.exec(eventType)?.[1] ?? eventType;
  return [event, guard && `[${guard}]`].filter(Boolean).join(" ") || "otherwise";
}

// The toDirectedGraph of xstate/graph leaves out eventless transitions, which are all that leave `ready`.
export function agentChart() {
  const { root } = agentMachine({ name: "agent" });
  const transitions = Object.values(root.states).flatMap((state) =>
    [...state.transitions.values(), state.always ?? []].flat()
  );
  return [
    "stateDiagram-v2",
    `  [*] --> ${root.initial.target[0].key}`,
    ...transitions.map((each) => `  ${each.source.key} --> ${each.target[0].key}: ${labelOf(each)}`),
  ].join("\n");
}

if (import.meta.main) await writeFile(join(CHECKOUT, PAGE), read(PAGE).replace(DRAWING, agentChart));
