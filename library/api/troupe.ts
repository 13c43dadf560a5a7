import type { Chart, CheckReport } from "../../actors/analysis/mod.ts";
import type { Adapter } from "../../core/contracts/adapter.ts";
import type { Authenticate } from "../../core/contracts/plugin.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Store, UsageQuery, UsageTotal } from "../../core/contracts/store.ts";
import type { Tool, Untyped } from "../../core/contracts/tool.ts";
import type { Content, Message } from "../../core/data/message.ts";
import type { AnswerInit, RunResult } from "../../core/data/result.ts";
import type {
  AgentDefinition,
  Limits,
  Schedule,
  Step,
  StoredBudget,
  WorkflowDefinition,
} from "../../core/team/definition.ts";
import type { ProviderRegistry } from "../../core/team/models.ts";
import type { Registry } from "../../core/team/registry.ts";
import type { BatchInput, BatchOptions, BatchProgress } from "./batch.ts";
import type { Builders } from "./builders.ts";
import type { OutputOf } from "./inference.ts";
import type { BareModel } from "./model.ts";
import type {
  DriveOptions,
  ForkOptions,
  PublishOptions,
  ResumeOptions,
  RunOptions,
  SendOptions,
  Sent,
  SignalOptions,
} from "./options.ts";
import type { Profile } from "./profile.ts";
import type { AuditFilters, AuditPage, Erased, EraseOptions, Signed } from "./protection.ts";
import type { Queue } from "./queue.ts";
import type { Run } from "./run.ts";
import type { Runnable } from "./runnable.ts";
import type { RunFit, RunInfo, Runs } from "./runs.ts";
import type { Sessions } from "./sessions.ts";
import type { UserFilter } from "./user_filter.ts";

/** Where a team's config is, and what it says to a front end. */
export interface ConfigInfo {
  /** The file, where the config came from one. */
  readonly file?: string;
  /** The folder that its paths start from. */
  readonly dir: string;
  /** The agent to open where none is named. */
  readonly defaultAgent?: string;
  /** The model of an agent that names none. */
  readonly defaultModel?: ModelSpec;
  /** The session to continue where none is named. */
  readonly defaultSession?: string;
  /** The limits on every run, with the defaults filled in. */
  readonly limits?: Limits;
  /** The limits that hold across runs. */
  readonly budgets?: readonly StoredBudget[];
  /** Set where the store is encrypted. */
  readonly encrypted?: true;
}

/** A schedule, and when it fires next. */
export interface ScheduleInfo extends Schedule {
  /** In ISO 8601. */
  readonly next: string | null;
  /** The latest run that it has started, where the store still has that. */
  readonly lastRun?: Pick<RunInfo, "runId" | "status" | "createdAt">;
  /** Set while that run is unfinished. Until it ends, the schedule's times are skipped. */
  readonly skipping?: true;
}

/** A team with its providers, tools and store. Two of them share nothing. */
export interface Troupe<Deps = Untyped> extends Builders<Deps>, AsyncDisposable {
  /** Runs an agent, a workflow or a function. In a session that waits on a question, the message answers it. */
  run<Given extends Step>(step: Given, message?: Content, options?: RunOptions): Run<OutputOf<Given>>;
  /** Carries on a run that was interrupted, failed or was cancelled. A completed one gives its result again. */
  resume(runId: string, options?: ResumeOptions): Run;
  /** Answers a wait, and carries the run on. An answer counts once: a second is a `conflict`. */
  answer(runId: string, answer: AnswerInit, options?: DriveOptions): Run;
  /** Sends a signal, and carries the run on. One that comes before its wait is kept. */
  signal(runId: string, name: string, payload?: unknown, options?: SignalOptions): Run;
  /** Ends every wait for a signal of this name and key, and carries those runs on. It is kept a week for waits to come. */
  publish(
    name: string,
    key: string,
    payload?: unknown,
    options?: PublishOptions,
  ): Promise<{ runIds: string[] }>;
  /** Gives a run a message, which goes before its agent's next reply. A run that has ended is a `conflict`. */
  send(runId: string, message: string, options?: SendOptions): Promise<Sent>;
  /** Takes back what a run that has ended did, newest first. The run keeps its status. */
  undo(runId: string, options?: DriveOptions & Signed): Run;
  /** Cancels a run, whichever process has it, and resolves once it has ended. */
  cancel(runId: string): Promise<RunResult>;
  /** Starts a run that keeps another's outcomes up to a `seq`. It asks before it does again what that one did later. */
  fork(runId: string, options: ForkOptions): Run;
  /** Executes an exported run again with no model or tool call. It rejects where the team now differs. */
  replay(exported: string, options?: Pick<DriveOptions, "tools" | "onEvent" | "step" | "signal">): Run;
  /** An agent's next message alone: its answer, or the calls that it would make, which are not run. */
  reply(agent: Step, message: Content, options?: RunOptions): Promise<Message>;
  /** Gives each item its own run, and writes their results to a file. Called again, it does only what is left. */
  batch(step: Step, input: BatchInput, options: BatchOptions): Promise<BatchProgress>;
  /** A model on its own, without an agent. */
  model(spec: ModelSpec): BareModel;

  /** An agent, a workflow or a function as actor logic. */
  get(name: string): Runnable;
  /** The agents and then the workflows, as plain data. */
  list(): Profile[];
  /** The schedules, each with its next time. */
  schedules(): Promise<ScheduleInfo[]>;
  /** Finds mistakes, and works out the most that each run can take. It needs no key and calls no model. */
  check(): Promise<CheckReport>;
  /** Takes every unfinished run through this team, and tells which no longer fit. It calls and writes nothing. */
  plan(): Promise<{ runs: RunFit[] }>;
  /** A step, the steps inside it and all that they hand off to, ready to draw. */
  chart(step: Step): Promise<Chart>;
  /** The same as a Mermaid diagram. */
  diagram(step: Step): Promise<string>;
  /** What model calls have used and cost, by user, name, model, day or a label. Pruning runs does not erase it. */
  usage(query: Omit<UsageQuery, "userId"> & UserFilter): Promise<{ rows: UsageTotal[] }>;
  /** Who approved, denied, edited, settled, forked, undid, exported or erased what. It outlives the runs. */
  audit(filters?: AuditFilters): Promise<AuditPage>;
  /** Cancels the runs of a user or a tenant, and removes all that the store has of them. It can be called again. */
  erase(options: EraseOptions): Promise<Erased>;
  /** Puts all that the store holds under the first encryption key, after which no other is needed. */
  encryptStore(): Promise<void>;
  /** The plugins' way to tell who has made a request, where one has any. The first that knows the caller counts. */
  readonly authenticate: Authenticate | undefined;
  /** Hides the credentials that this team uses. */
  redact(text: string): string;

  /** The stored runs. */
  readonly runs: Runs;
  /** The stored conversations. */
  readonly sessions: Sessions;
  /** Runs in the background, and their workers. */
  readonly queue: Queue;
  /** Where it records. */
  readonly store: Store;
  /** Where its config is. */
  readonly config: ConfigInfo;
  /** The agents, by name. */
  readonly agents: Registry<AgentDefinition>;
  /** The workflows, by name. */
  readonly workflows: Registry<WorkflowDefinition>;
  /** The tools, by name. */
  readonly tools: Registry<Tool>;
  /** The providers, by prefix. */
  readonly providers: ProviderRegistry;
  /** The adapters, by name. */
  readonly adapters: Registry<Adapter>;

  /** Cancels its runs, hands back those in the background, and frees its plugins and its store. */
  close(): Promise<void>;
}
