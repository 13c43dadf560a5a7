import type { Step } from "../../core/team/definition.ts";
import type { Content } from "../../core/data/message.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { SubmitOptions } from "../api/options.ts";
import type { Runner } from "../runs/runner.ts";
import type { Attempt } from "./attempt.ts";
import type { BatchBudget } from "./budget.ts";

/** What is the same for every run of a batch. */
export interface Job {
  readonly runner: Runner;
  readonly step: Step;
  readonly options: Pick<SubmitOptions, "limits" | "model" | "tools" | "user">;
  readonly concurrency: number;
  readonly budget: BatchBudget | undefined;
  readonly signal: AbortSignal;
}

/** One item, ready to run. */
export interface Task extends Attempt {
  readonly message: Content;
  readonly variables: SubmitOptions["variables"];
  /** Hears of each reply's cost, where this process sees it. */
  onCost(usd: number | null): void;
}

/** Sees an item's run to its end or its wait. With no result, it was left to the workers. */
export type Carrier = (task: Task) => Promise<RunResult | undefined>;
