import { type AnyStateMachine, assign } from "xstate";
import { END } from "../../core/defaults.ts";
import type { ParallelDefinition } from "../../core/definition.ts";
import type { Message } from "../../core/message.ts";
import type { Frame } from "../../core/run/step.ts";
import { changedVariables, type State } from "../../core/state.ts";
import type { Compile } from "../compile.ts";
import { compileEach, type StateConfig, workflowMachine } from "./chart.ts";
import { combine, endingOf } from "./merge.ts";

interface Branching extends Frame {
  readonly branches: ReadonlyMap<string, State>;
}

/** Each step is a region. A region ends however its step does, so a failure waits for the others. */
export function parallelMachine(
  { name, steps, order }: ParallelDefinition,
  compile: Compile,
): AnyStateMachine {
  const named = compileEach(steps, compile);
  const region = (src: string): StateConfig => ({
    initial: "running",
    states: {
      running: {
        invoke: {
          src,
          id: src,
          // A branch starts with no answer, so that one which gives none is not credited with the last.
          input: ({ context: { state, scope } }: { context: Frame }) => ({
            state: state.with({ content: "", output: null }),
            scope,
          }),
          onDone: {
            target: "done",
            actions: assign({
              branches: ({ context, event }) => new Map(context.branches).set(src, event.output),
            }),
          },
        },
      },
      done: { type: "final" },
    },
  });
  const mergeBranches = ({ state, branches }: Branching): State =>
    merge(state, named.map(([src]) => [src, branches.get(src)!]), order);
  const running: StateConfig = {
    type: "parallel",
    states: Object.fromEntries(named.map(([src]) => [src, region(src)])),
    onDone: { target: END, actions: assign({ state: ({ context }) => mergeBranches(context as Branching) }) },
  };
  const actors = Object.fromEntries(named);
  return workflowMachine(name, {
    initial: named.length ? "running" : END,
    states: { running },
    actors,
    context: { branches: new Map() },
  });
}

function merge(base: State, branches: [string, State][], order: ParallelDefinition["order"]): State {
  const states = branches.map(([, state]) => state);
  const known = new Set(base.messages.map(({ id }) => id));
  const blocks = states.flatMap(({ messages }) => blocksOf(messages.filter(({ id }) => !known.has(id))));
  if (order !== "declared") blocks.sort((a, b) => a.time < b.time ? -1 : a.time > b.time ? 1 : 0);
  const gained = (field: "stepCount" | "maxSteps"): number =>
    states.reduce((total, state) => total + state[field] - base[field], base[field]);
  // A branch's summary serves the merged history only where it covers nothing but what the branches share.
  const shared = states.map(({ compaction }) => compaction)
    .filter(({ keptFrom, stubbedBefore }) => Math.max(keptFrom, stubbedBefore) <= base.messages.length);
  const answer = combine(branches);
  return base.with({
    ...(answer.content && answer),
    ...endingOf(states),
    messages: [...base.messages, ...blocks.flatMap(({ messages }) => messages)],
    variables: states.reduce((all, state) => ({ ...all, ...changedVariables(base, state) }), base.variables),
    stepCount: gained("stepCount"),
    maxSteps: gained("maxSteps"),
    steps: states.reduce((all, { steps }) => steps === base.steps ? all : { ...all, ...steps }, base.steps),
    compaction: shared.reduce((best, each) => each.keptFrom > best.keptFrom ? each : best, base.compaction),
  });
}

/** Groups each message with the tool results after it. Times never fall, so sorting keeps a branch's order. */
function blocksOf(messages: readonly Message[]): { time: string; messages: Message[] }[] {
  const blocks: { time: string; messages: Message[] }[] = [];
  for (const message of messages) {
    const last = blocks.at(-1);
    if (last && message.role === "tool") last.messages.push(message);
    else {blocks.push({
        time: last && last.time > message.timestamp ? last.time : message.timestamp,
        messages: [message],
      });}
  }
  return blocks;
}
