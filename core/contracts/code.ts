import type { Duration } from "../util/duration.ts";
import type { AsJson, Json, JsonInput } from "../util/json.ts";
import type { Safety, StepContext, Typed, UndoContext, Untyped } from "./action.ts";
import type { InputOf, Schema, StandardSchema } from "./schema.ts";
import type { DeclaredStep, Named, Step } from "./step.ts";
import type { Tool } from "./tool.ts";

/** What a function workflow may run: a tool, a step, an agent or a workflow, or the name of one. */
export type Use = Step | Tool;

/** What the compiler knows a use by: its name, or where it has none, its type. */
export type NameOfUse<Given> = Given extends Typed<infer Name extends string, unknown, unknown>
  ? "~run" extends keyof Given ? Name : Given
  : Given;

/** A use that is among `Uses`. Anything else must be a sentence, so that the compiler's error says what to do. */
export type Listed<Given, Uses> = NameOfUse<Given> extends Uses | `${Uses & string}__${string}` ? Given
  : `Add ${NameOfUse<Given> extends string ? NameOfUse<Given> : "it"} to this workflow's uses`;

/** The input of a call and what follows it. The input may be left out where nothing in it is required. */
export type RunArguments<Input, Rest extends unknown[] = []> = Record<never, never> extends Input
  ? [input?: Input, ...rest: Partial<Rest>]
  : [input: Input, ...rest: Partial<Rest>];

/** What `ctx.run` takes for something. */
export type RunInputOf<Given> = Given extends string ? Untyped
  : Given extends Typed<unknown, infer Input, unknown> ? unknown extends Input ? Untyped : Input
  : Untyped;

/** What `ctx.run` gives for something. */
export type RunOutputOf<Given> = Given extends string ? Untyped
  : Given extends Typed<unknown, unknown, infer Output> ? unknown extends Output ? Untyped : Output
  : Untyped;

/** What a step that is written in place says about itself. With nothing, it never runs twice unasked. */
export interface InlineStepOptions<Result> extends Safety, Pick<DeclaredStep, "timeoutMs" | "retries"> {
  /** Takes back what it did. */
  undo?(context: Omit<UndoContext, "result"> & { readonly result: Result }): unknown;
}

/** How to ask a question. */
export interface AskOptions<Answer> {
  /** The answer must fit this. */
  readonly schema?: Schema<Answer>;
  /** Answers to offer. Any other text is accepted too. */
  readonly choices?: readonly string[];
  /** With no answer by then, it fails with `wait_timeout`. */
  readonly timeout?: Duration;
  /** With `approver`, the run's own user cannot answer it. Default: `user`. */
  readonly of?: "user" | "approver";
}

/** How to wait for a signal. */
export interface WaitForOptions<Payload> {
  /** What `publish` finds the wait by, such as an order's number. */
  readonly key?: string;
  /** The payload must fit this. */
  readonly schema?: Schema<Payload>;
  /** Without the signal by then, it fails with `wait_timeout`. */
  readonly timeout?: Duration;
}

/** A run that another has started. */
export interface ChildRun<Output> {
  /** Its id. */
  readonly id: string;
  /** Waits for it to end, and gives its output. It throws where the child failed or was cancelled. */
  result(): Promise<Output>;
  /** Cancels it, unless it has ended. */
  cancel(): Promise<void>;
}

/** All that a function workflow may await. Each call is recorded, so a resumed run gets the same back. */
export interface WorkflowContext<Uses = Untyped> {
  /** Runs an agent on a message, in a fresh conversation. Or runs a tool, a step or a workflow on its input. */
  run<const Given extends Use>(
    use: Listed<Given, Uses>,
    ...given: RunArguments<RunInputOf<Given>, [options: { readonly variables?: JsonInput }]>
  ): Promise<RunOutputOf<Given>>;
  /** Runs any other code as a step, and records what it returns. */
  step<Result>(
    name: string,
    work: (context: StepContext) => Result | Promise<Result>,
    options?: InlineStepOptions<NoInfer<AsJson<Result>>>,
  ): Promise<AsJson<Result>>;
  /** Calls `each` for every item, 8 at once unless told, and keeps the order. Each has a `max_steps` of its own. */
  map<Item, Result>(
    items: Iterable<Item>,
    each: (item: Item, ctx: WorkflowContext<Uses>) => Result | Promise<Result>,
    options?: { readonly concurrency?: number },
  ): Promise<Result[]>;
  /** Lets time pass. From a second up, the run holds no process meanwhile. */
  sleep(duration: Duration): Promise<void>;
  /** Waits for a signal, and gives its payload. */
  waitFor<Payload = Json>(name: string, options?: WaitForOptions<Payload>): Promise<AsJson<Payload>>;
  /** Asks a person, and gives the answer. */
  ask<Answer = string>(question: string, options?: AskOptions<Answer>): Promise<AsJson<Answer>>;
  /** Starts an agent or a workflow as a run of its own. This one does not end before it. */
  start<const Given extends Use>(
    use: Listed<Given, Uses>,
    ...given: RunArguments<RunInputOf<Given>>
  ): Promise<ChildRun<RunOutputOf<Given>>>;
  /** The time at which the latest call ended, in milliseconds since 1970. It is the same in every replay. */
  now(): number;
  /** A number from 0 up to 1, which is the same in every replay. */
  random(): number;
  /** True in a run that first comes here on this code, and false in one that passed here before the line existed. */
  patched(id: string): boolean;
}

/** A workflow that is written as an async function. */
export interface CodeWorkflow<Input = Untyped, Output = Untyped, Uses = Untyped> extends Named {
  /** The pattern. */
  readonly type: "code";
  /** Lets the server's users run it: all of them, or those for whose `labels` this CEL condition holds. */
  readonly expose?: boolean | string;
  /** Its input may hold an outsider's words, as incoming email does. */
  readonly untrustedInput?: boolean;
  /** When it fails, what was done inside it is undone, newest first. */
  readonly undo?: boolean;
  /** The run's variables must fit this, and are its input. */
  readonly input?: Schema<Input>;
  /** What it returns must fit this. */
  readonly output?: Schema;
  /** All that it may run or start. */
  readonly uses?: readonly Use[];
  /** It runs again at each resume, so it must await nothing but `ctx`. What it returns is the run's output. */
  run(input: 0 extends 1 & Input ? Untyped : AsJson<Input>, ctx: WorkflowContext<Uses>): Promise<Output>;
}

/**
 * Declares a workflow as an async function.
 *
 * @example
 * ```ts
 * import { workflow } from "@troupe/agents";
 *
 * export const remind = workflow({
 *   name: "remind",
 *   uses: ["writer"],
 *   async run(_input, ctx) {
 *     await ctx.sleep("3d");
 *     return await ctx.run("writer", "Write a reminder.");
 *   },
 * });
 * ```
 */
export function workflow<
  const Name extends string,
  Input = Untyped,
  Returns = unknown,
  Output extends InputOf<Returns, unknown> = InputOf<Returns, Untyped>,
  const Uses extends Use = never,
  Takes = unknown,
>(
  definition: Omit<CodeWorkflow<Input>, "type" | "uses" | "run"> & {
    readonly name: Name;
    // As a condition, it is worked out before the function is read, so a returned "paid" still fits an enum.
    readonly run: unknown extends Returns ? CodeWorkflow<Input, Output, NameOfUse<Uses>>["run"]
      : CodeWorkflow<Input, InputOf<Returns, Output>, NameOfUse<Uses>>["run"];
    readonly uses?: readonly Uses[];
    readonly input?: Takes;
    readonly output?: Returns;
  },
):
  & CodeWorkflow
  & Typed<
    Name,
    InputOf<Takes, Input>,
    AsJson<Returns extends StandardSchema<infer Parsed> ? Parsed : Output>
  > {
  return { ...definition, type: "code" } as CodeWorkflow;
}
