import type { UsageTotal } from "../../../../mod.ts";
import { formatCost } from "../format.ts";
import type { Wire } from "../wire.ts";

export type UsageRow = Wire<UsageTotal>;

/** Something to chart. */
export interface Measure {
  readonly title: string;
  /** Null where a price is unknown. */
  of(row: UsageRow): number | null;
  format(amount: number | null): string;
}

const formatCount = (count: number | null): string => count!.toLocaleString();

export const MEASURES: Readonly<Record<string, Measure>> = {
  cost: { title: "Cost", of: (row) => row.cost_usd, format: formatCost },
  tokens: { title: "Tokens", of: (row) => row.input_tokens + row.output_tokens, format: formatCount },
  calls: { title: "Calls", of: (row) => row.model_calls, format: formatCount },
};

export function totalOf(rows: readonly UsageRow[], measure: Measure): number | null {
  return rows.map(measure.of).reduce(
    (sum, amount) => sum === null || amount === null ? null : sum + amount,
    0,
  );
}

/** The last days in UTC, oldest first, as `2030-01-31`. */
export function lastDays(count: number): string[] {
  return Array.from(
    { length: count },
    (_, index) => new Date(Date.now() - (count - 1 - index) * 86_400_000).toISOString().slice(0, 10),
  );
}
