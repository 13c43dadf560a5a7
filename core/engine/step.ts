import {
  type ActorLogic,
  type AnyActorLogic,
  type AnyActorRef,
  type AnyActorScope,
  type AnyEventObject,
  type Snapshot,
  StateMachine,
} from "xstate";
import type { Definition } from "../team/definition.ts";
import { blame } from "../data/errors.ts";
import { type Content, textOf } from "../data/message.ts";
import { State } from "../data/state.ts";
import { failureOf } from "./entries.ts";
import type { Inheritance, Scope } from "./scope.ts";

/** What a workflow gives a step. */
export interface StepInput {
  readonly state: State;
  /** The workflow's own scope. */
  readonly scope: Scope;
  /** Where the step inherits something else than the workflow does. */
  readonly inherits?: Partial<Inheritance>;
}

/** What the machine inside a step gets: the State, and the scope of this visit. */
export interface Frame {
  readonly state: State;
  readonly scope: Scope;
}

/** Actor logic from a State to a State. It never ends in an error: a failure is a State that has one. */
export type StepLogic = ActorLogic<Snapshot<State>, AnyEventObject, StepInput>;

const frames = new WeakMap<AnyActorRef, Frame>();

/** The frame of the nearest step around an actor. XState has no other way to reach a grandchild. */
export function frameAround(actor: AnyActorRef | undefined): Frame | undefined {
  while (actor && !frames.has(actor)) actor = actor._parent;
  return actor && frames.get(actor);
}

/** The State that a step hands up when it cannot go on. */
export function failed(state: State, cause: unknown, scope: Scope): State {
  const error = blame(`The step "${scope.path.join(" > ")}"`, cause);
  return state.with({ status: error.code === "cancelled" ? "cancelled" : "failed", error });
}

/**
 * Makes a step of logic that takes a `Frame`. It gives each visit its scope, records the start and the end, and
 * turns a throw into a failed State with no child left running. It adds no actor of its own.
 */
export function asStep(definition: Definition, logic: AnyActorLogic): StepLogic {
  const { name, type: kind } = definition;
  const shared = kind !== "agent" && "tools" in definition ? definition.tools : undefined;

  function enter({ state, scope, inherits }: StepInput): Frame {
    const { steps, callers, depth, tools, peers } = inherits
      ? { ...scope.inherited, ...inherits }
      : scope.inherited;
    const inherited = {
      steps,
      callers: [...callers, name],
      depth,
      tools: shared ? [...tools, ...shared] : tools,
      peers,
    };
    return { state: state.with({ currentNode: name }), scope: scope.child(name, inherited) };
  }

  function leave(snapshot: Snapshot<State>, { self }: AnyActorScope): Snapshot<State> {
    if (snapshot.status === "active") return snapshot;
    const { state, scope } = frames.get(self)!;
    if (snapshot.status === "stopped") {
      scope.note({
        type: "step.failed",
        data: { kind, error: { code: "cancelled", message: "It was stopped." } },
      });
      return snapshot;
    }
    const reached = (snapshot as { context?: { state?: unknown } }).context?.state;
    const output = snapshot.status === "done"
      ? snapshot.output
      : failed(reached instanceof State ? reached : state, snapshot.error, scope);
    scope.note(
      output.error
        ? { type: "step.failed", data: { kind, error: failureOf(output.error) } }
        : { type: "step.completed", data: { kind } },
    );
    return snapshot.status === "done" ? snapshot : { ...snapshot, status: "done", output, error: undefined };
  }

  const overrides: Pick<StepLogic, "getInitialSnapshot" | "transition"> = {
    getInitialSnapshot(actorScope, input): Snapshot<State> {
      const frame = enter(input);
      frames.set(actorScope.self, frame);
      frame.scope.note({ type: "step.started", data: { kind } });
      try {
        return leave(logic.getInitialSnapshot(actorScope, frame), actorScope);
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
  };
  // Inheriting from a machine keeps its config in view of XState's inspector.
  return Object.assign(logic instanceof StateMachine ? Object.create(logic) : { ...logic }, overrides);
}

/** A fresh conversation that opens with `content`, and keeps the variables. `scope` gives the message its id. */
export function startOver(
  state: State,
  scope: Scope,
  content: Content,
  timestamp: string = state.updatedAt,
): State {
  const { id, variables, maxSteps, createdAt } = state;
  const messages = content.length ? [scope.message({ role: "user", content, timestamp })] : [];
  return new State({ id, variables, maxSteps, createdAt, messages, input: textOf(content) });
}
