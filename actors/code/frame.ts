import type { AnyActorLogic } from "xstate";
import { blame, isResumable, TroupeError, WorkflowExecutionError } from "../../core/data/errors.ts";
import { failed, type State } from "../../core/data/state.ts";
import { childrenEffect } from "../../core/engine/children.ts";
import type { Effect, Request } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { EntryData, Recorded } from "../../core/journal/entries.ts";
import type { Json } from "../../core/util/json.ts";
import type { Children } from "../xstate/scheduler.ts";
import type { StepInput } from "../xstate/step_logic.ts";

export type Ending = { readonly value: unknown } | { readonly error: unknown };

/**
 * One run of a user's async function: a workflow's, or that of one element of its map. The function hears of one
 * outcome at a time, and goes as far as it can before the next, so that a replay takes it the same way.
 */
export class Frame {
  readonly step: Scope;
  /** The ids of the child runs that it has started. */
  readonly childIds: string[] = [];
  /** The frame whose map this one is an element of. */
  readonly outer: Frame | undefined;
  /** The element that it is for. */
  readonly item: Json | undefined;
  /** What each `patched` has answered in it. */
  readonly patches: Map<string, boolean> = new Map();
  /** Its own elements that are running. */
  readonly #elements = new Set<Frame>();
  readonly #children: Children;
  readonly #state: State;
  /** What it waits for, which is withdrawn once it has ended. */
  readonly #waits = new Set<Request>();
  /** Its calls of tools, which are withdrawn then only where they wait for approval. */
  readonly #calls = new Set<Request>();
  #steps = 0;
  #open = 0;
  #ending: Ending | undefined;
  /** Set where the run must stop, which the function is never told of. */
  #stop: TroupeError | undefined;
  #release: (() => void) | undefined;

  constructor(step: Scope, children: Children, state: State, outer?: Frame, item?: Json) {
    this.outer = outer;
    this.item = item;
    this.step = step;
    this.#children = children;
    this.#state = state;
    if (outer) outer.#elements.add(this);
    children.onEnd(() => {
      this.#ending ??= { value: null };
      if (outer) outer.#elements.delete(this);
    });
  }

  /** How the function ended, once it has. */
  get ending(): Ending | undefined {
    return this.#stop ? { error: this.#stop } : this.#ending;
  }

  /** The workflow's own frame. */
  get outermost(): Frame {
    return this.outer?.outermost ?? this;
  }

  /** What an element has returned may be used after it has ended. */
  get nearestOpen(): Frame {
    return this.ending && this.outer ? this.outer.nearestOpen : this;
  }

  run(body: () => Promise<unknown>): void {
    this.#release = this.#children.hold();
    this.#goOn(() =>
      body().then((value) => ({ value }), (error) => ({ error })).then((ending) => {
        const isInTurn = this.#requireInTurn();
        this.#ending ??= ending;
        // An element may have ended on the outcome of another frame's call.
        if (isInTurn) this.#goOn(() => {});
      })
    );
  }

  /** Makes a call for the function. `begin` calls back with how it ended. Once the function has ended, nothing begins. */
  call<Value>(begin: (end: (outcome: Value | TroupeError) => void) => void): Promise<Value> {
    return new Promise((resolve, reject) => {
      if (this.ending || !this.#requireInTurn()) return;
      const end = (outcome: Value | TroupeError): void => {
        this.#open--;
        if (outcome instanceof TroupeError && isResumable(outcome)) this.stop(outcome);
        if (!this.ending) {
          this.#goOn(() => outcome instanceof TroupeError ? reject(outcome) : resolve(outcome));
        }
      };
      this.#open++;
      try {
        begin(end);
      } catch (error) {
        end(blame(`The step "${this.step.path.join(" > ")}"`, error));
      }
    });
  }

  /** Asks for an effect, which takes one of the run's steps. One that `waits` is withdrawn once the function has ended. */
  ask<Outcome extends EntryData>(
    kind: string,
    effectAt: (scope: Scope) => Effect<Outcome>,
    waits = false,
  ): Promise<Recorded<Outcome>> {
    return this.call((end) => {
      this.step.inherited.steps.take();
      this.#steps++;
      const scope = this.step.next(kind);
      const effect = effectAt(scope);
      const onWait = (waiting: boolean): void => {
        effect.onWait?.(waiting);
        if (waiting && !this.#release) this.#children.inTurn(() => this.#withdrawUnapproved());
      };
      const requests = waits ? this.#waits : this.#calls;
      const request = this.#children.ask(scope, { ...effect, onWait }, (outcome) => {
        requests.delete(request);
        end(outcome);
      });
      requests.add(request);
    });
  }

  /** Runs a step as a child actor, and gives the State that it ends with, whether or not it failed. */
  spawn(id: string, logic: AnyActorLogic, input: StepInput, onDone: (end: State) => void): void {
    const onEnd = (end: State): void => {
      this.#steps += end.stepCount;
      onDone(end);
    };
    this.#children.spawn({ id, logic, input, onDone: onEnd });
  }

  /** Ends it without the function hearing of it, so that no `catch` or `finally` runs. */
  stop(error: TroupeError): void {
    this.#stop ??= error;
    this.#children.inTurn(() => this.#close());
  }

  /** The State that it has reached. `withValue` makes that of a function which has returned. */
  endState(withValue: (value: unknown) => State): State {
    const { ending } = this;
    const state = ending && "value" in ending ? withValue(ending.value) : this.#state;
    const counted = state.with({ stepCount: state.stepCount + this.#steps });
    return ending && "error" in ending ? failed(counted, ending.error, this.step) : counted;
  }

  #goOn(resume: () => void): void {
    const { dispatcher } = this.step.run;
    dispatcher.settle(() => {
      if (this.ending) this.#children.inTurn(() => this.#close());
      else if (!this.#open && !this.#awaitsOuter()) this.stop(this.#notDeterministic());
    });
    resume();
  }

  /** An element may await a call that it makes through the `ctx` of the function around it. */
  #awaitsOuter(): boolean {
    return this.outer !== undefined &&
      (this.outer.#open > this.outer.#elements.size || this.outer.#awaitsOuter());
  }

  /** Work that has begun goes on, and so keeps the actor alive. */
  #close(): void {
    const release = this.#release;
    if (!release) return;
    this.#release = undefined;
    for (const request of this.#waits) this.#children.withdraw(request);
    this.#withdrawUnapproved();
    // A resume takes the elements up where they stopped, so a stop leaves them be.
    for (const element of this.#stop ? [] : this.#elements) {
      element.#ending ??= { value: null };
      element.#children.inTurn(() => element.#close());
    }
    if (this.childIds.length && !this.#stop && "value" in this.#ending!) {
      const scope = this.step.next("children");
      this.#children.ask(scope, childrenEffect(scope, this.childIds), (outcome) => {
        if (outcome instanceof TroupeError) this.#stop = outcome;
      });
    }
    release();
  }

  /** A yes that came now would run a call whose result the function has given up on. */
  #withdrawUnapproved(): void {
    const { effects, withdrawn } = this.step.run.journal.projection;
    for (const request of this.#stop ? [] : this.#calls) {
      const { key } = request.site;
      if (withdrawn.has(key) || effects.get(key)?.waiting?.wait.kind === "approval") {
        this.#children.withdraw(request);
      }
    }
  }

  #requireInTurn(): boolean {
    const isInTurn = this.step.run.dispatcher.settling !== undefined;
    if (!isInTurn && !this.ending) this.stop(this.#notDeterministic());
    return isInTurn;
  }

  #notDeterministic(): TroupeError {
    return new WorkflowExecutionError(
      `"${this.step.path.join(" > ")}" awaits something that is not recorded, such as a fetch or a timer. ` +
        "It runs again at each resume, so put that inside ctx.step.",
      { code: "not_deterministic" },
    );
  }
}
