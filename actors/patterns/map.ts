import { RANGES } from "../../core/config/ranges.ts";
import type { Job, Jobs, Pattern } from "../../core/contracts/pattern.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { MapDefinition } from "../../core/team/definition.ts";
import { toText } from "../../core/team/template.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import { wordsFor } from "./common.ts";
import { compute, type Decision } from "./decide.ts";

export const map: Pattern<MapDefinition> = {
  name: "map",
  description: "One step for each element of a list.",
  schema: (keys) => ({
    over: keys.expression("A CEL expression that gives the list."),
    run: keys.step("The step. It gets each element as its message, and as vars.item."),
    concurrency: keys.number(RANGES.count, "Elements at once. Default: 8.").optional(),
    max_items: keys.number(RANGES.count, "A longer list fails before any element starts. Default: 1000.")
      .optional(),
    output_key: keys.text("The variable that receives the results, in order.").optional(),
  }),
  links: ({ run }) => [{ step: run, path: ["run"], ownSteps: true, isolated: true }],
  bound: ({ maxItems = DEFAULTS.map.maxItems }, [cost]) => maxItems * cost,
  chart: ({ over }) => ({ edges: [], note: `over ${wordsFor(over)}` }),
  machine: (workflow, { steps: [step], decide, concurrently }) => ({
    initial: "listing",
    states: {
      listing: decide(listOf(workflow), [{ target: "mapping" }], { pure: typeof workflow.over === "string" }),
      mapping: concurrently(
        (state, jobs) => mapOver(workflow, step, state, jobs),
        `Runs ${step} for each element.`,
      ),
    },
  }),
};

function listOf({ name, over, maxItems = DEFAULTS.map.maxItems }: MapDefinition): Decision<Json> {
  return compute(over, `the over of "${name}"`, (value) => {
    if (!Array.isArray(value)) {
      throw new TypeError(`it gives ${JSON.stringify(value)?.slice(0, 80)}, and not a list`);
    }
    if (value.length > maxItems) {
      throw new RangeError(`it has ${value.length} elements, and max_items is ${maxItems}`);
    }
    return toJson(value, "its elements");
  });
}

/** After a failure no more elements start, and those in flight finish, so that a resume has less to do. */
function mapOver(workflow: MapDefinition, step: string, state: State, jobs: Jobs): () => State {
  const { concurrency = DEFAULTS.map.concurrency, outputKey } = workflow;
  const items = jobs.decided as readonly Json[];
  const results: Json[] = items.map(() => null);
  const ended: State[] = [];
  const running = new Set<Job>();
  let next = 0;
  let failed = false;

  function startNext(): void {
    if (failed || next === items.length) return;
    const index = next++;
    const item = items[index];
    const start = jobs.conversation("item", state, toText(item)).with({
      variables: { ...state.variables, item },
    });
    const job: Job = jobs.start(step, start, (end) => {
      running.delete(job);
      if (end.error) failed = true;
      else results[index] = resultOf(start, end);
      // The element's conversation is let go here, so a long map holds only its results.
      ended[index] = end.with({ messages: end.messages.slice(-1) });
      startNext();
    });
    running.add(job);
  }

  while (next < Math.min(concurrency, items.length)) startNext();
  return () => {
    const output = Object.freeze(results.slice());
    const content = failed || running.size ? "" : JSON.stringify(output);
    // Of the elements that are running, a result so far needs only the steps that they took.
    const end = jobs.report([...ended.filter(Boolean), ...Array.from(running, (job) => job.state)], {
      content,
      output,
    });
    const variables = outputKey === undefined ? state.variables : { ...state.variables, [outputKey]: output };
    return end.with({ variables, maxSteps: state.maxSteps + end.stepCount - state.stepCount });
  };
}

/** An element's answer, or where it gave none, as a function need not, the variables that it set. */
function resultOf(start: State, end: State): Json {
  if (end.output !== null || end.content) return end.output ?? end.content;
  const variables = Object.freeze(changedVariables(start, end));
  return Object.keys(variables).length ? variables : "";
}
