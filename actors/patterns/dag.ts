import { nameMistake } from "../../core/config/ranges.ts";
import type { Pattern, PatternChart, PatternChecker, Statechart } from "../../core/contracts/pattern.ts";
import type { DagDefinition } from "../../core/team/definition.ts";
import { suggest } from "../../core/util/suggest.ts";
import { trail, walk } from "../../core/util/walk.ts";
import { needsAStep, sum } from "./common.ts";
import { DagRun, nodesOf } from "./dag_run.ts";

/** A hint reads every name, so only the first mistakes get one. */
const MOST_HINTS = 100;

export const dag: Pattern<DagDefinition> = {
  name: "dag",
  description: "Steps that start as soon as those they need are done.",
  schema: (keys) => ({
    steps: keys.list({
      name: keys.name("Its name among the steps."),
      run: keys.step("An agent, a workflow or a function. Default: whatever has the step's name.").optional(),
      needs: keys.texts("The steps that must complete first.").optional(),
      input: keys.template("Its message, as a template. Default: the run's, and the needed steps' answers.")
        .optional(),
      tools: keys.tools("Tools that this step's agents get.").optional(),
    }, "The steps, in any order."),
  }),
  links: ({ steps }) =>
    steps.map(({ name, run, tools }, index) => (
      { name, step: run ?? name, path: ["steps", index, run === undefined ? "name" : "run"], tools }
    )),
  bound: (_workflow, costs) => sum(costs),
  check: checkDag,

  chart({ steps }): PatternChart {
    const indexes = new Map(steps.map(({ name }, index) => [name, index]));
    const edges = steps.flatMap(({ needs = [] }, to) =>
      needs.flatMap((need) => indexes.has(need) ? [{ from: indexes.get(need)!, to }] : [])
    );
    return { edges };
  },

  machine({ name, steps }, build): Statechart {
    const nodes = nodesOf(steps);
    const description = steps.map(({ name, needs = [] }) =>
      needs.length ? `${name} after ${needs.join(", ")}` : name
    );
    const running = build.concurrently((state, jobs) => {
      const run = new DagRun(name, nodes, state, jobs);
      return () => run.result();
    }, `Runs ${description.join("; ")}.`);
    return { initial: "running", states: { running } };
  },
};

function checkDag({ steps }: DagDefinition, checker: PatternChecker): void {
  needsAStep({ steps }, checker);
  const indexes = new Map<string, number>();
  for (const [index, { name }] of steps.entries()) {
    if (!indexes.has(name)) indexes.set(name, index);
    else if (!nameMistake(name)) {
      checker.error(["steps", index, "name"], `Two steps are named "${name}". Rename one.`);
    }
  }
  let hints = 0;
  for (const [index, { needs = [] }] of steps.entries()) {
    for (const [position, need] of needs.entries()) {
      if (indexes.has(need)) continue;
      const hint = (hints++ < MOST_HINTS && suggest(need, indexes.keys())) ||
        " Name one of this workflow's steps.";
      checker.error(["steps", index, "needs", position], `There is no step ${JSON.stringify(need)}.${hint}`);
    }
  }
  const needed = (index: number): number[] =>
    (steps[index].needs ?? []).flatMap((need) => indexes.get(need) ?? []);
  for (const cycle of walk(steps.keys(), needed).cycles) {
    const names = trail([...cycle, cycle[0]].map((index) => steps[index].name));
    checker.error(
      ["steps", cycle[0], "needs"],
      `These steps need one another in a cycle: ${names}. Remove one of the needs.`,
    );
  }
}
