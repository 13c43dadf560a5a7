import type { RunResult } from "../../core/data/result.ts";
import type { JsonInput } from "../../core/util/json.ts";
import type { SubmitOptions } from "./options.ts";

/** One run's input. */
export interface BatchItem {
  /** Names it in the output, and is unique in the batch. Default: its place, counted from 1, as text. */
  readonly id?: string | number;
  /** The message. It may be left out where there are files. */
  readonly message?: string;
  /** The variables to start with. */
  readonly variables?: JsonInput;
  /** The paths of images, PDFs and text files, from the input file's folder. */
  readonly files?: readonly string[];
}

/** The path of a JSON Lines or CSV file, or the items themselves. */
export type BatchInput = string | Iterable<BatchItem> | AsyncIterable<BatchItem>;

/** How far a batch has come, over all the times that it was run. */
export interface BatchProgress {
  /** The items in the input. */
  readonly total: number;
  /** Those that have completed, now or before. */
  readonly completed: number;
  /** The part of `completed` that was done before, and was not run again. */
  readonly kept: number;
  /** Those that failed, or that the budget did not cover. */
  readonly failed: number;
  /** Those that wait for a person's answer. */
  readonly waiting: number;
  /** Dollars, with those spent on items that failed, changed or were removed. Null where a price is unknown. */
  readonly costUsd: number | null;
}

/** How to run a batch. `limits`, `model`, `tools`, `user` and `labels` apply to each item's run. */
export interface BatchOptions extends Pick<SubmitOptions, "limits" | "model" | "tools" | "user" | "labels"> {
  /** The JSON Lines file for the results. It names the batch: the same `out` again does only what is left. */
  readonly out: string;
  /** Items under way at once. Default: 8, or 100 with `queue`. */
  readonly concurrency?: number;
  /** The most dollars that all items may cost, over all the times that the batch is run. */
  readonly budgetUsd?: number;
  /** Leaves the items to the store's workers, and collects their results. */
  readonly queue?: boolean;
  /** The priority of the items' runs among the workers' other runs. Default: -1. */
  readonly priority?: number;
  /** Stops the batch, which then writes what it has. */
  readonly signal?: AbortSignal;
  /** Called once the input has been checked, and then with each item that ends or waits. */
  readonly onProgress?: (progress: BatchProgress, item?: BatchResult) => void;
}

/** A line of the output. */
export interface BatchResult extends Omit<RunResult, "runId"> {
  /** The item's id. */
  readonly id: string | number;
  /** Its run. Null where none was started. */
  readonly runId: string | null;
}
