import type { Json } from "../../core/util/json.ts";

/** How to run an eval. */
export interface EvalOptions {
  /** The path of an earlier report, to compare with. */
  readonly baseline?: string;
  /** How often each case runs. Above 1, no recorded reply is reused. Default: 1. */
  readonly repeat?: number;
  /** The most dollars that all cases and the judge may cost. */
  readonly budgetUsd?: number;
  /** Runs under way at once. Default: 8. */
  readonly concurrency?: number;
  /** Stops the eval, which then rejects. */
  readonly signal?: AbortSignal;
  /** Called once the file has been checked, and then as each run ends. */
  onProgress?(progress: EvalProgress): void;
}

/** How far an eval has come. It counts runs, of which a case has `repeat`. */
export interface EvalProgress {
  /** All runs. */
  readonly total: number;
  /** Those that have passed. */
  readonly passed: number;
  /** Those that have failed. */
  readonly failed: number;
  /** Dollars spent. Null where a price is unknown. */
  readonly spentUsd: number | null;
}

/** What a case's run did. With `repeat`, it is the first run that failed, or else the first. */
export interface CaseSample {
  /** The last answer. */
  readonly answer: string;
  /** The structured answer. */
  readonly output: Json;
  /** The names of the tools that were called, in order. */
  readonly calls: readonly string[];
  /** The model's replies, reused or live. */
  readonly modelCalls: number;
  /** What the run would cost with every reply live. Null where a price is unknown. */
  readonly costUsd: number | null;
}

/** How one case did. */
export interface CaseReport extends CaseSample {
  /** The case's id. */
  readonly id: string;
  /** Changes when the case is edited, so that a baseline of another case cannot vouch for it. */
  readonly digest: string;
  /** Whether every run of it passed. */
  readonly passed: boolean;
  /** What went wrong, each thing once. */
  readonly failures: readonly string[];
  /** Whether something could not be decided, as where the judge failed or a tool had no result. */
  readonly errored: boolean;
  /** The replies that came from its recording, over all runs. */
  readonly reusedCalls: number;
  /** The replies that were paid for, over all runs and without the judge's. */
  readonly liveCalls: number;
  /** The share of its runs that passed. */
  readonly passRate: number;
  /** The 95% Wilson interval around that share. */
  readonly interval: readonly [low: number, high: number];
  /** How the same case did in the baseline. */
  readonly before?: CaseSample & Pick<CaseReport, "passRate">;
}

/** How an eval went. */
export interface EvalReport {
  /** Marks a report. */
  readonly format: "troupe.eval";
  /** Whether every case passed. With a baseline, whether none got worse and none errored. */
  readonly ok: boolean;
  /** The cases that passed. */
  readonly passed: number;
  /** The cases that failed. */
  readonly failed: number;
  /** The ids of the cases that did worse than in the baseline, or that fail and are not in it. */
  readonly regressions: readonly string[];
  /** The ids of the cases that did better. */
  readonly improvements: readonly string[];
  /** How often each case ran. */
  readonly repeat: number;
  /** Dollars spent, with the judge's. Null where a price is unknown. */
  readonly spentUsd: number | null;
  /** In the order of the file. */
  readonly cases: readonly CaseReport[];
}
