import type {
  Link,
  MachineBuilder,
  PatternChart,
  PatternChecker,
  Statechart,
} from "../../core/contracts/pattern.ts";
import type { Computed, Definition, Step } from "../../core/team/definition.ts";

export const STEPS = "Names of agents, workflows or plugins' steps and functions.";

export function listed(steps: readonly Step[]): Link[] {
  return steps.map((step, index) => ({ step, path: ["steps", index] }));
}

export function sum(costs: readonly number[]): number {
  return costs.reduce((total, cost) => total + cost, 0);
}

export function needsAStep({ steps }: { readonly steps: readonly unknown[] }, checker: PatternChecker): void {
  if (!steps.length) checker.error(["steps"], "Add at least one step.");
}

/** Where steps are told apart by name, as nodes, members and callees are, no two may share one. */
export function checkNamesakes(links: readonly Link[], checker: PatternChecker): void {
  const owners = new Map<string, Definition>();
  for (const { step, path } of links) {
    const definition = checker.find(step);
    if (!definition) continue;
    const { name } = definition;
    if (!owners.has(name)) owners.set(name, definition);
    else if (owners.get(name) !== definition) {
      checker.error(path, `Two different steps here are named "${name}". Rename one.`);
    }
  }
}

/** States that run the steps one after another, and then go to `last`. */
export function chain({ steps, run }: MachineBuilder, last: string): Statechart {
  const states = steps.map((step, index) => [step, run(step, steps[index + 1] ?? last)]);
  return { initial: steps[0] ?? last, states: Object.fromEntries(states) };
}

export function chainEdges(steps: readonly Step[]): PatternChart["edges"] {
  return steps.slice(1).map((_step, from) => ({ from, to: from + 1 }));
}

export function wordsFor(computed: Computed<unknown>): string {
  return typeof computed === "string" ? computed : `${computed.name || "function"}()`;
}
