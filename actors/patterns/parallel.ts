import type { AnyActor, AnyStateMachine } from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { ParallelDefinition } from "../../core/team/definition.ts";
import type { Message } from "../../core/data/message.ts";
import type { Frame, StepLogic } from "../../core/engine/step.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import type { Compile } from "../compile.ts";
import { compileEach, keepState, type StateConfig, workflowMachine } from "./chart.ts";
import { combine, endingOf } from "./merge.ts";
import { type Job, type Schedule, scheduler } from "./scheduler.ts";

interface Branching extends Frame {
  readonly branches: readonly (readonly [string, StepLogic])[];
}

/** Every step starts at once, and ends however it does, so a failure waits for the others. */
export function parallelMachine(
  { name, steps, order }: ParallelDefinition,
  compile: Compile,
): AnyStateMachine {
  const named = compileEach(steps, compile);
  const running: StateConfig = {
    invoke: {
      src: scheduler((input: Branching) => schedule(input, order)),
      input: ({ context, self }: { context: Frame; self: unknown }): Branching => {
        // Read from the running machine, as `.provide()` may have replaced some.
        const { actors } = ((self as AnyActor).logic as AnyStateMachine).implementations;
        return { ...context, branches: named.map(([id]) => [id, actors[id] as StepLogic]) };
      },
      onDone: { target: END, actions: keepState },
    },
  };
  return workflowMachine(name, {
    initial: "running",
    states: { running },
    actors: Object.fromEntries(named),
  });
}

function schedule({ state, scope, branches }: Branching, order: ParallelDefinition["order"]): Schedule {
  // A branch starts with no answer, so that one which gives none is not credited with the last.
  const input = { state: state.with({ content: "", output: null }), scope };
  const ended: [string, State][] = [];
  const unstarted = branches.map(([id, logic], index): Job => (
    { id, logic, input, done: (end: State) => void (ended[index] = [id, end]) }
  ));
  return { ready: () => unstarted.splice(0), result: () => merge(state, ended, order) };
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
  const changes = states.flatMap((state) => Object.entries(changedVariables(base, state)));
  const answer = combine(branches);
  return base.with({
    ...(answer.content && answer),
    ...endingOf(states),
    messages: [...base.messages, ...blocks.flatMap(({ messages }) => messages)],
    variables: { ...base.variables, ...Object.fromEntries(changes) },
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
    const time = last && last.time > message.timestamp ? last.time : message.timestamp;
    if (last && message.role === "tool") last.messages.push(message);
    else blocks.push({ time, messages: [message] });
  }
  return blocks;
}
