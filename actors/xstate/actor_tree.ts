import type { AnyActor, AnyActorRef } from "xstate";
import type { State } from "../../core/data/state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { isUnrecorded, parentOf } from "./internals.ts";

/** On a snapshot, gives the State that the actor has reached. An inspector does not see what is under a symbol. */
export const REACHED = Symbol("reached");

const scopes = new WeakMap<AnyActorRef, Scope>();

export function setScope(actor: AnyActorRef, scope: Scope): void {
  scopes.set(actor, scope);
}

export function ownScope(actor: AnyActorRef): Scope | undefined {
  return scopes.get(actor);
}

/**
 * The scope of the nearest step around an actor, and with it the run. No context holds it, so there is none where
 * XState only works out what a transition would be.
 */
export function scopeAround(actor: AnyActorRef | undefined): Scope | undefined {
  for (; actor; actor = parentOf(actor)) {
    const scope = scopes.get(actor);
    if (scope) return scope;
  }
}

/** The State that an actor has reached: that of the step that it is running, or else its own. */
export function reachedState(actor: AnyActorRef): State | undefined {
  const snapshot = actor.getSnapshot();
  if (snapshot[REACHED]) return snapshot[REACHED]();
  for (const child of activeChildren(actor)) {
    const state = reachedState(child);
    if (state) return state;
  }
  return snapshot.context?.state ?? scopes.get(actor)?.visit?.state;
}

/** Whether a user's actor, or one below it, is in the middle of work that a pause would lose. */
export function hasUnrecordedWork(actor: AnyActorRef): boolean {
  return isUnrecorded((actor as AnyActor).logic) || activeChildren(actor).some(hasUnrecordedWork);
}

function activeChildren(actor: AnyActorRef): AnyActorRef[] {
  const children = Object.values<AnyActorRef | undefined>(actor.getSnapshot().children ?? {});
  return children.filter((child): child is AnyActorRef => child?.getSnapshot().status === "active");
}
