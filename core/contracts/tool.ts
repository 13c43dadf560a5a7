import type { AgentDefinition } from "../definition.ts";
import type { JsonObject } from "../json.ts";

/** The part of Standard Schema (standardschema.dev) that Troupe uses. zod 4 has it. */
export interface StandardSchema<Output = unknown> {
  /** The standard's entry point. */
  readonly "~standard": {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly jsonSchema?: { readonly input: (options: { target: string }) => Record<string, unknown> };
  };
}

/** What a Standard Schema makes of a value. */
export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
    readonly issues: readonly {
      readonly message: string;
      readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
    }[];
  };

/** JSON Schema, or a Standard Schema that can write itself as JSON Schema. */
export type Schema<Output = unknown> = JsonObject | StandardSchema<Output>;

/** A tool as a model is told of it. */
export interface ToolSpec {
  /** Any text: providers map it to a name that their API takes, and back. */
  readonly name: string;
  /** What it does, and when to use it. */
  readonly description: string;
  /** JSON Schema for its arguments. */
  readonly parameters: JsonObject;
}

/** What a tool gets besides its arguments. */
export interface ToolContext {
  /** Aborts on a cancel or a timeout. */
  readonly signal: AbortSignal;
  /** The same each time this call is tried. Pass it to any API that takes one. */
  readonly idempotencyKey: string;
  /** The run's id. */
  readonly runId: string;
  /** The run's user. */
  readonly userId: string | null;
  /** The agent that calls it. */
  readonly agent: AgentDefinition;
  /** The variables as they were when the model asked for the call. */
  readonly variables: JsonObject;
  /** Sets a variable, which is recorded with the result. */
  setVariable(name: string, value: unknown): void;
}

/** Something that a model can do. */
// deno-lint-ignore no-explicit-any -- JSON Schema gives arguments no static type
export interface Tool<Args = any> {
  /** Unique among the team's tools. */
  readonly name: string;
  /** Tells the model what it does, and when to use it. */
  readonly description: string;
  /** Arguments are checked against it first. Default: no arguments. */
  readonly parameters?: Schema<Args>;
  /** Whether running a call twice does no harm. Only then does it run again unasked after a crash. */
  readonly idempotent?: boolean;
  /** Whether a call waits for a person. A predicate that throws counts as true. */
  readonly approval?: boolean | ((args: Args) => boolean | Promise<boolean>);
  /** Replaces the run's `toolTimeoutMs`. */
  readonly timeoutMs?: number;
  /**
   * Sync, async or a generator, whose yields are progress events. A string goes to the model as it is, a
   * list of parts with an image or a PDF as those parts, and anything else as JSON.
   */
  run(args: Args, context: ToolContext): unknown;
}

/** Tools that are known only by asking, as an MCP server's are. */
export interface Toolset {
  /** In an agent's `tools`, this means all of them. */
  readonly name: string;
  /** Each is named `<toolset>__<tool>`. It is called often, so it caches what is slow. */
  list(signal: AbortSignal): Promise<readonly Tool[]>;
}

/** Returns the tool as it is. It is there so that TypeScript infers `args` from a Standard Schema. */
// deno-lint-ignore no-explicit-any -- JSON Schema gives arguments no static type
export function tool<Args = any>(definition: Tool<Args>): Tool<Args> {
  return definition;
}
