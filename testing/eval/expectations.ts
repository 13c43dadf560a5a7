import type { ScoredRun, Scorer } from "../../core/contracts/plugin.ts";
import { parseExpression } from "../../core/team/expression.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { toWire } from "../../core/util/wire.ts";
import type { TrialRun } from "../trial.ts";
import type { Expectation } from "./schema.ts";

export const EXPECTATION_NAMES: readonly string[] = ["last", "output", "vars", "calls", "usage", "status"];

export function scoredRunOf({ result, entries }: TrialRun, steps: ReadonlyMap<string, string>): ScoredRun {
  const { content: last, output, variables: vars, usage, status } = result;
  // A tool that asks a question starts again under the same key.
  const calls = new Map<string, ScoredRun["calls"][number]>();
  for (const { type, data, key } of entries) {
    if (steps.has(key)) calls.set(key, { tool: steps.get(key)!, args: {} });
    if (type === "tool.started") calls.set(key, { tool: data.tool, args: data.arguments });
    if (type !== "handoff.started") continue;
    const { to, transfer, query } = data;
    calls.set(
      key,
      transfer ? { tool: TRANSFER_PREFIX + to, args: {} } : { tool: HANDOFF_PREFIX + to, args: { query } },
    );
  }
  return { last, output, vars, calls: [...calls.values()], usage, status };
}

/** Whether an expectation says how the run should end. Where none does, it must complete. */
export function readsStatus(expectation: Expectation): boolean {
  const withoutTexts = typeof expectation === "string"
    ? expectation.replace(/(["'])(?:\\.|(?!\1).)*\1/g, "")
    : "";
  return /(?<![.\w])status\b/.test(withoutTexts);
}

/** What to report where CEL does not hold. It throws where it cannot be evaluated. */
export function failureOfCel(source: string, run: ScoredRun): string | undefined {
  const holds = parseExpression(source, EXPECTATION_NAMES)({ ...run, usage: toWire(run.usage) });
  if (typeof holds !== "boolean") {
    throw new Error(`It gives ${JSON.stringify(holds)}, and not true or false.`);
  }
  return holds ? undefined : `Not true: ${source}`;
}

export async function failureOfScorer(
  name: string,
  scorer: Scorer,
  settings: JsonObject,
  run: ScoredRun,
): Promise<string | undefined> {
  const score = await scorer(run, settings);
  const { passed, reason = "" } = typeof score === "boolean" ? { passed: score } : Object(score);
  if (typeof passed !== "boolean") throw new Error("It must return true, false or { passed, reason }.");
  return passed ? undefined : `The scorer "${name}" says no. ${reason}`.trim();
}
