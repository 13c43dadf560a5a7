// The types of XState's that appear in public signatures. `deno doc --lint` takes another package's type for a
// private one, unless it goes by a name that is marked as not ours to document.
import type * as xstate from "xstate";

/** @internal */
export type AnyActorLogic = xstate.AnyActorLogic;

/** @internal */
export type ActorLogic<
  State extends Snapshot<unknown>,
  Event extends xstate.EventObject,
  Input,
  Emitted extends xstate.EventObject = xstate.EventObject,
> = xstate.ActorLogic<State, Event, Input, xstate.AnyActorScope["system"], Emitted>;

/** @internal */
export type AnyEventObject = xstate.AnyEventObject;

/** @internal */
export type Snapshot<Output> = xstate.Snapshot<Output>;

/** @internal */
export type StateValue = xstate.StateValue;
