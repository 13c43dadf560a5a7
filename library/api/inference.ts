// The types that carry what a schema says through to a result.
import type { Typed } from "../../core/contracts/action.ts";
import type { CodeWorkflow } from "../../core/contracts/code.ts";
import type { LanguageModel } from "../../core/contracts/language_model.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { AgentDefinition, Schema, StandardSchema, Tool, Untyped } from "../../core/contracts/tool.ts";
import type { State } from "../../core/data/state.ts";
import type { Edge, Router } from "../../core/team/definition.ts";
import type { AsJson, Json } from "../../core/util/json.ts";
import type { Runnable } from "./runnable.ts";

/** What a schema lets through, or `Otherwise` where it does not say. Outputs are kept as JSON. */
export type OutputOfSchema<Given, Otherwise = Json> = Given extends StandardSchema<infer Output>
  ? unknown extends Output ? Json : AsJson<Output>
  : Otherwise;

/** The output of a step, as far as its type says. */
export type OutputOf<Given> = Given extends Runnable<infer Output> ? unknown extends Output ? Json : Output
  : Given extends CodeWorkflow & Typed<unknown, unknown, infer Output> ? Output
  : Json;

/** The output of the last of some steps. */
export type OutputOfLast<Steps> = Steps extends readonly [...unknown[], infer Last] ? OutputOf<Last> : Json;

/** A tool that is written in place, whose arguments have the type of its schema. */
export interface InlineTool<Args, Deps>
  extends Omit<Tool<unknown extends Args ? Untyped : Args, Deps>, "parameters"> {
  /** Arguments are checked against it first. Default: no arguments. */
  readonly parameters?: Schema<Args>;
}

/** An agent as code gives it, where a model may be one of the AI SDK's. */
export interface AgentOptions<Output = Schema | undefined, Args = readonly unknown[], Deps = Untyped>
  extends Omit<AgentDefinition, "type" | "model" | "fallback" | "tools" | "outputSchema"> {
  /** Default: the team's model. */
  readonly model?: ModelSpec | LanguageModel;
  /** Tried in order, once the model before has failed for good. */
  readonly fallback?: readonly (ModelSpec | LanguageModel)[];
  /** Tools, or their names. An MCP server's name means all its tools. */
  readonly tools?: { readonly [Index in keyof Args]: string | InlineTool<Args[Index], Deps> };
  /** The answer is parsed as JSON and checked against this. */
  readonly outputSchema?: Output;
}

/** An edge, or a router whose result keeps the names that it can return. */
export type GraphEdge =
  | Edge
  | (Omit<Router, "route"> & {
    readonly route: (state: State) => RouteTarget | Promise<RouteTarget>;
  });

/** What a router returns. Naming one text keeps TypeScript from widening the others. */
export type RouteTarget = "__END__" | (string & Record<never, never>) | null;

/** Refuses a router that returns a name which is not among its targets. One that returns any `string` passes. */
export type CheckedEdges<Edges> = {
  readonly [Index in keyof Edges]: Edges[Index] extends
    { to: readonly (infer Target)[]; route: (state: State) => infer Picked }
    ? [Target] extends [string] ? string extends Awaited<Picked> ? unknown
      : [Awaited<Picked>] extends [Target | "__END__" | null] ? unknown
      : { readonly route: (state: State) => Target | "__END__" | null | Promise<Target | "__END__" | null> }
    : unknown
    : unknown;
};
