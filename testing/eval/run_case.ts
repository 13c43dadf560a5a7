import type { ScoredRun } from "../../core/contracts/plugin.ts";
import { messageOf, OUTAGES } from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { Budget } from "../../core/engine/budget.ts";
import { inputOf } from "../../library/driver/create_run.ts";
import type { Runner } from "../../library/driver/runner.ts";
import { runInHarness, type TestRun } from "../harness.ts";
import { failureOfCel, failureOfScorer, readsStatus, scoredRunOf } from "./expectations.ts";
import { Fence } from "./fence.ts";
import type { Expectation } from "./schema.ts";
import type { Case, Suite } from "./suite.ts";
import type { CaseReport, CaseSample } from "./types.ts";

/** One run of a case. */
export interface Attempt extends Pick<CaseReport, "failures" | "errored" | "reusedCalls" | "liveCalls"> {
  readonly sample: CaseSample;
  /** What each thing that was paid for cost. */
  readonly costs: readonly (number | null)[];
}

export interface AttemptOptions {
  readonly suite: Suite;
  readonly reusesReplies: boolean;
  readonly budget?: Budget;
  readonly signal: AbortSignal;
}

const NO_SAMPLE: CaseSample = { answer: "", output: null, calls: [], modelCalls: 0, costUsd: 0 };
/** A run that ends so says nothing about the team. */
const UNDECIDED: readonly string[] = [
  ...OUTAGES,
  "provider_auth",
  "provider_quota",
  "tool_unavailable",
  "budget_exceeded",
];

export async function runCase(
  { team, model }: Runner,
  evalCase: Case,
  options: AttemptOptions,
): Promise<Attempt> {
  const { suite, budget, signal } = options;
  const fence = new Fence(team, evalCase, options.reusesReplies);
  let run: TestRun;
  try {
    const stopped = AbortSignal.any([signal, fence.stopped]);
    run = await runInHarness(team, evalCase.start, { harness: fence, model, budget, signal: stopped });
  } catch (error) {
    const failures = [team.secrets.redact(messageOf(error))];
    return { failures, errored: true, reusedCalls: 0, liveCalls: 0, sample: NO_SAMPLE, costs: [] };
  }

  const scored = scoredRunOf(run, fence.steps);
  const { last: answer, output, usage: { modelCalls, costUsd }, status } = scored;
  const costs = [run, ...run.children].flatMap(({ entries }) => entries).flatMap(({ type, data, key }) =>
    (type === "model.completed" && !fence.reused.has(key)) || type === "effect.spent" ? [data.costUsd] : []
  );
  const failures = [...fence.lacks];
  const { error } = run.result;
  let errored = failures.length > 0 || UNDECIDED.includes(error?.code ?? "");
  if (!failures.length && error && (errored || !evalCase.expect.some(readsStatus))) {
    failures.push(`The run ${status === "failed" ? status : `was ${status}`}. ${error.message}`);
  }

  async function failureOf(expectation: Expectation, run: ScoredRun): Promise<string | undefined> {
    if (typeof expectation === "string") {
      return failureOfCel(expectation, run, inputOf(evalCase.start).variables ?? {});
    }
    if ("scorer" in expectation) {
      const { scorer, with: settings = {} } = expectation;
      return await failureOfScorer(scorer, suite.scorers[scorer], settings, run);
    }
    const request = textOf(inputOf(evalCase.start).message);
    const { passed, reason, costUsd } = await suite.judge!.decide(expectation.judge, request, run, signal);
    costs.push(costUsd);
    if (passed === undefined) throw new Error(reason);
    return passed ? undefined : `The judge says no to "${expectation.judge}": ${reason}`;
  }

  for (const expectation of failures.length ? [] : evalCase.expect) {
    const failure = await failureOf(expectation, scored).catch((error) => {
      errored = true;
      const what = typeof expectation === "string" ? expectation : JSON.stringify(expectation);
      return `Cannot decide ${what}: ${messageOf(error)}`;
    });
    if (failure) failures.push(team.secrets.redact(failure));
  }
  const sample = { answer, output, calls: scored.calls.map(({ tool }) => tool), modelCalls, costUsd };
  const reusedCalls = fence.reused.size;
  return { failures, errored, reusedCalls, liveCalls: Math.max(0, modelCalls - reusedCalls), sample, costs };
}
