/**
 * Helps to test a team: a scripted model, replays of recorded runs, evals, and an exploration of every path.
 * It also has the tests that a store must pass.
 *
 * @module
 */

import { readFile } from "node:fs/promises";
import {
  decodeText,
  type DriveOptions,
  type KeysOf,
  requireKnownKeys,
  type RunResult,
  type Step,
  type Troupe,
} from "../mod.ts";
import type { EvalOptions, EvalReport } from "./eval/types.ts";
import type { Exploration, ExploreOptions } from "./explore/types.ts";

export type * from "./eval/types.ts";
export type * from "./explore/types.ts";
export { type Script, type Scripted, scripted, type ScriptedReply, type ScriptedTurn } from "./scripted.ts";
export { type StoreCase, storeContract } from "./store_contract.ts";

const EVAL_KEYS: KeysOf<EvalOptions> = {
  baseline: true,
  repeat: true,
  budgetUsd: true,
  concurrency: true,
  signal: true,
  onProgress: true,
};

const EXPLORE_KEYS: KeysOf<ExploreOptions> = {
  invariant: true,
  message: true,
  variables: true,
  user: true,
  labels: true,
  calls: true,
  answers: true,
  tools: true,
  signals: true,
  allow: true,
  maxCalls: true,
  maxFaults: true,
  maxPaths: true,
};

/**
 * Replays the run that was exported to `file`, and resolves to its result. It rejects with a
 * `ReplayDivergenceError` where a prompt, a tool's schema or the route is no longer as recorded.
 */
export async function assertReplays(
  troupe: Troupe,
  file: string | URL,
  options?: Pick<DriveOptions, "tools">,
): Promise<RunResult> {
  return await troupe.replay(await decodeText(await readFile(file)), options).result;
}

/**
 * Runs the cases of an eval, given as a file's path or as its data, with no side effects. A wrong eval rejects with
 * all its mistakes, before any model is asked.
 *
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { createTroupe } from "@troupe/agents";
 * import { evaluate } from "@troupe/agents/testing";
 *
 * await using troupe = await createTroupe({ config: "agents.yaml" });
 * const report = await evaluate(troupe, "evals.yaml");
 * assert.ok(report.ok, report.cases.flatMap(({ failures }) => failures).join("\n"));
 * ```
 */
export async function evaluate(
  troupe: Troupe,
  evals: string | Readonly<Record<string, unknown>>,
  options: EvalOptions = {},
): Promise<EvalReport> {
  requireKnownKeys(options, EVAL_KEYS, "evaluate");
  return await (await import("./eval/mod.ts")).runEval(troupe, evals, options);
}

/**
 * Tests an invariant on every path that a run can take: each call and answer of its models, each denial, failure and
 * timeout, and a crash at every point. No model is asked, and no tool or step runs.
 *
 * It tries each answer and call of a model; each result of a tool, a failure and a timeout; a yes and a no;
 * each signal and timer; and a crash before each write and each side effect. It refuses an agent behind an
 * adapter.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { createTroupe } from "@troupe/agents";
 * import { explore } from "@troupe/agents/testing";
 *
 * await using troupe = await createTroupe({ config: "agents.yaml" });
 * const { failure } = await explore(troupe, "clerk", {
 *   calls: [["refund", { order: "7" }], ["ship", { order: "7" }]],
 *   invariant: ({ done }) => !(done.includes("ship") && done.includes("refund")),
 * });
 * assert.equal(failure?.trace, undefined);
 * ```
 */
export async function explore(troupe: Troupe, step: Step, options: ExploreOptions): Promise<Exploration> {
  requireKnownKeys(options, EXPLORE_KEYS, "explore");
  return await (await import("./explore/mod.ts")).explorePaths(troupe, step, options);
}
