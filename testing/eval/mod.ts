import { ConfigurationError } from "../../core/data/errors.ts";
import { Budget } from "../../core/engine/budget.ts";
import { inLanes } from "../../core/util/lanes.ts";
import type { Troupe } from "../../library/api/troupe.ts";
import { cancellation } from "../../library/driver/handle.ts";
import { runnerOf } from "../../library/setup/assemble.ts";
import { caseReportOf, readBaseline, reportOf } from "./report.ts";
import { type Attempt, runCase } from "./run_case.ts";
import { loadSuite } from "./suite.ts";
import type { EvalOptions, EvalProgress, EvalReport } from "./types.ts";

const MOST_REPEATS = 1000;

export async function runEval(
  troupe: Troupe,
  given: string | Readonly<Record<string, unknown>>,
  options: EvalOptions,
): Promise<EvalReport> {
  const { repeat = 1, concurrency = 8, budgetUsd, onProgress } = options;
  checkOptions(repeat, concurrency, budgetUsd);
  const runner = runnerOf(troupe);
  const budget = budgetUsd === undefined ? undefined : new Budget({ costUsd: budgetUsd });
  const suite = await loadSuite(runner, given, budget);
  const { cases } = suite;
  const baseline = options.baseline === undefined ? undefined : await readBaseline(options.baseline, cases);
  const gone = [...baseline?.keys() ?? []].filter((id) => !cases.some((each) => each.id === id));
  if (gone.length) {
    runner.team.warn(`The baseline has cases that the eval no longer has: ${gone.join(", ")}.`);
  }

  const signal = AbortSignal.any([runner.closing, ...options.signal ? [options.signal] : []]);
  const attempts = cases.map((): Attempt[] => []);
  const turns = [...cases.keys()].flatMap((index) => Array<number>(repeat).fill(index));
  let progress: EvalProgress = { total: turns.length, passed: 0, failed: 0, spentUsd: 0 };
  onProgress?.(progress);
  await inLanes(turns.values(), Math.min(concurrency, turns.length), signal, async (index) => {
    const attempt = await runCase(runner, cases[index], {
      suite,
      budget,
      signal,
      reusesReplies: repeat === 1,
    });
    attempts[index].push(attempt);
    progress = progressAfter(progress, attempt);
    onProgress?.(progress);
  });
  if (signal.aborted) throw cancellation().error;
  const reports = cases.map((each, index) => caseReportOf(each, attempts[index], baseline));
  return reportOf(reports, { repeat, spentUsd: progress.spentUsd }, baseline !== undefined);
}

function checkOptions(repeat: number, concurrency: number, budgetUsd: number | undefined): void {
  const refuse = (message: string): never => {
    throw new ConfigurationError(`An eval's ${message}.`);
  };
  if (!Number.isInteger(repeat) || repeat < 1 || repeat > MOST_REPEATS) {
    refuse(`repeat must be a whole number from 1 to ${MOST_REPEATS}, not ${repeat}`);
  }
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    refuse(`concurrency must be a whole number from 1 up, not ${concurrency}`);
  }
  if (budgetUsd !== undefined && !(budgetUsd > 0)) {
    refuse(`budget must be a number of dollars above 0, not ${budgetUsd}`);
  }
}

function progressAfter(progress: EvalProgress, { failures, costs }: Attempt): EvalProgress {
  const outcome = failures.length ? "failed" : "passed";
  const all = [progress.spentUsd, ...costs];
  const spentUsd = all.includes(null) ? null : Number(all.reduce((sum, cost) => sum! + cost!)!.toFixed(9));
  return { ...progress, [outcome]: progress[outcome] + 1, spentUsd };
}
