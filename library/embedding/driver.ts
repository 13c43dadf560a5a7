import type { AnyActorRef, StateValue } from "xstate";
import type { Entry } from "../../core/contracts/store.ts";
import type { TroupeError } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { AnswerInit, Wait } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";

/** How a driver tells its actor what happens. */
export interface ActorBridge {
  readonly actor: AnyActorRef;
  moved(value: StateValue): void;
  emit(event: RunEvent): void;
  waiting(waits: readonly Wait[]): void;
  ended(outcome: State | TroupeError): void;
}

/** How far a run had come when a snapshot was taken. */
export interface Bookmark {
  /** The length of its journal. */
  readonly seq: number;
  /** The journal itself, where the store would not outlive the process. */
  readonly journal?: readonly Entry[];
}

/** Does a runnable's work: as a run of its own, or as a part of the run around it. */
export interface RunDriver {
  readonly runId: string;
  start(bridge: ActorBridge): void;
  answer(answer: AnswerInit): void;
  stop(): void;
  bookmark(): Bookmark;
}
