import type { RunRecord } from "../../core/contracts/store.ts";
import type { Content } from "../../core/data/message.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Limits, Step } from "../../core/team/definition.ts";
import type { SubmitOptions } from "../api/options.ts";
import type { Runner } from "../driver/runner.ts";
import type { BatchBudget } from "./budget.ts";

/** What is the same for every run of a batch. */
export interface Job {
  readonly runner: Runner;
  readonly step: Step;
  readonly options: Pick<SubmitOptions, "limits" | "model" | "tools" | "user" | "labels" | "priority">;
  readonly concurrency: number;
  readonly budget: BatchBudget | undefined;
  readonly signal: AbortSignal;
}

/** The run that an item goes on with. */
export interface ItemRun {
  readonly runId: string;
  /** Missing where the run is yet to be started. */
  readonly record?: RunRecord;
  /** What it has cost so far. */
  readonly spentUsd: number | null;
  readonly limits: Limits | undefined;
}

/** One item, ready to run. */
export interface Task extends ItemRun {
  readonly message: Content;
  readonly variables: SubmitOptions["variables"];
  /** Hears of each reply's cost, where this process sees it. */
  onCost(usd: number | null): void;
}

/** Sees an item's run to its end or its wait. With no result, it was left to the workers. */
export type ItemExecutor = (task: Task) => Promise<RunResult | undefined>;
