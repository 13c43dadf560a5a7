import type { Pattern } from "../../core/contracts/pattern.ts";
import type { Message } from "../../core/data/message.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import type { ParallelDefinition } from "../../core/team/definition.ts";
import { listed, needsAStep, STEPS, sum } from "./common.ts";
import { combine, endingOf } from "./merge.ts";

export const parallel: Pattern<ParallelDefinition> = {
  name: "parallel",
  description: "Every step at once.",
  schema: (keys) => ({
    steps: keys.steps(STEPS),
    order: keys.choice(["timestamp", "declared"], "How messages merge. Default: timestamp.").optional(),
  }),
  links: ({ steps }) => listed(steps),
  bound: (_workflow, costs) => sum(costs),
  check: needsAStep,

  /** Every step ends however it does, so a failure waits for the others. */
  machine: ({ order }, { steps, concurrently }) => ({
    initial: "running",
    states: {
      running: concurrently((state, jobs) => {
        // A branch starts with no answer, so that one which gives none is not credited with the last.
        const start = state.with({ content: "", output: null });
        const branches = steps.map((step) => jobs.start(step, start));
        return () => merge(state, branches.map((job, index) => [steps[index], job.state]), order);
      }, `Runs ${steps.join(", ")} at once.`),
    },
  }),
};

function merge(base: State, branches: [string, State][], order: ParallelDefinition["order"]): State {
  const states = branches.map(([, state]) => state);
  const known = new Set(base.messages.map(({ id }) => id));
  const blocks = states.flatMap(({ messages }) => blocksOf(messages.filter(({ id }) => !known.has(id))));
  if (order !== "declared") blocks.sort((a, b) => a.time < b.time ? -1 : a.time > b.time ? 1 : 0);
  const gained = (field: "stepCount" | "maxSteps"): number =>
    states.reduce((total, state) => total + state[field] - base[field], base[field]);
  // A branch's summary serves the merged history only where it covers nothing but what the branches share.
  const shared = states.map(({ compaction }) => compaction)
    .filter(({ keptFrom, stubbedBefore, pinned = [], clipped = {} }) =>
      Math.max(keptFrom, stubbedBefore) <= base.messages.length &&
      [...pinned, ...Object.keys(clipped).map(Number)].every((index) => index < base.messages.length)
    );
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
