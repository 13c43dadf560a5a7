// How every store adds usage up.

import type { UsageQuery, UsageRow, UsageTotal } from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import { ACCOUNT_SCALE, comparableTime } from "./rules.ts";

/** Whole numbers, so that they add and subtract exactly. The cost is in billionths of a dollar. */
export interface Sums {
  calls: number;
  /** How many of the rows had no price. */
  unpriced: number;
  input_tokens: number;
  output_tokens: number;
  cost: number;
}

const NOTHING: Sums = { calls: 0, unpriced: 0, input_tokens: 0, output_tokens: 0, cost: 0 };

export function sumsOf({ modelCalls, inputTokens, outputTokens, costUsd }: UsageRow): Sums {
  const priced = Number.isFinite(costUsd);
  return {
    calls: modelCalls || 0,
    unpriced: priced ? 0 : 1,
    input_tokens: inputTokens || 0,
    output_tokens: outputTokens || 0,
    cost: priced ? Math.round(costUsd! * ACCOUNT_SCALE.costUsd) : 0,
  };
}

export function plus(sums: Sums, more: Sums, sign = 1): Sums {
  return {
    calls: sums.calls + sign * more.calls,
    unpriced: sums.unpriced + sign * more.unpriced,
    input_tokens: sums.input_tokens + sign * more.input_tokens,
    output_tokens: sums.output_tokens + sign * more.output_tokens,
    cost: sums.cost + sign * more.cost,
  };
}

export function addTo<Key>(totals: Map<Key, Sums>, key: Key, more: Sums, sign = 1): void {
  totals.set(key, plus(totals.get(key) ?? NOTHING, more, sign));
}

/** The label that a query groups by, if it groups by one. */
export function groupingLabel({ by }: UsageQuery): string | undefined {
  if (/^labels\../s.test(by)) return by.slice("labels.".length);
  if (["user", "name", "model", "day"].includes(by)) return undefined;
  throw new StoreError(`Usage cannot be grouped by "${by}". Use user, name, model, day or labels.KEY.`);
}

export function labelOf(labels: Readonly<Record<string, string>>, key: string): string | null {
  return Object.hasOwn(labels, key) ? labels[key] : null;
}

export function firstDay({ since }: UsageQuery): string {
  return since === undefined ? "" : comparableTime(since).slice(0, "2030-01-31".length);
}

export function totalsOf(totals: Map<string | null, Sums>): UsageTotal[] {
  const keys = [...totals.keys()].filter((key) => key !== null).sort();
  return [...keys, null].flatMap((key) => {
    const sums = totals.get(key);
    if (!sums || !Object.values(sums).some(Boolean)) return [];
    const { calls: modelCalls, input_tokens: inputTokens, output_tokens: outputTokens } = sums;
    const costUsd = sums.unpriced ? null : sums.cost / ACCOUNT_SCALE.costUsd;
    return [{ key, modelCalls, inputTokens, outputTokens, costUsd }];
  });
}
