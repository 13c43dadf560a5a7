import {
  type ActorLogic,
  type AnyActorLogic,
  type AnyActorRef,
  type AnyActorScope,
  createActor,
  type Snapshot,
} from "xstate";
import type { Frame } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";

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

/** The start, a stop, or a child's end. */
interface Event {
  readonly type: string;
  readonly actorId?: string;
  readonly output?: unknown;
  readonly error?: unknown;
}

type Scheduling = Snapshot<State> & {
  readonly schedule: Schedule;
  readonly running: Map<string | undefined, { job: Job; child: AnyActorRef }>;
};

const NO_ENDING = { output: undefined, error: undefined };

/**
 * Spawns each job as it becomes ready. It keeps its children itself, as a machine copies its list of them whenever
 * one starts or ends, and regions cost still more: either takes time that grows with the square of their number.
 */
export function scheduler<Input = Frame>(plan: (input: Input) => Schedule): AnyActorLogic {
  const logic: ActorLogic<Scheduling, Event, Input> = {
    getInitialSnapshot: (_scope, input) => (
      { status: "active", ...NO_ENDING, schedule: plan(input), running: new Map() }
    ),
    start: (_snapshot, { self }) => self.send({ type: "troupe.begin" }),
    transition(snapshot, event, scope): Scheduling {
      if (event.type === "xstate.stop") return stop(snapshot, scope);
      try {
        return advance(snapshot, event, scope);
      } catch (error) {
        return { ...stop(snapshot, scope), status: "error", output: undefined, error };
      }
    },
    getPersistedSnapshot: ({ status, output, error }) => ({ status, output, error }) as Snapshot<unknown>,
  };
  return logic;
}

function advance(snapshot: Scheduling, event: Event, { self }: AnyActorScope): Scheduling {
  const { schedule, running } = snapshot;
  const ended = running.get(event.actorId)?.job;
  running.delete(event.actorId);
  if (event.type.startsWith("xstate.error")) ended?.failed?.(event.error);
  else ended?.done(event.output);
  for (const job of schedule.ready(running.size)) {
    const child = createActor(job.logic, { id: job.id, input: job.input, parent: self });
    running.set(job.id, { job, child });
    child.start();
  }
  return running.size
    ? snapshot
    : { ...snapshot, status: "done", output: schedule.result(), error: undefined };
}

function stop(snapshot: Scheduling, { stopChild }: AnyActorScope): Scheduling {
  for (const { child } of snapshot.running.values()) stopChild(child);
  return { ...snapshot, status: "stopped", ...NO_ENDING };
}
