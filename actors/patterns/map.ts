import { type AnyStateMachine, assign } from "xstate";
import { DEFAULTS, END } from "../../core/team/defaults.ts";
import type { MapDefinition } from "../../core/team/definition.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import { StepPool } from "../../core/engine/scope.ts";
import { type Frame, startOver, type StepLogic } from "../../core/engine/step.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import { toText } from "../../core/team/template.ts";
import type { Compile } from "../compile.ts";
import { frameOf, keepState, type StateConfig, workflowMachine } from "./chart.ts";
import { compute, decide } from "./decide.ts";
import { report } from "./merge.ts";
import { type Job, type Schedule, scheduler } from "./scheduler.ts";

interface Mapping extends Frame {
  readonly items: readonly Json[];
}

export function mapMachine(definition: MapDefinition, compile: Compile): AnyStateMachine {
  const { name, over, run, maxItems = DEFAULTS.map.maxItems } = definition;
  const list = compute(over, `the over of "${name}"`, (value) => {
    if (!Array.isArray(value)) {
      throw new TypeError(`it gives ${JSON.stringify(value)?.slice(0, 80)}, and not a list`);
    }
    if (value.length > maxItems) {
      throw new RangeError(`it has ${value.length} elements, and max_items is ${maxItems}`);
    }
    return toJson(value, "its elements");
  });
  const logic = compile(run);

  const listing: StateConfig = {
    invoke: {
      src: decide(list, typeof over === "string"),
      input: frameOf,
      onDone: {
        target: "mapping",
        // Elements have steps of their own, so without this a cycle through a map would never end.
        actions: [
          ({ context }: { context: Frame }) => context.scope.inherited.steps.take(),
          assign({ items: ({ event }) => event.output }),
        ],
      },
    },
  };
  const mapping: StateConfig = {
    invoke: {
      src: scheduler((input: Mapping) => schedule(definition, logic, input)),
      input: ({ context }: { context: Mapping }) => context,
      onDone: { target: END, actions: keepState },
    },
  };
  return workflowMachine(name, { initial: "listing", states: { listing, mapping }, actors: {} });
}

/** After a failure no more elements start, and those in flight finish, so that a resume has less to do. */
function schedule(definition: MapDefinition, logic: StepLogic, { state, scope, items }: Mapping): Schedule {
  const { concurrency = DEFAULTS.map.concurrency, outputKey } = definition;
  const ended: State[] = [];
  const results: Json[] = items.map(() => null);
  let next = 0;
  let failed = false;

  function job(index: number): Job {
    const item = items[index];
    const start = startOver(state, scope.next("item"), toText(item)).with({
      variables: { ...state.variables, item },
    });
    return {
      id: String(index),
      logic,
      input: { state: start, scope, inherits: { steps: new StepPool(scope.run.limits.maxSteps) } },
      done(end: State): void {
        failed ||= end.error !== null;
        if (!end.error) results[index] = resultOf(start, end);
        // The element's conversation is let go here, so a long map holds only its results.
        ended[index] = end.with({ messages: end.messages.slice(-1) });
      },
    };
  }

  return {
    ready(running): Job[] {
      const count = failed ? 0 : Math.min(concurrency - running, items.length - next);
      return Array.from({ length: count }, () => job(next++));
    },
    result(): State {
      const output = toJson(results, "the results");
      const end = report({ state, scope }, ended, { content: failed ? "" : JSON.stringify(output), output });
      const variables = outputKey === undefined
        ? state.variables
        : { ...state.variables, [outputKey]: output };
      return end.with({ variables, maxSteps: state.maxSteps + end.stepCount - state.stepCount });
    },
  };
}

/** An element's answer, or where it gave none, as a function need not, the variables that it set. */
function resultOf(start: State, end: State): Json {
  if (end.output !== null || end.content) return end.output ?? end.content;
  const variables = changedVariables(start, end);
  return Object.keys(variables).length ? variables : "";
}
