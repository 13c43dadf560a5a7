import type { RunEvent } from "../data/events.ts";
import type { RunResult } from "../data/result.ts";
import type { Labels } from "../data/state.ts";
import type {
  AgentDefinition,
  AnyStep,
  CustomWorkflow,
  StepFunction,
  WorkflowDefinition,
} from "../team/definition.ts";
import type { Json, JsonObject } from "../util/json.ts";
import type { Marking } from "./action.ts";
import type { Adapter } from "./adapter.ts";
import type { CodeWorkflow } from "./code.ts";
import type { Pattern } from "./pattern.ts";
import type { ModelReply, ModelRequest, Provider, ReplyStream } from "./provider.ts";
import type { Store, Whose } from "./store.ts";
import type { Embed, RunSubject, Tool, ToolContext, Toolset } from "./tool.ts";

/** Where in a run a call is made. */
export interface CallSite {
  /** The run's id. */
  readonly runId: string;
  /** The same as on the call's events. */
  readonly key: string;
  /** The calling agent, after the workflows and callers around it. */
  readonly path: readonly string[];
}

/** A model call, as middleware sees it. */
export interface ModelCall extends CallSite {
  /** The run's user, labels and deps. */
  readonly context?: RunSubject;
  /** The provider's name. */
  readonly provider: string;
  /** What is asked. */
  readonly request: ModelRequest;
  /** Where the reply streams. Replace it to change or hold back the deltas. */
  readonly stream: ReplyStream;
}

/** A tool call, as middleware sees it: validated, and approved where it had to be. */
export interface ToolInvocation extends CallSite {
  /** The tool. */
  readonly tool: Tool;
  /** Its arguments. */
  readonly args: unknown;
  /** Its context. */
  readonly context: ToolContext;
}

/** Wraps live calls, the first plugin outermost. What it returns is recorded, so a replay skips it. */
export interface Middleware {
  /** Around each model call, its retries included. */
  model?(call: ModelCall, next: (call: ModelCall) => Promise<ModelReply>): Promise<ModelReply>;
  /** Around each tool call. A throw becomes an error result that the model sees. */
  tool?(call: ToolInvocation, next: (call: ToolInvocation) => Promise<unknown>): Promise<unknown>;
}

/** What a capability knows as an agent starts. */
export interface CapabilityContext extends RunSubject, Marking {
  /** Set where the team has `embeddings`. */
  readonly embed?: Embed;
  /** The agent. */
  readonly agent: AgentDefinition;
  /** The latest user message. */
  readonly message: string;
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal;
}

/** Tools and instructions that an agent gets without listing them, as with skills and memory. */
export interface Capability {
  /** Whether this agent has it. */
  appliesTo(agent: AgentDefinition): boolean;
  /** Names of registered tools. */
  readonly tools?: readonly string[];
  /** Text for the end of the system prompt. It is read as the agent starts, and recorded. */
  instructions?(context: CapabilityContext): string | undefined | Promise<string | undefined>;
}

/** The run that `deps` is asked about. */
export interface DepsRequest {
  /** The run's id. */
  readonly runId: string;
  /** The run's user. */
  readonly userId: string | null;
  /** The run's labels. */
  readonly labels: Labels;
  /** Returns a credential as it is, and keeps it out of this run's record, events and prompts. */
  secret(value: string): string;
}

/** Who has made a request to the server. */
export interface Identity {
  /** Unique within their tenant, which is the label `tenant`. */
  readonly userId: string;
  /** What each of their runs is labelled with. */
  readonly labels?: Labels;
  /** They may read and approve in the runs that have all of their labels. */
  readonly canApprove?: boolean;
  /** They may do anything. */
  readonly operator?: boolean;
}

/** Says who has made a request. Nothing means that it is refused. */
export type Authenticate = (
  request: Request,
) => Identity | null | undefined | false | "" | Promise<Identity | null | undefined | false | "">;

/** A run of an eval's case, as its expectations see it. */
export interface ScoredRun {
  /** The last answer. */
  readonly last: string;
  /** The last answer, parsed, where its agent has an output schema. */
  readonly output: Json;
  /** The variables as the run left them. */
  readonly vars: JsonObject;
  /** The calls, steps and undos that ran or were stood in for, in order. A refused or denied call is not one. */
  readonly calls: readonly { readonly tool: string; readonly args: JsonObject }[];
  /** Tokens and cost, with those of the replies that were reused. */
  readonly usage: RunResult["usage"];
  /** How it ended. */
  readonly status: RunResult["status"];
}

/** Says whether a run meets an expectation. `settings` are the expectation's `with`. A throw fails the case. */
export type Scorer = (run: ScoredRun, settings: JsonObject) => Score | Promise<Score>;

/** Whether a run has passed, and why. */
export type Score = boolean | { readonly passed: boolean; readonly reason?: string };

/** Plain data and functions that extend a team. The built-in plugins use this same contract. */
export interface Plugin {
  /** Names it in errors. */
  readonly name: string;
  /** Tools that agents can list. */
  readonly tools?: readonly Tool[];
  /** Tools that give way to any other of the same name. */
  readonly defaultTools?: readonly Tool[];
  /** Groups of tools that are known only by asking. */
  readonly toolsets?: readonly Toolset[];
  /** What agents get without listing it. */
  readonly capabilities?: readonly Capability[];
  /** Workflow steps that say whether they are safe to repeat. */
  readonly steps?: readonly AnyStep[];
  /** Workflow steps as bare functions, by name. None of them runs twice unasked. */
  readonly functions?: Readonly<Record<string, StepFunction>>;
  /** Sources of model replies. */
  readonly providers?: readonly Provider[];
  /** Other frameworks. */
  readonly adapters?: readonly Adapter[];
  /** Workflows, as if the config declared them. */
  readonly workflows?: readonly (WorkflowDefinition | CodeWorkflow | CustomWorkflow)[];
  /** Kinds of workflow, for a workflow's `type` to name. */
  readonly patterns?: readonly Pattern[];
  /** Opens the store whose URL has a scheme, such as `redis`. The Troupe closes it. */
  readonly stores?: Readonly<Record<string, (location: string) => Store | Promise<Store>>>;
  /** Expectations for evals, by name. */
  readonly scorers?: Readonly<Record<string, Scorer>>;
  /** Wraps model calls and tool calls. */
  readonly middleware?: Middleware | readonly Middleware[];
  /** Hears every event that this process makes. A throw or a rejection is reported as a warning. */
  onEvent?(event: RunEvent): void;
  /** Told at least once of each new wait. Where it throws, it is called again for as long as the wait is open. */
  onWaiting?(
    run: RunResult & { readonly name: string; readonly userId: string | null; readonly labels: Labels },
  ): unknown;
  /** Removes what it keeps of a user or a tenant, as they are erased. A throw fails the erasure. */
  onErase?(whose: Whose): unknown;
  /** Makes what tools need and the record must not hold, wherever a run starts or goes on. */
  deps?(run: DepsRequest): unknown;
  /** Tells the server who has made a request. */
  readonly authenticate?: Authenticate;
  /** Frees what it holds, when the Troupe closes. */
  dispose?(): void | Promise<void>;
}

/** What a plugin can ask of the Troupe that loads it. */
export interface PluginHost {
  /** The config's folder, or else the working directory. */
  readonly dir: string;
  /** The config, and the plugins' files and folders, which no tool may change. */
  readonly setupFiles?: readonly string[];
  /** The model that `embeddings` names, where the team has one. */
  readonly embeddingModel?: string;
  /** The config's `tool_settings`, by tool. */
  readonly toolSettings: Readonly<Record<string, JsonObject>>;
  /** Where runs are recorded. One from a plugin's `stores` can be used only once every plugin has loaded. */
  readonly store: Store;
  /** Set where the store is encrypted. A plugin should then keep no plain text on disk either. */
  readonly encrypted?: true;
  /** Reads a variable from the environment, or else from the `.env` beside the config. */
  env(name: string): string | undefined;
  /** Keeps a credential out of events, errors and the store. */
  secret(value: string): void;
  /** Reports something that does not stop the work. Each message is reported once. */
  warn(message: string): void;
}

/** A plugin, or a function that makes one. */
export type PluginSource = Plugin | ((host: PluginHost) => Plugin | Promise<Plugin>);
