import { type AnyActorLogic, type AnyStateMachine, enqueueActions, setup } from "xstate";
import type { Frame } from "../../core/run/step.ts";
import type { State } from "../../core/state.ts";

/** A child to spawn, and what to do once it ends. */
export interface Job {
  /** Unique among the jobs that are running. */
  readonly id: string;
  readonly logic: AnyActorLogic;
  readonly input: unknown;
  // deno-lint-ignore no-explicit-any -- each job knows its own logic's output
  done(output: any): void;
  failed?(error: unknown): void;
}

/** Decides what runs next. It is mutable, as copying the books for each of 10,000 jobs would be quadratic. */
export interface Schedule {
  /** The jobs that have become ready since the last call. */
  ready(running: number): Job[];
  /** The State to end with, once nothing runs and nothing is ready. */
  result(): State;
}

type Events =
  | { type: `xstate.done.actor.${string}`; actorId: string; output: unknown }
  | { type: `xstate.error.actor.${string}`; actorId: string; error: unknown };

const scheduling = setup({
  types: {} as { context: { schedule: Schedule; running: Map<string, Job> }; events: Events; output: State },
  actions: {
    advance: enqueueActions(({ context: { schedule, running }, event, enqueue }) => {
      const ended = running.get(event.actorId);
      if (ended) {
        running.delete(ended.id);
        enqueue.stopChild(ended.id);
        if ("output" in event) ended.done(event.output);
        else ended.failed?.(event.error);
      }
      for (const job of schedule.ready(running.size)) {
        running.set(job.id, job);
        enqueue.spawnChild(job.logic as never, { id: job.id, input: job.input } as never);
      }
    }),
  },
});

/** Spawns each job as it becomes ready. Regions would do the same, at a cost that grows with their square. */
export function schedulerMachine<Input = Frame>(
  id: string,
  plan: (input: Input) => Schedule,
): AnyStateMachine {
  return scheduling.createMachine({
    id,
    context: ({ input }) => ({ schedule: plan(input as Input), running: new Map() }),
    initial: "running",
    states: {
      running: {
        entry: "advance",
        on: { "xstate.done.actor.*": { actions: "advance" }, "xstate.error.actor.*": { actions: "advance" } },
        always: { guard: ({ context }) => context.running.size === 0, target: "done" },
      },
      done: { type: "final" },
    },
    output: ({ context }) => context.schedule.result(),
  });
}
