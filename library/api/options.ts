import type { McpServerSettings } from "../../core/contracts/mcp.ts";
import type { DepsRequest, PluginHost, PluginSource } from "../../core/contracts/plugin.ts";
import type { ModelSpec, ProviderSettings } from "../../core/contracts/provider.ts";
import type { ConcurrencyLimit, Store } from "../../core/contracts/store.ts";
import type { Tool, Untyped } from "../../core/contracts/tool.ts";
import type { ToolSpec } from "../../core/contracts/tool_spec.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { Marks } from "../../core/data/marks.ts";
import type { Content, MessageInit, Part } from "../../core/data/message.ts";
import type { RunStatus } from "../../core/data/result.ts";
import type { Labels } from "../../core/data/state.ts";
import type { Budget } from "../../core/engine/budget.ts";
import type { Parentage } from "../../core/journal/entries.ts";
import type { Limits, Policy, Schedule, Step, StoredBudget } from "../../core/team/definition.ts";
import type { Duration } from "../../core/util/duration.ts";
import type { JsonInput, JsonObject } from "../../core/util/json.ts";
import type { Signed } from "./protection.ts";

/** How to make a Troupe. What is given here is added to the config, and wins where both have a key. */
export interface TroupeOptions<Deps = Untyped> {
  /** The path of a config file, or its data. Without it, the team is built in code. */
  readonly config?: string | Readonly<Record<string, unknown>>;
  /** Plugins, beside those that the config names. */
  readonly plugins?: readonly PluginSource[];
  /**
   * A SQLite file, a `postgres://` URL, `memory` (the default), or a store that stays yours to close. A function
   * chooses one from the config's folder and its `.env`.
   */
  readonly store?: string | Store | ((config: Pick<PluginHost, "dir" | "env">) => string);
  /** Where the providers' rate limits are shared, if not in `store`. It is opened once a call has a limit. */
  readonly rateLimitStore?: string | ((config: Pick<PluginHost, "dir" | "env">) => string);
  /** Encrypts the store with the first, and reads it with any. Each is 32 bytes in base64. Default: `TROUPE_ENCRYPTION_KEY`. */
  readonly encryptionKeys?: readonly string[];
  /** How long workers let finished runs and idle sessions stay, such as `30d`. Default: for ever. */
  readonly retention?: Duration;
  /** Replaces every agent's model. */
  readonly model?: ModelSpec;
  /** The model of the agents that name none. */
  readonly defaultModel?: ModelSpec;
  /** Hosts to declare, or providers to adjust, by prefix. */
  readonly providers?: Readonly<Record<string, ProviderSettings>>;
  /** MCP servers, by name. */
  readonly mcpServers?: Readonly<Record<string, McpServerSettings>>;
  /** The settings of built-in tools, by tool, with the keys that a config file has. */
  readonly toolSettings?: Readonly<Record<string, JsonObject>>;
  /** Limits on every run. */
  readonly limits?: Limits;
  /** Rules for the whole team. */
  readonly policies?: readonly Policy[];
  /** Runs that the workers start by the clock. */
  readonly schedules?: readonly Schedule[];
  /** Limits that hold across runs, restarts and machines. */
  readonly budgets?: readonly StoredBudget[];
  /** The most background runs at work for each tenant, user or name. */
  readonly concurrency?: readonly ConcurrencyLimit[];
  /** Adds search by meaning to knowledge and memory. */
  readonly embeddings?: { readonly model: ModelSpec };
  /** Makes what tools get as `context.deps`. It is called wherever a run starts or goes on, and never recorded. */
  readonly deps?: (run: DepsRequest) => Deps | Promise<Deps>;
  /** The folder that relative paths start from. Default: the working directory. */
  readonly dir?: string;
  /** Stands in for the process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** How long after a process dies its runs can be taken over. Default: 6,000. */
  readonly leaseMs?: number;
  /** Hears each warning once. Default: `console.warn`. */
  readonly onWarning?: (message: string) => void;
}

/** What any run that this process carries on can be given. */
export interface DriveOptions {
  /** Limits on top of the team's. They stay with the run. */
  readonly limits?: Limits;
  /** Replaces every agent's model. */
  readonly model?: ModelSpec;
  /** Tools that every agent gets. Names are recorded; objects must be given again to resume the run. */
  readonly tools?: readonly (string | Tool)[];
  /** What the run was started with, where that is not what has its name, as after `provide`. */
  readonly step?: Step;
  /** A budget that this run shares with others. */
  readonly budget?: Budget;
  /** Cancels the run. */
  readonly signal?: AbortSignal;
  /** Hears each event. The run then keeps none for a later `for await`. */
  readonly onEvent?: (event: RunEvent) => void;
}

/** What a new run starts from, besides its message. */
export interface StartOptions {
  /** The run's id. Default: a random one. An id that is taken is a `conflict`. */
  readonly runId?: string;
  /** Continues the stored conversation with this id. */
  readonly session?: string;
  /** Whose run it is. Sessions and memories are kept apart by user. */
  readonly user?: string;
  /** Pairs of text that say whom it is for, such as its tenant. Lists, usage, budgets and CEL go by them. */
  readonly labels?: Labels;
  /** The variables to start with. */
  readonly variables?: JsonInput;
  /** Images, PDFs and texts that go with the message. */
  readonly attachments?: readonly Part[];
  /** The conversation before the message, where you keep it yourself. */
  readonly messages?: readonly MessageInit[];
  /** The id of an earlier run of the session. This one takes the place of that turn, and of all later ones. */
  readonly replaces?: string;
  /** Tools that the user's own page runs. A call waits as a question, whose answer is its result. */
  readonly clientTools?: readonly Omit<ToolSpec, "hosted">[];
}

/** The options of `troupe.run`. */
export interface RunOptions extends StartOptions, Omit<DriveOptions, "step"> {}

/** The options of `troupe.signal`. */
export interface SignalOptions extends DriveOptions {
  /** Signals of one name that have the same key count once. */
  readonly idempotencyKey?: string;
  /** The wait that it is for, where several wait for that name. */
  readonly id?: string;
}

/** Makes an answer, a resume, an undo or a fork safe to send again. */
export interface KeyOptions {
  /** Of those to one run that have the same key, only the first counts. */
  readonly idempotencyKey?: string;
}

/** The options of `troupe.resume`. */
export interface ResumeOptions extends DriveOptions {
  /** It is a `conflict` unless the run has this status. */
  readonly status?: RunStatus;
}

/** The options of `troupe.publish`. */
export interface PublishOptions {
  /** It reaches only the runs of the `tenant` in these, or with none, only runs that have no tenant. */
  readonly labels?: Labels;
  /** Signals of one name and key that have the same idempotency key count once. */
  readonly idempotencyKey?: string;
}

/** The options of `troupe.send`. */
export interface SendOptions {
  /** Messages that have the same key count once. */
  readonly idempotencyKey?: string;
}

/** What has become of a message to a run. */
export interface Sent {
  /** The path of the agent that reads it, or null where that is not known until the run goes on. */
  readonly readBy: readonly string[] | null;
}

/** The options of a run in the background, which can take only what a store can keep. */
export interface SubmitOptions extends StartOptions, Pick<DriveOptions, "limits" | "model"> {
  /** The names of tools that every agent gets. */
  readonly tools?: readonly string[];
  /** A whole number. Workers take runs of a higher priority first. Default: 0. */
  readonly priority?: number;
}

/** The options of a fork. */
export interface ForkOptions extends DriveOptions, Signed {
  /** The `seq` of the last event whose outcome is kept. */
  readonly at: number;
  /** The new run's id. Default: a random one. */
  readonly runId?: string;
}

/** A new run, as the runner is asked for it. */
export interface RunRequest extends RunOptions {
  readonly message: Content;
  readonly priority?: number;
  readonly oneReply?: boolean;
  readonly summaryOnly?: boolean;
  /** For an actor: the types of event that its parent is sent. */
  readonly forward?: readonly string[];
  /** It only tries out the options of runs that will each have variables of their own. */
  readonly variablesUnknown?: boolean;
  /** Set where another run starts it. */
  readonly parent?: Parentage;
  /** Where the text that it is given has come from, where that is another run. */
  readonly marks?: Marks;
}
