import type { AnyActorScope, Snapshot, StateValue } from "xstate";
import { provide } from "../../actors/compile.ts";
import type { Definition } from "../../core/team/definition.ts";
import { errorFrom, type Failure, StoreError, TroupeError } from "../../core/data/errors.ts";
import { failureOf } from "../../core/engine/entries.ts";
import { frameAround } from "../../core/engine/step.ts";
import { State, type StateFields } from "../../core/data/state.ts";
import type { RunRequest } from "../api/options.ts";
import { withoutKey } from "../runs/create_run.ts";
import type { Runner } from "../runs/runner.ts";
import type { Bookmark, Carrier, Reporter } from "./carrier.ts";
import { Embedded } from "./embedded.ts";
import { nested } from "./nested.ts";
import type { AnswerEvent, Runnable, RunnableInput, RunnableSnapshot, WaitingEvent } from "./types.ts";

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

const VERSION = 1;
const INNER = Symbol("inner");
const ACTIVE = { status: "active", output: undefined, error: undefined, value: "starting" } as const;

type Live = RunnableSnapshot & {
  readonly [INNER]: { readonly carrier: Carrier; readonly input: RunRequest };
};

export function runnable(runner: Runner, definition: Definition): Runnable {
  const snapshotOf = (carrier: Carrier, input: RunRequest): Live => (
    { ...ACTIVE, runId: carrier.runId, [INNER]: { carrier, input } }
  );

  const logic = {
    definition,
    provide: ({ actors }: Parameters<Runnable["provide"]>[0]): Runnable =>
      runnable(runner, provide(definition, actors)),

    getInitialSnapshot({ self }: AnyActorScope, given: RunnableInput = {}): Live {
      const frame = frameAround(self);
      if (frame) return snapshotOf(nested(runner.compile({ definition }), frame, given), { message: "" });
      const input = requestOf(given);
      return snapshotOf(new Embedded(runner, definition, input), input);
    },

    start(snapshot: Live, scope: AnyActorScope): void {
      if (snapshot.status === "active") snapshot[INNER].carrier.start(reporterFor(scope, snapshot.runId));
    },

    transition(snapshot: Live, event: Event): Live {
      if (snapshot.status !== "active") return snapshot;
      switch (event.type) {
        case "troupe.answer":
          snapshot[INNER].carrier.answer(event);
          return snapshot;
        case "troupe.moved":
          return { ...snapshot, value: event.value };
        case "troupe.ended":
          snapshot[INNER].carrier.stop();
          return ended(snapshot, event.outcome);
        case "xstate.stop":
          snapshot[INNER].carrier.stop();
          return { ...snapshot, status: "stopped" };
        default:
          return snapshot;
      }
    },

    getPersistedSnapshot({ status, output, error, [INNER]: { carrier, input } }: Live): Snapshot<unknown> {
      const persisted: Persisted = {
        version: VERSION,
        status: status === "stopped" ? "active" : status,
        input: { ...input, model: withoutKey(input.model) },
        ...carrier.bookmark(),
        output,
        error: error ? failureOf(error as Failure) : undefined,
      };
      return runner.team.secrets.redactJson(JSON.parse(JSON.stringify(persisted)));
    },

    restoreSnapshot({ version, input, seq, journal, output, error }: Persisted): Live {
      if (version !== VERSION) {
        throw new StoreError(
          `The snapshot of "${definition.name}" has format ${version}, and this version reads ${VERSION}.`,
        );
      }
      const snapshot = snapshotOf(new Embedded(runner, definition, input, { seq, journal }), input);
      if (output) return ended(snapshot, new State(output));
      return error ? ended(snapshot, errorFrom(error)) : snapshot;
    },
  };
  return logic as unknown as Runnable;
}

function ended(snapshot: Live, outcome: State | TroupeError): Live {
  return outcome instanceof TroupeError
    ? { ...snapshot, status: "error", output: undefined, error: outcome }
    : { ...snapshot, status: "done", output: outcome, error: undefined };
}

function requestOf(input: RunnableInput): RunRequest {
  const given = input instanceof State ? { messages: input.messages, variables: input.variables } : input;
  const { runId = crypto.randomUUID(), message = "" } = given as Partial<RunRequest>;
  return { ...given, runId, message };
}

function reporterFor({ self, emit, stopChild }: AnyActorScope, runId: string): Reporter {
  const isActive = (): boolean => self.getSnapshot().status === "active";
  const send = (event: Event): void => void (isActive() && self.send(event));
  return {
    actor: self,
    emit,
    stopChild,
    moved: (value) => send({ type: "troupe.moved", value }),
    ended: (outcome) => send({ type: "troupe.ended", outcome }),
    waiting(waiting): void {
      send({ type: "troupe.moved", value: "waiting" });
      if (isActive()) self._parent?.send({ type: "troupe.waiting", runId, waiting } satisfies WaitingEvent);
    },
  };
}
