import { readFile } from "node:fs/promises";
import { z } from "zod";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import type { Json } from "../../core/util/json.ts";
import { decodeText } from "../../core/util/text.ts";
import { fromWire } from "../../core/util/wire.ts";
import type { Attempt } from "./run_case.ts";
import type { Case } from "./suite.ts";
import type { CaseReport, EvalReport } from "./types.ts";

/** How each case did before, by its id. */
export type Baseline = ReadonlyMap<string, NonNullable<CaseReport["before"]> & Pick<CaseReport, "digest">>;

const storedReport = z.object({
  format: z.literal("troupe.eval"),
  cases: z.array(z.object({
    id: z.string(),
    digest: z.string(),
    passRate: z.number().min(0).max(1),
    answer: z.string(),
    output: z.custom<Json>(),
    calls: z.array(z.string()),
    modelCalls: z.number(),
    costUsd: z.number().nullable(),
  })),
});

/** The standard score of a 95% interval. */
const Z = 1.96;

export async function readBaseline(path: string, cases: readonly Case[]): Promise<Baseline> {
  const refuse = (why: string): never => {
    throw new ConfigurationError(`Cannot compare with ${path}: ${why}. Write a baseline with --out.`);
  };
  const bytes = await readFile(path).catch((error) =>
    refuse(error.code === "ENOENT" ? "there is no such file" : messageOf(error))
  );
  let baseline: Baseline;
  try {
    const { cases } = storedReport.parse(fromWire(JSON.parse(await decodeText(bytes))));
    baseline = new Map(cases.map(({ id, ...before }) => [id, before]));
  } catch {
    return refuse("it is not the report of an eval");
  }
  return cases.some(({ id }) => baseline.has(id)) ? baseline : refuse("it has none of these cases");
}

export function caseReportOf(
  { id, digest }: Case,
  attempts: readonly Attempt[],
  baseline?: Baseline,
): CaseReport {
  const failing = attempts.filter(({ failures }) => failures.length);
  const passRate = 1 - failing.length / attempts.length;
  const { digest: then, ...before } = baseline?.get(id) ?? {};
  return {
    id,
    passed: !failing.length,
    failures: [...new Set(failing.flatMap(({ failures }) => failures))],
    errored: attempts.some(({ errored }) => errored),
    reusedCalls: attempts.reduce((count, { reusedCalls }) => count + reusedCalls, 0),
    liveCalls: attempts.reduce((count, { liveCalls }) => count + liveCalls, 0),
    passRate,
    interval: wilson(passRate, attempts.length),
    ...(failing[0] ?? attempts[0]).sample,
    digest,
    ...then === digest && { before: before as CaseReport["before"] },
  };
}

export function reportOf(
  cases: readonly CaseReport[],
  { repeat, spentUsd }: Pick<EvalReport, "repeat" | "spentUsd">,
  hasBaseline: boolean,
): EvalReport {
  const failed = cases.filter(({ passed }) => !passed).length;
  const regressions = hasBaseline ? cases.filter(isWorse).map(({ id }) => id) : [];
  const improvements = cases.filter(isBetter).map(({ id }) => id);
  const ok = hasBaseline ? !regressions.length && !cases.some(({ errored }) => errored) : !failed;
  return {
    format: "troupe.eval",
    ok,
    passed: cases.length - failed,
    failed,
    regressions,
    improvements,
    repeat,
    spentUsd,
    cases,
  };
}

/** A case that passed only now and then is worse once it has fallen further than chance explains, or to nothing. */
function isWorse({ passed, passRate, interval: [, high], before }: CaseReport): boolean {
  if (passed || !before) return !passed;
  return before.passRate === 1 || before.passRate > high || (before.passRate > 0 && passRate === 0);
}

function isBetter({ passed, interval: [low], before }: CaseReport): boolean {
  return before !== undefined && before.passRate < 1 && (passed || before.passRate < low);
}

function wilson(share: number, count: number): [number, number] {
  const weight = Z ** 2 / count;
  const middle = (share + weight / 2) / (1 + weight);
  const half = Z * Math.sqrt((share * (1 - share) + weight / 4) / count) / (1 + weight);
  const rounded = (bound: number): number => Math.abs(Number(bound.toFixed(4)));
  return [rounded(middle - half), rounded(middle + half)];
}
