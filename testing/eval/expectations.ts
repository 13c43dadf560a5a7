import type { ScoredRun, Scorer } from "../../core/contracts/plugin.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import { addUsage } from "../../core/journal/usage.ts";
import { parseExpression } from "../../core/team/expression.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { toWire } from "../../core/util/wire.ts";
import type { TestRun } from "../harness.ts";
import type { Expectation } from "./schema.ts";

export const EXPECTATION_NAMES: readonly string[] = ["last", "output", "vars", "calls", "usage", "status"];

export function scoredRunOf(run: TestRun, steps: ReadonlyMap<string, string>): ScoredRun {
  const { content: last, output, variables: vars, status } = run.result;
  const usage = run.children.flatMap(({ run }) => run.result?.usage ?? []).reduce(
    (total, usage) => addUsage(total, { model: "", usage, costUsd: usage.costUsd }, usage.modelCalls),
    run.result.usage,
  );
  const calls = [run, ...run.children].flatMap(({ entries }) => callsIn(entries, steps));
  return { last, output, vars, calls, usage, status };
}

function callsIn(entries: readonly Recorded[], steps: ReadonlyMap<string, string>): ScoredRun["calls"] {
  // A tool that asks a question starts again under the same key.
  const calls = new Map<string, ScoredRun["calls"][number]>();
  for (const { type, data, key } of entries) {
    if (steps.has(key)) calls.set(key, { tool: steps.get(key)!, args: {} });
    if (type === "action.started" && data.kind === "tool") {
      calls.set(key, { tool: data.name, args: data.arguments! });
    }
    if (type !== "handoff.started") continue;
    const { to, transfer, query } = data;
    calls.set(
      key,
      transfer ? { tool: TRANSFER_PREFIX + to, args: {} } : { tool: HANDOFF_PREFIX + to, args: { query } },
    );
  }
  return [...calls.values()];
}

/** Whether an expectation says how the run should end. Where none does, it must complete. */
export function readsStatus(expectation: Expectation): boolean {
  const withoutTexts = typeof expectation === "string"
    ? expectation.replace(/(["'])(?:\\.|(?!\1).)*\1/g, "")
    : "";
  return /(?<![.\w])status\b/.test(withoutTexts);
}

/** What to report where CEL does not hold. It throws where it cannot be evaluated. `given` are the case's variables. */
export function failureOfCel(source: string, run: ScoredRun, given: JsonObject): string | undefined {
  const holds = parseExpression(source, EXPECTATION_NAMES)({ ...run, usage: toWire(run.usage) });
  if (typeof holds !== "boolean") {
    throw new Error(`It gives ${JSON.stringify(holds)}, and not true or false.`);
  }
  if (!holds) return `Not true: ${source}`;
  const empty = emptyVariableIn(source, given, run.vars);
  if (empty) throw new Error(`"${empty}" is empty in this case. Fill it in, or compare it with "" first.`);
}

/** Every answer contains an empty cell. An expectation that has "" or size() in it allows for one. */
function emptyVariableIn(source: string, ...all: JsonObject[]): string | undefined {
  if (/""|''|\bsize\(/.test(source)) return undefined;
  const names = Array.from(
    source.matchAll(/\bvars(?:\.(\w+)|\[(["'])(.+?)\2\])/g),
    (match) => match[1] ?? match[3],
  );
  const isBlank = (value: unknown): boolean => typeof value === "string" && !value.trim();
  return names.find((name) => all.every((variables) => isBlank(variables[name])));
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
