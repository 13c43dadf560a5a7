import type { Step } from "../../core/contracts/step.ts";
import type { Content } from "../../core/data/message.ts";
import type { QueueStats } from "../../core/data/queue.ts";
import type { AnswerInit } from "../../core/data/result.ts";
import type {
  ForkOptions,
  KeyOptions,
  PublishOptions,
  ResumeOptions,
  SignalOptions,
  SubmitOptions,
} from "./options.ts";
import type { Signed } from "./protection.ts";

/** Runs in the background. Each call resolves once the store has the work, and any worker on that store does it. */
export interface Queue {
  /** Adds a run, and resolves to its id. Workers find `step` by its name. In a session, it answers a waiting question. */
  submit(step: Step, message?: Content, options?: SubmitOptions): Promise<string>;
  /** Answers a wait. */
  answer(runId: string, answer: AnswerInit, options?: KeyOptions): Promise<void>;
  /** Sends a signal. */
  signal(
    runId: string,
    name: string,
    payload?: unknown,
    options?: Pick<SignalOptions, "idempotencyKey" | "id">,
  ): Promise<void>;
  /** Ends every wait for a signal of this name and key. */
  publish(
    name: string,
    key: string,
    payload?: unknown,
    options?: PublishOptions,
  ): Promise<{ runIds: string[] }>;
  /** Has what a run that has ended did taken back. */
  undo(runId: string, options?: KeyOptions & Signed): Promise<void>;
  /** Has a failed, cancelled or interrupted run carried on. A completed one is left as it is. */
  resume(runId: string, options?: Pick<ResumeOptions, "limits" | "status"> & KeyOptions): Promise<void>;
  /** Adds a fork, and tells which tools and steps it will ask about before it runs them again. */
  fork(
    runId: string,
    options: Pick<ForkOptions, "at" | "runId" | "by"> & KeyOptions,
  ): Promise<{ runId: string; mayRepeat: string[] }>;
  /** Counts the unfinished runs, of all tenants or of one, and lists the live workers. */
  stats(query?: { readonly tenant?: string | null }): Promise<QueueStats>;
  /** Makes this process a worker. It resolves once it has been stopped and has handed its runs back. */
  work(options?: WorkOptions): Promise<void>;
  /** Works the runs, timers and schedules that are due, and resolves once none is left or the time is up. */
  drain(options?: DrainOptions): Promise<Drained>;
}

/** How a drain works. */
export interface DrainOptions extends Pick<WorkOptions, "concurrency" | "signal"> {
  /** The time that it has. In the last third it starts no call, and hands its runs back. Default: no limit. */
  readonly timeoutMs?: number;
}

/** What a drain has done. */
export interface Drained {
  /** The runs that it worked on, whether or not they ended. */
  readonly worked: number;
  /** The runs that are due and that no worker has. */
  readonly remaining: number;
}

/** How a worker works. */
export interface WorkOptions {
  /** Runs at once. Default: 10. */
  readonly concurrency?: number;
  /** Stops the worker. It starts nothing more, and hands its runs back. */
  readonly signal?: AbortSignal;
  /** How long the calls in flight get to finish then, so that no tool is left in doubt. Default: 10,000. */
  readonly graceMs?: number;
}
