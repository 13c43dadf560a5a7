import type { AgentDefinition } from "../team/definition.ts";
import type { Json, JsonObject } from "../util/json.ts";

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
  /** Set where the model's vendor runs the tool itself. */
  readonly hosted?: HostedTool;
}

/** A tool that the model's vendor runs inside a reply. Troupe never sees a call to it. */
export interface HostedTool {
  /** Which one. */
  readonly type: "web_search";
  /** Its entry under `tool_settings`. */
  readonly settings?: JsonObject;
}

/** What a tool needs to know from a person before it can go on. */
export interface Question {
  /** The question, in words. */
  readonly question: string;
  /** Answers to offer. Any other text is accepted too. */
  readonly choices?: readonly string[];
  /** JSON Schema that the answer must fit. */
  readonly schema?: JsonObject;
  /** Recorded, and given back with the answer. */
  readonly state?: Json;
}

/** How tools and steps say what they do to the world. Without either key, one is unsafe to repeat. */
export interface Safety {
  /** A second call with the same `idempotencyKey` does no harm, so it runs again unasked after a crash. */
  readonly idempotent?: boolean;
  /** It changes nothing outside. This implies `idempotent`. */
  readonly readOnly?: boolean;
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
  /** Records JSON for the tool's `undo`, which the model does not see. */
  saveForUndo?(value: unknown): void;
  /** Set where the tool threw `InputRequired`, and is now called again with the person's answer. */
  readonly answer?: { readonly value: Json; readonly state?: Json };
  /** The agent's other tools. Only a tool with `callsTools` gets them. */
  readonly tools?: {
    /** What each is called, does and takes. */
    readonly specs: readonly ToolSpec[];
    /** When this call first started, in milliseconds since 1970. It is the same each time the call is run. */
    readonly startedAt: number;
    /**
     * Calls one, and rejects on a failure or a denial. Calls are recorded by the order in which they are made, so
     * make them in the same order each time. One that must wait for a person never settles: `signal` aborts instead.
     */
    call(name: string, args: JsonObject): Promise<Json>;
  };
}

/** What an `undo` gets besides the arguments or the State that `run` got. */
export interface UndoContext {
  /** Aborts on a cancel or a timeout. */
  readonly signal: AbortSignal;
  /** The undo's own key, which is the same each time it is tried. */
  readonly idempotencyKey: string;
  /** The run's id. */
  readonly runId: string;
  /** The run's user. */
  readonly userId: string | null;
  /** What `run` returned, as it was recorded. */
  // deno-lint-ignore no-explicit-any -- the record keeps no type
  readonly result: any;
  /** What a tool gave to `saveForUndo`. */
  readonly saved?: Json;
}

/** Something that a model can do. */
// deno-lint-ignore no-explicit-any -- JSON Schema gives arguments no static type
export interface Tool<Args = any> extends Safety {
  /** Unique among the team's tools. */
  readonly name: string;
  /** Tells the model what it does, and when to use it. */
  readonly description: string;
  /** Arguments are checked against it first. Default: no arguments. */
  readonly parameters?: Schema<Args>;
  /** Whether a call waits for a person. A predicate that throws counts as true. */
  readonly approval?: boolean | ((args: Args) => boolean | Promise<boolean>);
  /** Replaces the run's `toolTimeoutMs`. */
  readonly timeoutMs?: number;
  /**
   * Sync, async or a generator, whose yields are progress events. A string goes to the model as it is, a
   * list of parts with an image or a PDF as those parts, and anything else as JSON.
   */
  run(args: Args, context: ToolContext): unknown;
  /** Takes back what a finished call did. */
  undo?(args: Args, context: UndoContext): unknown;
  /** Text for whoever is asked to approve a call, such as a diff. A throw refuses the call. */
  preview?(args: Args): string | Promise<string>;
  /** Set where the model's vendor runs the tool, in place of `run`. */
  readonly hosted?: HostedTool;
  /** Its description and parameters in earlier releases, which a replay also accepts. */
  readonly formerly?: readonly Omit<ToolSpec, "name">[];
  /**
   * It does nothing outside but call the agent's other tools, through `context.tools`. It is run again from its start
   * after a wait or a crash, and has no timeout.
   */
  readonly callsTools?: true;
  /** Its description, given the agent's other tools. */
  describeWith?(tools: readonly ToolSpec[]): string;
}

/** Tools that are known only by asking, as an MCP server's are. */
export interface Toolset {
  /** In an agent's `tools`, this means all of them. */
  readonly name: string;
  /** Each is named `<toolset>__<tool>`. It is called before each reply, so it caches what is slow. */
  list(signal: AbortSignal): Promise<readonly Tool[]>;
  /** Text for the system prompt of each agent that has any of its tools. */
  instructions?(signal: AbortSignal): Promise<string | undefined>;
}

/** Returns the tool as it is. It is there so that TypeScript infers `args` from a Standard Schema. */
// deno-lint-ignore no-explicit-any -- JSON Schema gives arguments no static type
export function tool<Args = any>(definition: Tool<Args>): Tool<Args> {
  return definition;
}
