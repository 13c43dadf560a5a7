import type { ActorLogic, AnyActorLogic, AnyActorRef, AnyActorScope, AnyEventObject, Snapshot } from "xstate";
import { failureOf } from "../../core/data/errors.ts";
import { joinMarks, NO_MARKS } from "../../core/data/marks.ts";
import { failed, State, withMarks } from "../../core/data/state.ts";
import type { StartActor } from "../../core/engine/execution.ts";
import type { Inheritance, Scope, Visit } from "../../core/engine/scope.ts";
import type { Definition } from "../../core/team/definition.ts";
import { marksOfDefinition } from "../../core/team/sources.ts";
import { ownScope, reachedState, scopeAround, setScope } from "./actor_tree.ts";
import { createChild, extendLogic, stopActor } from "./internals.ts";

const WITHIN = Symbol("within");

/** What a step is invoked with, and what the machine inside it gets. */
export interface StepInput {
  readonly state: State;
  readonly [WITHIN]?: Placing;
}

interface Placing extends Pick<Visit, "isolated"> {
  readonly scope: Scope;
  readonly inherits?: Partial<Inheritance>;
}

/** Actor logic from a State to a State. It never ends in an error: a failure is a State that has one. */
export type StepLogic = ActorLogic<Snapshot<State>, AnyEventObject, StepInput>;

/** The input of a step that runs in another scope than its parent's, or inherits something else. */
export function within(scope: Scope, state: State, how?: Omit<Placing, "scope">): StepInput {
  return { state, [WITHIN]: { scope, ...how } };
}

/**
 * Makes a step of logic that takes a `StepInput`. It gives each visit its scope, records the start and the end, and
 * turns a throw into a failed State with no child left running. It adds no actor of its own. `passesOn` is what the
 * steps inside it inherit from it.
 *
 * It also carries the marks, so that no pattern has to: a step starts with all that the one around it has heard, and
 * that one hears all that the step ends with.
 */
export function asStep(
  definition: Definition,
  logic: AnyActorLogic,
  passesOn: Partial<Pick<Inheritance, "tools" | "peers" | "undoable">> = {},
): StepLogic {
  const { name, type: kind } = definition;
  const { tools, peers, undoable } = passesOn;

  function enter(self: AnyActorRef, asked: State, { scope: outer, inherits, isolated }: Placing): State {
    const given = inherits ? { ...outer.inherited, ...inherits } : outer.inherited;
    const inherited: Inheritance = {
      steps: given.steps,
      callers: [...given.callers, name],
      depth: given.depth,
      tools: tools ? [...given.tools, ...tools] : given.tools,
      peers: peers ?? given.peers,
      branchOf: given.branchOf,
      beside: given.beside,
      undoable: undoable || given.undoable,
    };
    const { run } = outer;
    const own = kind === "function" ? NO_MARKS : marksOfDefinition(run.team, definition);
    const state = withMarks(asked, isolated ? own : joinMarks(outer.marks, own));
    const visit = { definition, state, isolated };
    const scope = outer.child(run.recordedNames.get(definition) ?? name, inherited, visit);
    scope.hear(state.marks);
    if (inherited.undoable) run.undoable.set(scope.key, scope);
    setScope(self, scope);
    scope.note({ type: "step.started", data: { kind } });
    return state;
  }

  function leave(snapshot: Snapshot<State>, { self }: AnyActorScope): Snapshot<State> {
    const scope = snapshot.status !== "active" && ownScope(self);
    if (!scope) return snapshot;
    if (snapshot.status === "done") scope.hear(snapshot.output.marks);
    if (!scope.visit!.isolated) scope.outer!.hear(scope.marks);
    if (snapshot.status === "stopped") {
      scope.leave(false);
      scope.note({
        type: "step.failed",
        data: { kind, error: { code: "cancelled", message: "It was stopped." } },
      });
      return snapshot;
    }
    const reached = (snapshot as { context?: { state?: unknown } }).context?.state;
    const ended = snapshot.status === "done"
      ? snapshot.output
      : failed(reached instanceof State ? reached : scope.visit!.state, snapshot.error, scope);
    const output = withMarks(ended, scope.marks);
    scope.leave(output.error !== null);
    scope.note(
      output.error
        ? { type: "step.failed", data: { kind, error: failureOf(output.error) } }
        : { type: "step.completed", data: { kind } },
    );
    return snapshot.output === output ? snapshot : { ...snapshot, status: "done", output, error: undefined };
  }

  return extendLogic<StepLogic>(logic, {
    getInitialSnapshot(actorScope, input): Snapshot<State> {
      const named = input.state.with({ currentNode: name });
      const scope = input[WITHIN]?.scope ?? scopeAround(actorScope.self);
      const state = scope ? enter(actorScope.self, named, input[WITHIN] ?? { scope }) : named;
      try {
        return leave(logic.getInitialSnapshot(actorScope, { state }), actorScope);
      } catch (error) {
        return leave({ status: "error", output: undefined, error }, actorScope);
      }
    },
    transition(snapshot, event, actorScope): Snapshot<State> {
      try {
        return leave(logic.transition(snapshot, event, actorScope), actorScope);
      } catch (error) {
        const stopped = logic.transition(snapshot, { type: "xstate.stop" }, actorScope);
        return leave({ ...stopped, status: "error", error }, actorScope);
      }
    },
  });
}

/** An actor in a user's own statechart, and what tells it of the actor at the top of its run. */
export interface Embedding {
  readonly actor: AnyActorRef;
  onRoot(root: AnyActorRef, scope: Scope): void;
}

/** Starts logic that takes a `StepInput` at the top of a run. */
export function startAtRoot(logic: () => AnyActorLogic, embedding?: Embedding): StartActor {
  return (scope, state, onEnd) => {
    const actor = createChild(embedding?.actor, logic(), { input: within(scope, state) });
    if (!ownScope(actor)) setScope(actor, scope);
    actor.subscribe({
      complete(): void {
        const { output } = actor.getSnapshot();
        if (output) onEnd(output);
      },
      error: (error) => onEnd(failed(state, error, scope)),
    });
    embedding?.onRoot(actor, scope);
    actor.start();
    return { reached: () => reachedState(actor) ?? state, stop: () => stopActor(actor) };
  };
}
