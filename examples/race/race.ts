import type { Pattern, Plugin, State, Step } from "@troupe/agents";

interface Race {
  readonly steps: readonly Step[];
}

const race: Pattern<Race> = {
  name: "race",
  description: "Every step at once. The first to succeed gives the answer, and the others are stopped.",

  schema: (keys) => ({ steps: keys.steps("The steps that compete.") }),
  links: ({ steps }) => steps.map((step, index) => ({ step, path: ["steps", index] })),
  // At worst, every step is about to end when the first one does.
  bound: (_workflow, costs) => costs.reduce((total, cost) => total + cost, 0),
  chart: ({ steps }) => ({
    edges: steps.flatMap((_step, index) => [
      { from: "start", to: index },
      { from: index, to: "end", label: "if first" },
    ]),
  }),
  check({ steps }, checker): void {
    if (steps.length < 2) checker.error(["steps"], "A race needs at least two steps.");
  },

  machine: (_workflow, { steps, concurrently }) => ({
    initial: "racing",
    states: {
      racing: concurrently((state, jobs) => {
        let result: State = state;
        let running = steps.length;
        for (const step of steps) {
          jobs.start(step, state, (end) => {
            running--;
            // A step that fails drops out, unless it was the last.
            if (end.error && running > 0) return;
            result = end;
            jobs.stop();
          });
        }
        return () => result;
      }),
    },
  }),
};

export default { name: "race", patterns: [race] } satisfies Plugin;
