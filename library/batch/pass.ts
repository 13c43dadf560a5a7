import { blame, type Failure, failureOf, StoreError } from "../../core/data/errors.ts";
import { contentOf } from "../../core/rows/files.ts";
import { inLanes } from "../../core/util/lanes.ts";
import { toWire } from "../../core/util/wire.ts";
import type { BatchOptions, BatchProgress, BatchResult } from "../api/batch.ts";
import { runForItem } from "./item_run.ts";
import type { ItemExecutor, Job } from "./job.ts";
import type { Ledger, LedgerItem } from "./ledger.ts";
import { blankResult } from "./results.ts";
import { firstRunId } from "./run_ids.ts";

type Outcome = Omit<BatchResult, "id">;

export interface PassSettings extends Pick<BatchOptions, "onProgress"> {
  readonly ledger: Ledger;
  readonly execute: ItemExecutor;
  /** The folder that the items' files start from. */
  readonly dir: string;
}

/** One go through the items that have not completed. */
export class Pass {
  readonly #job: Job;
  readonly #settings: PassSettings;
  readonly #progress: { -readonly [Key in keyof BatchProgress]: BatchProgress[Key] };
  /** Why the items that were passed over got no run. */
  #refusal: Failure | null = null;

  constructor(job: Job, settings: PassSettings) {
    const { total, completed, costUsd, unpriced } = settings.ledger.totals();
    this.#job = job;
    this.#settings = settings;
    this.#progress = {
      total,
      completed,
      kept: completed,
      failed: 0,
      waiting: 0,
      costUsd: unpriced ? null : costUsd,
    };
  }

  get progress(): BatchProgress {
    const { costUsd } = this.#progress;
    // Thousands of additions leave noise in the last digits.
    return { ...this.#progress, costUsd: costUsd && Number(costUsd.toFixed(9)) };
  }

  /** An item's failure is its result. Anything else that is thrown starts no more items, and is thrown last. */
  async run(): Promise<void> {
    const { concurrency, signal } = this.#job;
    const { ledger, onProgress } = this.#settings;
    const { total, completed } = this.#progress;
    onProgress?.(this.progress);
    await inLanes(
      ledger.items("unfinished"),
      Math.min(concurrency, total - completed),
      signal,
      async (listed) => {
        const outcome = await this.#do(listed);
        if (outcome) this.#count({ id: listed.item.id, ...outcome });
      },
    );
  }

  /** An item's line in the output, without its id. */
  wireOf(listed: LedgerItem): unknown {
    if (listed.result) return JSON.parse(listed.result);
    const blank = blankResult(listed, listed.runId ? null : this.#refusal);
    return toWire(this.#job.runner.team.secrets.redactJson(blank));
  }

  async #do(listed: LedgerItem): Promise<Outcome | undefined> {
    const { runner: { store, team }, budget, signal } = this.#job;
    const { ledger, execute, dir } = this.#settings;
    const { key, item } = listed;
    if (budget?.exhausted && !listed.runId) {
      return blankResult(listed, this.#refusal ??= failureOf(budget.refuse()));
    }
    let { runId, cost, result } = listed;
    const onCost = (usd: number | null): void => {
      ledger.charge(key, usd);
      this.#spend(usd);
      cost = sum(cost, usd);
    };
    const begin = (id: string): void => {
      ledger.begin(key, id);
      [runId, cost, result] = [id, 0, null];
    };
    let outcome: Outcome | undefined;
    try {
      const run = await runForItem(this.#job, runId ?? firstRunId(ledger.batchId, key), listed);
      if (run.runId !== runId) begin(run.runId);
      const message = run.record ? "" : await contentOf(item, dir);
      outcome = await execute({ ...run, message, variables: item.variables, onCost });
    } catch (error) {
      if (error instanceof StoreError && error.code === "store_failed") throw error;
      if (signal.aborted) return undefined;
      outcome = team.secrets.redactJson(
        blankResult({ ...listed, runId, cost, result }, failureOf(blame("The item", error))),
      );
    }
    if (!outcome) return undefined;
    const { status, usage } = outcome;
    ledger.settle(key, status, usage.costUsd, toWire(outcome));
    this.#spend(sum(usage.costUsd, -(cost ?? 0)));
    // The ledger has the result, and a store in memory would grow with every item.
    if (status === "completed" && store.location === "memory") await store.delete(runId!);
    return status === "cancelled" && signal.aborted ? undefined : outcome;
  }

  #spend(usd: number | null): void {
    this.#progress.costUsd = sum(this.#progress.costUsd, usd);
  }

  #count(result: BatchResult): void {
    const { status } = result;
    this.#progress[status === "completed" || status === "waiting" ? status : "failed"]++;
    this.#settings.onProgress?.(this.progress, result);
  }
}

/** An unknown cost makes any sum unknown. */
function sum(a: number | null, b: number | null): number | null {
  return a === null || b === null ? null : a + b;
}
