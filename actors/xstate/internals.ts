// All that Troupe needs of XState beyond its public API. tests/actors/xstate_test.ts names each assumption.
import { type AnyActor, type AnyActorLogic, type AnyActorRef, type AnyActorScope, createActor } from "xstate";

/** What XState calls to start and cancel the timers of `after` and of delayed events. */
export type TimerService = AnyActorScope["system"]["scheduler"];

export function parentOf(actor: AnyActorRef): AnyActorRef | undefined {
  return actor._parent;
}

/** A child that no machine keeps in its snapshot. It tells its parent when it ends, and is yet to be started. */
export function createChild(
  parent: AnyActorRef | undefined,
  logic: AnyActorLogic,
  options: { readonly id?: string; readonly input: unknown },
): AnyActor {
  return createActor(logic, { ...options, parent });
}

export function stopActor(actor: AnyActorRef): void {
  (actor as unknown as { _stop(): void })._stop();
}

/** Stands in for `parent`, and gives its children, at every depth, other timers than its system's. */
export function withTimers(parent: AnyActorRef, scheduler: TimerService): AnyActorRef {
  const system = Object.create(parent.system, { scheduler: { value: scheduler } });
  return Object.create(parent, { system: { value: system } });
}

/** The same logic with some methods replaced. A machine stays a machine, so an inspector still sees its states. */
export function extendLogic<Logic>(logic: AnyActorLogic, overrides: Partial<Logic>): Logic {
  return Object.assign(isMachine(logic) ? Object.create(logic) : { ...logic }, overrides);
}

/** It does not ask for the class, as the user may have another copy of XState than Troupe has. */
export function isMachine(logic: object): boolean {
  return "root" in logic;
}

/** Whether the logic is a promise's, a callback's or an observable's, and so does work that is not recorded. */
export function isUnrecorded(logic: object): boolean {
  return typeof (logic as { config?: unknown }).config === "function";
}
