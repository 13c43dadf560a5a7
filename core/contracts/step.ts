import type { State } from "../data/state.ts";
import type { JsonInput } from "../util/json.ts";
import type { Origin, Safety, StepContext, UndoContext, Untyped, WithDeps } from "./action.ts";
import type { Schema } from "./schema.ts";

/** What agents, workflows, functions and machines share. */
export interface Named {
  /** Letters, digits, `-` and `_`. */
  readonly name: string;
  /** Shown in listings, and to agents that may call it. */
  readonly description?: string;
}

/** What a function gives back: the next State, the variables to set, or nothing. */
export type StepReturn = State | JsonInput | void;

/** A function as a workflow step. It says nothing about itself, so it never runs twice unasked. */
export type StepFunction = (state: State, context: StepContext) => StepReturn | Promise<StepReturn>;

/** A function that says what it does to the world. Without `idempotent` or `readOnly`, it never runs twice unasked. */
export interface DeclaredStep<
  Input = Untyped,
  Output = Untyped,
  Deps = Untyped,
  Result extends StepReturn = StepReturn,
> extends Named, Safety, Origin {
  /** The variables must fit this before it runs. */
  readonly input?: Schema<Input>;
  /** The variables that it returns must fit this. */
  readonly output?: Schema<Output>;
  /** The longest that one attempt may take. Default: no limit. */
  readonly timeoutMs?: number;
  /** Further attempts after a failure, with the same `idempotencyKey`. Default: 0. */
  readonly retries?: number;
  /** The work. */
  run(
    state: StateWith<Input>,
    context: WithDeps<StepContext, Deps>,
  ): StepOutput<NoInfer<Output>, Result> | Promise<StepOutput<NoInfer<Output>, Result>>;
  /** Names the thing that it does, such as the order that it refunds. It acts once for each name, in any run. */
  once?(input: unknown extends Input ? Untyped : Input): string;
  /** Takes back what `run` did. It gets the State that `run` got. */
  undo?(state: StateWith<Input>, context: WithDeps<UndoContext, Deps>): unknown;
}

/** A State whose variables have a known type. */
export type StateWith<Variables> = unknown extends Variables ? State
  : Omit<State, "variables"> & { readonly variables: Variables };

/** What a declared step returns: anything that a function may, or else what its schema says. */
export type StepOutput<Output, Otherwise = StepReturn> = unknown extends Output ? Otherwise : Output;

/** A step of a workflow: a name, a function, a declared step, a `workflow()`, or something that the Troupe built. */
export type Step =
  | string
  | StepFunction
  | AnyStep
  | Named & { readonly type: "code"; run(input: Untyped, ctx: Untyped): Promise<unknown> }
  | { readonly definition: Named & { readonly type: string } };

/** A declared step, whatever its types. */
export interface AnyStep extends Omit<DeclaredStep, "run" | "undo"> {
  /** The work. */
  run(state: Untyped, context: Untyped): unknown;
  /** Takes back what `run` did. */
  undo?(state: Untyped, context: Untyped): unknown;
}
