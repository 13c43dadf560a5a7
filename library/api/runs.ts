import type { RecordedRequest } from "../../actors/agent/model/request_log.ts";
import type { NewRun, RunQuery } from "../../core/contracts/store.ts";
import type { ErrorCode } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { Content } from "../../core/data/message.ts";
import type { RunResult, RunStatus, Usage } from "../../core/data/result.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Signed } from "./protection.ts";
import type { UserFilter } from "./user_filter.ts";

/** A stored run: its result so far, and what it is a run of. */
export interface RunInfo
  extends
    RunResult,
    Pick<NewRun, "name" | "userId" | "createdAt" | "labels" | "message" | "parent" | "replaces"> {
  /** When its status last changed, in ISO 8601. */
  readonly updatedAt: string;
  /** Whether workers see it through. */
  readonly background: boolean;
  /** Set where it is `running`, and its process has died. `waiting` then has any call in doubt. */
  readonly interrupted?: boolean;
}

/** The runs in the store. An unknown id is the error `not_found`. */
export interface Runs {
  /** One run. While it is under way, its variables are those that it started with. */
  get(runId: string): Promise<RunInfo>;
  /** A page of runs, newest first. */
  list(query?: RunFilter): Promise<RunInfo[]>;
  /** Hands the failed runs that match to the workers. A child run is left to its parent. */
  resume(selection: RunSelection): Promise<SelectedRuns>;
  /** Cancels the unfinished runs that match, and resolves once they have ended. */
  cancel(selection: RunSelection): Promise<SelectedRuns>;
  /** A run's recorded events, and with `follow` its live ones too. */
  events(runId: string, options?: FollowOptions): AsyncIterable<RunEvent>;
  /** What a model was asked, by the `seq` of its `model.completed`, or of the failure that the request led to. */
  request(runId: string, seq: number): Promise<RecordedRequest>;
  /** What a step was given, by the `seq` of its `step.started`. The team must still fit the run. */
  stepInputs(runId: string, seq: number): Promise<StepInputs>;
  /** What a step that is a function gave, by the `seq` of its `step.started`. */
  stepOutputs(runId: string, seq: number): Promise<StepOutputs>;
  /** The whole message that a run was started with, or else the user's last in its `messages`, with any attachments. */
  message(runId: string): Promise<Content>;
  /** What a run's record adds up to and its events do not tell: each charge, its doubts and its children. */
  detail(runId: string): Promise<RunDetail>;
  /** What a person needs beside a wait in order to answer it. */
  waitContext(runId: string, waitId: string): Promise<WaitContext>;
  /** Where to fork so that the step or the call that began at `seq` is done afresh, and as little else as can be. */
  forkPoint(runId: string, seq: number): Promise<ForkPoint>;
  /** A run's whole record as JSON Lines, for `replay` or `import`. It is never encrypted, and the audit notes it. */
  export(runId: string, options?: Signed): Promise<string>;
  /** Adds an exported run to this store, outside any session, and resolves to its id. */
  import(exported: string): Promise<string>;
  /** Removes a run. One that a live process has is a `conflict`. */
  delete(runId: string): Promise<void>;
  /** Removes the runs that completed, failed or were cancelled before a time, and counts them. */
  prune(before: Date): Promise<number>;
}

/** Which runs to list. */
export type RunFilter = Omit<RunQuery, "due" | "userId"> & UserFilter;

/** Which runs to resume or cancel. It needs a filter, which `limit` and `after` are not. */
export interface RunSelection extends RunFilter {
  /** Only those whose result has an error with this code. */
  readonly code?: ErrorCode;
  /** Only so many, the newest. Default: all. */
  readonly limit?: number;
  /** Changes nothing, and only lists them. */
  readonly dryRun?: boolean;
}

/** The runs that were resumed or cancelled together. */
export interface SelectedRuns {
  /** Their ids, newest first. */
  readonly runIds: readonly string[];
  /** Those that matched and were left as they are, where there are any. */
  readonly skipped?: readonly { readonly runId: string; readonly reason: string }[];
}

/** How to read a run's events. */
export interface FollowOptions {
  /** Starts after the event with this `seq`. */
  readonly after?: number;
  /** Goes on with live events until the run completes, fails or is cancelled. With `until_wait`, a wait ends it too. */
  readonly follow?: boolean | "until_wait";
  /** Gives what has streamed of the replies that are still open, even with `after`. */
  readonly catchUp?: boolean;
  /** Stops following. */
  readonly signal?: AbortSignal;
}

/** What a step was given. */
export interface StepInputs {
  /** The text of the conversation's last message. */
  readonly message: string;
  /** The variables. */
  readonly variables: JsonObject;
}

/** What a step that is a function gave. */
export interface StepOutputs {
  /** Its answer, where it gave one. */
  readonly content?: string;
  /** The variables that it set. */
  readonly variables: JsonObject;
  /** The names of those of which it changed a part. */
  readonly patched: readonly string[];
}

/** A model call that a run has paid for, whether or not it gave a reply. */
export interface Charge {
  /** The place in the record at which it was counted. */
  readonly seq: number;
  /** The key of the call. */
  readonly key: string;
  /** What it used. One that broke off counts as no call. */
  readonly usage: Usage;
  /** For a reply: a digest of what was asked, which is equal for equal requests. */
  readonly request?: string;
}

/** A run that another has started. */
export interface StartedRun extends Pick<RunInfo, "runId" | "name" | "status"> {
  /** The key of the call that started it. */
  readonly key: string;
}

/** What a run's record adds up to, by the keys that its events have. */
export interface RunDetail {
  /** Together they make its `usage`. */
  readonly charges: readonly Charge[];
  /** The keys of the calls and steps that began, did not succeed, and may have taken effect. */
  readonly inDoubt: readonly string[];
  /** Its child runs that the store still has. */
  readonly children: readonly StartedRun[];
}

/** Text that may hold an outsider's words. */
export interface UntrustedText {
  /** Its name in the wait's `flow`, or `memory` for the memories that were recalled, of which some came from there. */
  readonly source: string;
  /** The arguments of the call that brought it. */
  readonly arguments?: JsonObject;
  /** The text. */
  readonly text: string;
}

/** What stands behind a wait. */
export interface WaitContext {
  /** What the step that waits was given. A tool's call has its arguments instead. */
  readonly step?: StepInputs;
  /** For a call that untrusted text holds: that text, as far as this run and its session have it, oldest first. */
  readonly untrusted: readonly UntrustedText[];
}

/** A place to fork at. */
export interface ForkPoint {
  /** What to give `fork`. */
  readonly at: number;
  /** The tools and steps that such a fork asks about before it runs them again. */
  readonly mayRepeat: readonly string[];
}

/** What a team would make of a run that is under way. */
export interface RunFit {
  /** The run's id. */
  readonly runId: string;
  /** The agent or workflow that it runs. */
  readonly name: string;
  /** Where it stands. */
  readonly status: RunStatus;
  /** Whether it goes on along today's route, or along the one that it began on. */
  readonly version: "current" | "recorded";
  /** Whether it can go on, and each call that waits can still run. */
  readonly fits: boolean;
  /** Why it does not fit, or what has changed for a call that waits. */
  readonly reason: string | null;
}
