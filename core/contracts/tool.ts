import type { Labels } from "../data/state.ts";
import type { AsJson, Json, JsonObject } from "../util/json.ts";
import type {
  Embed,
  Marking,
  NullWith,
  Origin,
  RunSubject,
  Safety,
  StepContext,
  Typed,
  UndoContext,
  Untyped,
  WithDeps,
} from "./action.ts";
import type { AgentSettings } from "./agent.ts";
import type { InputOf, Schema } from "./schema.ts";
import type { HostedTool, ToolSpec } from "./tool_spec.ts";

export type * from "./action.ts";
export type * from "./schema.ts";
export type * from "./tool_spec.ts";

/** A model with a prompt and tools. */
export interface AgentDefinition extends AgentSettings {
  /** Tools, or their names. An MCP server's name means all its tools. */
  readonly tools?: readonly (string | Tool)[];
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

/** What a tool gets besides its arguments. */
export interface ToolContext extends StepContext, Marking {
  /** The agent that calls it. */
  readonly agent: AgentDefinition;
  /** The variables as they were when the model asked for the call. */
  readonly variables: JsonObject;
  /** Sets a variable, which is recorded with the result. */
  setVariable(name: string, value: unknown): void;
  /** Set where the team has `embeddings`. */
  readonly embed?: Embed;
  /** Records JSON for the tool's `undo`, which the model does not see. */
  saveForUndo?(value: unknown): void;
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
    /** The run pauses once one of its calls waits and the others have ended, but not while this is under way. */
    busyWith<T>(work: Promise<T>): Promise<T>;
  };
}

/** Text that the model did not write, to check a call's arguments against. */
export interface KnownText {
  /** What the run's user wrote in it. It is empty in a child run, and under `untrustedInput`. */
  readonly input: string;
  /** What this same tool has given before. */
  readonly results: readonly string[];
}

/** Something that a model can do. */
export interface Tool<Args = Untyped, Deps = Untyped, Result = unknown> extends Safety, Origin {
  /** Unique among the team's tools. */
  readonly name: string;
  /** Tells the model what it does, and when to use it. */
  readonly description: string;
  /** Arguments are checked against it first. Default: no arguments. */
  readonly parameters?: Schema<Args>;
  /** Whether a call waits for a person. A predicate that throws counts as true. */
  readonly approval?: boolean | ((args: Args) => boolean | Promise<boolean>);
  /** Its arguments can reach an outsider, though it is `readOnly`. */
  readonly sends?: boolean;
  /** Whether a call may run unasked after untrusted text. A predicate that throws counts as false. */
  readonly acceptsUntrusted?: boolean | ((args: Args, known: KnownText) => boolean);
  /** The server's users see its arguments, progress and result. Otherwise they see only its name and status. */
  readonly expose?: boolean;
  /** Replaces the run's `toolTimeoutMs`. */
  readonly timeoutMs?: number;
  /**
   * Sync, async or a generator, whose yields are progress events. A string goes to the model as it is, a
   * list of parts with an image or a PDF as those parts, and anything else as JSON.
   */
  run(args: Args, context: WithDeps<ToolContext, Deps>): Result;
  /** Names the thing that a call does, such as the order that it refunds. The tool acts once for each name, in any run. */
  once?(args: Args): string;
  /** Whether a run is offered it. It is asked again before each call, and a throw counts as false. */
  enabled?(run: WithDeps<RunSubject, Deps> & { readonly labels: Labels }): boolean | Promise<boolean>;
  /** Takes back what a finished call did. */
  undo?(args: Args, context: WithDeps<UndoContext, Deps>): unknown;
  /** Text for whoever is asked to approve a call, such as a diff. A throw refuses the call. */
  preview?(args: Args): string | Promise<string>;
  /** Its results stay in the model's view for the whole task, as instructions must. */
  readonly pinned?: boolean;
  /** Set where the model's vendor runs the tool, in place of `run`. */
  readonly hosted?: HostedTool;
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
  /** Where `list` fails, an agent goes on without these tools. Otherwise its run fails with `tool_unavailable`. */
  readonly optional?: boolean;
  /** Each is named `<toolset>__<tool>`. It is called before each reply, so it caches what is slow. */
  list(signal: AbortSignal): Promise<readonly Tool[]>;
  /** Text for the system prompt of each agent that has any of its tools. */
  instructions?(signal: AbortSignal): Promise<string | undefined>;
}

/** What a function workflow gets from a tool. A generator's result may be its return or its yields. */
export type ToolOutput<Result> = Result extends Generator | AsyncGenerator ? Untyped
  : AsJson<Awaited<Result>>;

/** Returns the tool as it is. It is there so that TypeScript infers `args` from a Standard Schema. */
export function tool<
  Args = Untyped,
  Deps = Untyped,
  Result = unknown,
  const Name extends string = string,
  Given = unknown,
  Once = unknown,
>(
  definition: Tool<Args, Deps, Result> & {
    readonly name: Name;
    readonly parameters?: Given;
    readonly once?: Once;
  },
): Tool<Args, Deps, Result> & Typed<Name, InputOf<Given, Args>, ToolOutput<Result> | NullWith<Once>> {
  return definition;
}
