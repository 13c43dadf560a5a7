import { type AnyActorScope, matchesState, type Snapshot, type StateValue } from "xstate";
import { provide } from "../../actors/compile.ts";
import { scopeAround } from "../../actors/xstate/actor_tree.ts";
import { parentOf } from "../../actors/xstate/internals.ts";
import { errorFrom, type Failure, failureOf, StoreError, TroupeError } from "../../core/data/errors.ts";
import { type Marks, NO_MARKS } from "../../core/data/marks.ts";
import { State, type StateFields } from "../../core/data/state.ts";
import type { Definition } from "../../core/team/definition.ts";
import { entriesIn, FORMAT } from "../../core/upgrade/mod.ts";
import { type KeysOf, requireKnownKeys } from "../../core/util/keys.ts";
import { SUBMIT_KEYS } from "../api/option_keys.ts";
import type { RunRequest } from "../api/options.ts";
import type {
  AnswerEvent,
  ForwardedEvent,
  Runnable,
  RunnableInput,
  RunnableSnapshot,
  WaitingEvent,
} from "../api/runnable.ts";
import { withoutKey } from "../driver/create_run.ts";
import type { Runner } from "../driver/runner.ts";
import type { ActorBridge, Bookmark, RunDriver } from "./driver.ts";
import { Embedded } from "./embedded.ts";
import { nested } from "./nested.ts";

type Event =
  | AnswerEvent
  | { readonly type: "troupe.moved"; readonly value: StateValue }
  | { readonly type: "troupe.ended"; readonly outcome: State | TroupeError }
  | { readonly type: "xstate.stop" };

/** Never a machine's own snapshot: restoring one would do the work in flight again. */
interface Persisted extends Bookmark {
  readonly version: number;
  readonly status: RunnableSnapshot["status"];
  readonly input: RunRequest;
  readonly output?: StateFields;
  readonly error?: Failure;
}

const INPUT_KEYS: KeysOf<Exclude<RunnableInput, State>> = { ...SUBMIT_KEYS, message: true, forward: true };

const INNER = Symbol("inner");
/** Its methods are on its prototype, so that a snapshot's own members are plain data. */
const SNAPSHOT = {
  matches(this: RunnableSnapshot, value: StateValue): boolean {
    return matchesState(value, this.value);
  },
};
const ACTIVE = { status: "active", output: undefined, error: undefined, value: "starting" } as const;

type Driven = RunnableSnapshot & {
  readonly [INNER]: { readonly driver: RunDriver; readonly input: RunRequest };
};

export function runnable(runner: Runner, definition: Definition): Runnable {
  const snapshotOf = (driver: RunDriver, input: RunRequest): Driven =>
    changed({} as Driven, { ...ACTIVE, runId: driver.runId, [INNER]: { driver, input } });

  const logic = {
    definition,
    get config(): object | undefined {
      return (runner.executions.compile({ definition }) as { config?: object }).config;
    },
    provide: ({ actors }: Parameters<Runnable["provide"]>[0]): Runnable =>
      runnable(runner, provide(definition, actors)),

    getInitialSnapshot({ self }: AnyActorScope, given: RunnableInput = {}): Driven {
      const scope = scopeAround(self);
      requireKnownKeys(given, INPUT_KEYS, "input");
      if (scope) {
        return snapshotOf(nested(runner.executions.compile({ definition }), scope, given), { message: "" });
      }
      const input = requestOf(given);
      return snapshotOf(new Embedded(runner, definition, input), input);
    },

    start(snapshot: Driven, scope: AnyActorScope): void {
      if (snapshot.status === "active") {
        snapshot[INNER].driver.start(bridgeTo(scope, snapshot.runId, snapshot[INNER].input.forward));
      }
    },

    // What it does to the run is deferred, which XState carries out only for an actor that is really running.
    transition(snapshot: Driven, event: Event, { defer }: AnyActorScope): Driven {
      if (snapshot.status !== "active") return snapshot;
      const { driver } = snapshot[INNER];
      switch (event.type) {
        case "troupe.answer":
          defer(() => driver.answer(event));
          return snapshot;
        case "troupe.moved":
          return changed(snapshot, { value: event.value });
        case "troupe.ended":
          defer(() => driver.stop());
          return ended(snapshot, event.outcome);
        case "xstate.stop":
          defer(() => driver.stop());
          return changed(snapshot, { status: "stopped" });
        default:
          return snapshot;
      }
    },

    getPersistedSnapshot({ status, output, error, [INNER]: { driver, input } }: Driven): Snapshot<unknown> {
      const persisted: Persisted = {
        version: FORMAT,
        status: status === "stopped" ? "active" : status,
        input: { ...input, model: withoutKey(input.model) },
        ...driver.bookmark(),
        output,
        error: error ? failureOf(error as Failure) : undefined,
      };
      return runner.team.secrets.redactJson(JSON.parse(JSON.stringify(persisted)));
    },

    restoreSnapshot({ version, input, seq, journal: stored, output, error }: Persisted): Driven {
      if (!(version <= FORMAT)) {
        throw new StoreError(
          `The snapshot of "${definition.name}" has format ${version}, and this version reads ${FORMAT}.`,
        );
      }
      const journal = stored && entriesIn(version, input.runId!, stored);
      const snapshot = snapshotOf(new Embedded(runner, definition, input, { seq, journal }), input);
      if (output) return ended(snapshot, new State(output));
      return error ? ended(snapshot, errorFrom(error)) : snapshot;
    },
  };
  return logic as unknown as Runnable;
}

function changed(snapshot: Driven, changes: object): Driven {
  return Object.assign(Object.create(SNAPSHOT), snapshot, changes);
}

function ended(snapshot: Driven, outcome: State | TroupeError): Driven {
  return changed(
    snapshot,
    outcome instanceof TroupeError
      ? { status: "error", error: outcome }
      : { status: "done", output: outcome },
  );
}

function requestOf(input: RunnableInput): RunRequest {
  const given = input instanceof State
    ? { messages: input.messages, variables: input.variables, labels: input.labels, marks: marksOf(input) }
    : input;
  const { runId = crypto.randomUUID(), message = "" } = given as Partial<RunRequest>;
  return { ...given, runId, message };
}

/** A State that no run has marked gets its marks from the tools that it called. */
function marksOf({ marks }: State): Marks | undefined {
  return marks === NO_MARKS ? undefined : marks;
}

function bridgeTo(
  { self, emit }: AnyActorScope,
  runId: string,
  forward: readonly string[] = [],
): ActorBridge {
  const isActive = (): boolean => self.getSnapshot().status === "active";
  const send = (event: Event): void => void (isActive() && self.send(event));
  return {
    actor: self,
    emit(event): void {
      emit(event);
      if (forward.includes(event.type) && isActive()) {
        parentOf(self)?.send({ type: "troupe.event", event } satisfies ForwardedEvent);
      }
    },
    moved: (value) => send({ type: "troupe.moved", value }),
    ended: (outcome) => send({ type: "troupe.ended", outcome }),
    waiting(waiting): void {
      send({ type: "troupe.moved", value: "waiting" });
      if (isActive()) parentOf(self)?.send({ type: "troupe.waiting", runId, waiting } satisfies WaitingEvent);
    },
  };
}
