import type { UsageTotal } from "../../../../mod.ts";
import { describeCost, grouped } from "../format.ts";

/** Something to chart. */
export interface Measure {
  readonly title: string;
  /** Of a cost, the part that is known. */
  of(row: UsageTotal): number;
  /** The sum of some rows, in words. */
  describe(rows: readonly UsageTotal[]): string;
}

const costOf = ({ costUsd, knownCostUsd = 0 }: UsageTotal): number => costUsd ?? knownCostUsd;

function sum(rows: readonly UsageTotal[], of: Measure["of"]): number {
  return rows.reduce((total, row) => total + of(row), 0);
}

function counting(title: string, of: Measure["of"]): Measure {
  return { title, of, describe: (rows) => grouped(sum(rows, of)) };
}

/** The columns of `troupe usage`, in its order. */
export const MEASURES: Readonly<Record<string, Measure>> = {
  calls: counting("Model calls", (row) => row.modelCalls),
  input: counting("Tokens in", (row) => row.inputTokens),
  output: counting("Tokens out", (row) => row.outputTokens),
  cost: {
    title: "Cost",
    of: costOf,
    describe(rows): string {
      // The store counts in billionths, and a sum must round as its own would.
      const knownCostUsd = sum(rows, (row) => Math.round(costOf(row) * 1e9)) / 1e9;
      return describeCost({
        costUsd: rows.some(({ costUsd }) => costUsd === null) ? null : knownCostUsd,
        knownCostUsd,
      });
    },
  },
};
