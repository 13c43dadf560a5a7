import type { Typed, Untyped } from "../../core/contracts/action.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { Content } from "../../core/data/message.ts";
import type { AnswerInit, Wait } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";
import type { Definition } from "../../core/team/definition.ts";
import type { Json } from "../../core/util/json.ts";
import type { ActorLogic, AnyActorLogic, Snapshot, StateValue } from "../../core/util/xstate_types.ts";
import type { SubmitOptions } from "./options.ts";

/** What a runnable is invoked with: a message and a run's options, or a State to go on from. */
export type RunnableInput =
  | State
  | (SubmitOptions & {
    readonly message?: Content;
    /** The types of event to send to the parent, each as a `troupe.event`. */
    readonly forward?: readonly RunEvent["type"][];
  });

/** What a runnable sends its parent for each event that `forward` names. */
export interface ForwardedEvent {
  /** The event's type. */
  readonly type: "troupe.event";
  /** The run's event. */
  readonly event: RunEvent;
}

/** What a runnable takes from its parent: a person's answer. */
export interface AnswerEvent extends AnswerInit {
  /** The event's type. */
  readonly type: "troupe.answer";
}

/** What a runnable sends its parent when it can go no further without a person. */
export interface WaitingEvent {
  /** The event's type. */
  readonly type: "troupe.waiting";
  /** The run. */
  readonly runId: string;
  /** The calls that need an answer. */
  readonly waiting: readonly Wait[];
}

/** A runnable's snapshot. */
export type RunnableSnapshot<Output = Json> =
  & Snapshot<Json extends Output ? State : Omit<State, "output"> & { readonly output: Output }>
  & {
    /** The run that it carries, or is part of. */
    readonly runId: string;
    /** The state that its machine is in, such as `thinking`. It is `waiting` while no process has the run. */
    readonly value: StateValue;
    /** Whether it is in a state, as a machine's snapshot says. */
    matches(value: StateValue): boolean;
  };

/**
 * An agent, a workflow or a machine, as XState actor logic. It is also a step for any workflow. `Takes` and `Gives`
 * are its input and its result where a function workflow runs it.
 */
export interface Runnable<Output = Untyped, Name = string, Takes = Untyped, Gives = Untyped>
  extends
    Typed<Name, Takes, Gives>,
    ActorLogic<
      RunnableSnapshot<Output>,
      AnswerEvent,
      RunnableInput,
      RunEvent
    > {
  /** What it was built from. */
  readonly definition: Definition;
  /** Its machine's states and transitions, for an inspector to draw. A function has none. */
  readonly config?: unknown;
  /** A copy whose machine has some of its actors replaced. A workflow's actors have the names of its steps. */
  provide(
    implementations: { readonly actors: Readonly<Record<string, Runnable | AnyActorLogic>> },
  ): Runnable<Output, Name, Takes, Gives>;
}
