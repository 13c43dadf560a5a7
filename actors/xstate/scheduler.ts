import type { ActorLogic, AnyActorLogic, AnyActorRef, Snapshot } from "xstate";
import type { State } from "../../core/data/state.ts";
import type { Effect, Request, Settle } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { EntryData } from "../../core/journal/entries.ts";
import { REACHED, scopeAround } from "./actor_tree.ts";
import { createChild, parentOf, stopActor, type TimerService, withTimers } from "./internals.ts";

/** Starts the first of a scheduler's children, and returns the function that gives the State so far. */
export type Schedule<Input> = (input: Input, children: Children, step: Scope) => () => State;

/** A child actor to start. */
export interface Spawn {
  /** Shown by an inspector. */
  readonly id: string;
  readonly logic: AnyActorLogic;
  readonly input: unknown;
  readonly timers?: TimerService;
  // deno-lint-ignore no-explicit-any -- each caller knows its own logic's output
  onDone(output: any): void;
  /** Without it, an error is the scheduler's own. */
  onError?(error: unknown): void;
}

const CHILDREN = Symbol("children");

type Scheduling = Snapshot<State> & {
  readonly [CHILDREN]: Children;
  readonly [REACHED]: () => State | undefined;
};

/** The actors and effects that a scheduler has running. Their callbacks run inside its transitions, one at a time. */
export class Children {
  /** Gives the State so far. */
  result: (() => State) | undefined;
  /** Whether one of its callbacks is running. */
  isInTurn = false;
  readonly #self: AnyActorRef;
  readonly #actors = new Set<AnyActorRef>();
  readonly #requests = new Map<Request, Scope>();
  readonly #cleanups: (() => void)[] = [];
  #turns: (() => void)[] = [];
  #holds = 0;

  constructor(self: AnyActorRef) {
    this.#self = self;
  }

  get running(): number {
    return this.#actors.size + this.#requests.size + this.#holds;
  }

  /** Keeps the scheduler from ending with nothing running, until the returned function is called in a turn. */
  hold(): () => void {
    this.#holds++;
    return () => void this.#holds--;
  }

  spawn({ id, logic, input, timers, onDone, onError }: Spawn): AnyActorRef {
    const child = createChild(timers ? withTimers(this.#self, timers) : this.#self, logic, { id, input });
    const end = (): void => {
      if (!this.#actors.delete(child)) return;
      const { status, output, error } = child.getSnapshot();
      if (status !== "error") onDone(output);
      else if (onError) onError(error);
      else throw error;
    };
    // The event by which XState tells a parent of its child's end follows, and starts the turn.
    const onEnd = (): void => void this.#turns.push(end);
    this.#actors.add(child);
    child.subscribe({ complete: onEnd, error: onEnd });
    return child.start();
  }

  ask<Outcome extends EntryData>(scope: Scope, effect: Effect<Outcome>, settle: Settle<Outcome>): Request {
    const request: Request = scope.ask(
      effect,
      (outcome) => this.inTurn(() => this.#requests.delete(request) && settle(outcome)),
    );
    this.#requests.set(request, scope);
    return request;
  }

  /** Gives up one effect. Its callback is not called. */
  withdraw(request: Request): void {
    const scope = this.#requests.get(request);
    this.#requests.delete(request);
    scope?.run.dispatcher.withdraw(request);
  }

  /** Has the scheduler call `action`, for something that happens outside its transitions. */
  inTurn(action: () => void): void {
    this.#turns.push(action);
    if (this.#self.getSnapshot().status === "active") this.#self.send({ type: "troupe.turn" });
  }

  tellParent(type: string): void {
    parentOf(this.#self)?.send({ type });
  }

  /** Calls `cleanup` when the scheduler ends, however it does. */
  onEnd(cleanup: () => void): void {
    this.#cleanups.push(cleanup);
  }

  /** Stops all that is running. Its callbacks are not called. */
  stop(): void {
    if (!this.running) return;
    const [actors, requests] = [[...this.#actors], [...this.#requests]];
    this.#actors.clear();
    this.#requests.clear();
    for (const actor of actors) stopActor(actor);
    for (const [request, { run }] of requests) run.dispatcher.withdraw(request);
  }

  takeTurns(): void {
    this.isInTurn = true;
    try {
      for (const turn of this.#turns.splice(0)) turn();
    } finally {
      this.isInTurn = false;
    }
  }

  close(): void {
    this.stop();
    for (const cleanup of this.#cleanups.splice(0)) cleanup();
  }
}

/**
 * Actor logic that runs children at the same time, and ends once none is running. It keeps them itself, as a machine
 * copies its list of them whenever one starts or ends, and regions cost still more: either takes time that grows
 * with the square of their number.
 */
export function scheduler<Input>(
  schedule: Schedule<Input>,
): ActorLogic<Snapshot<State>, { type: string }, Input> {
  const logic: ActorLogic<Scheduling & { readonly input: Input }, { type: string }, Input> = {
    getInitialSnapshot({ self }, input): Scheduling & { readonly input: Input } {
      const children = new Children(self);
      const reached = (): State | undefined => children.result?.();
      return {
        status: "active",
        output: undefined,
        error: undefined,
        input,
        [CHILDREN]: children,
        [REACHED]: reached,
      };
    },
    start({ input, [CHILDREN]: children }, { self }): void {
      children.inTurn(() => children.result = schedule(input, children, scopeAround(self)!));
    },
    transition(snapshot, event): Scheduling & { readonly input: Input } {
      const children = snapshot[CHILDREN];
      try {
        if (event.type === "xstate.stop") {
          children.close();
          return { ...snapshot, status: "stopped", output: undefined, error: undefined };
        }
        children.takeTurns();
        if (children.running || !children.result) return snapshot;
        children.close();
        return { ...snapshot, status: "done", output: children.result(), error: undefined };
      } catch (error) {
        children.close();
        return { ...snapshot, status: "error", output: undefined, error };
      }
    },
    getPersistedSnapshot: ({ status, output, error }) => ({ status, output, error }) as Snapshot<unknown>,
  };
  return logic as unknown as ActorLogic<Snapshot<State>, { type: string }, Input>;
}
