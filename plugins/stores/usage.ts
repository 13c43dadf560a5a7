// How every store adds usage up.

import type { NewRun, UsageQuery, UsageRow, UsageTotal } from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { ACCOUNT_SCALE, comparableTime, hasLabels } from "./rules.ts";

/** Whole numbers, so that they add and subtract exactly. The cost is in billionths of a dollar. */
export interface Sums {
  calls: number;
  /** How many of the rows had no price. */
  unpriced: number;
  input_tokens: number;
  output_tokens: number;
  cost: number;
}

/** What the runs that made some calls have in common. */
export type Spender = Required<Pick<NewRun, "userId" | "name" | "labels">>;

const NEVER = "9999-99-99";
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

/** The first day that a query counts, and the first after those. */
export function daysOf({ since, until }: UsageQuery): { first: string; end: string } {
  const dayOf = (time: string): string => comparableTime(time).slice(0, "2030-01-31".length);
  return { first: since === undefined ? "" : dayOf(since), end: until === undefined ? NEVER : dayOf(until) };
}

/** The answer to a query, as it is added up. */
export class Report {
  readonly #query: UsageQuery;
  readonly #label: string | undefined;
  readonly #days: ReturnType<typeof daysOf>;
  /** By key, and then by the tenant of a user. */
  readonly #totals = new Map<string | null, Map<string | null, Sums>>();

  constructor(query: UsageQuery) {
    this.#query = query;
    this.#label = groupingLabel(query);
    this.#days = daysOf(query);
  }

  /** Adds calls, if the query asks for them. */
  addCalls(
    { userId: user, name, labels }: Spender,
    { model, day }: Pick<UsageRow, "model" | "day">,
    sums: Sums,
  ): void {
    const { by, userId = user } = this.#query;
    const fields: Record<string, string | null> = { user, name, model, day };
    const { first, end } = this.#days;
    if (userId === user && day >= first && day < end) this.addGroup(fields[by], labels, sums);
  }

  /** Adds calls of the right user and days, if the query asks for their labels. `field` is what it groups by. */
  addGroup(field: string | null, labels: Spender["labels"], sums: Sums, sign = 1): void {
    const { by, tenant = tenantOf({ labels }), labels: wanted } = this.#query;
    if (tenant !== tenantOf({ labels }) || !hasLabels(labels, wanted)) return;
    const label = this.#label;
    const key = label === undefined ? field : Object.hasOwn(labels, label) ? labels[label] : null;
    const tenants = this.#totals.get(key) ?? new Map();
    addTo(tenants, by === "user" && key !== null ? tenant : null, sums, sign);
    this.#totals.set(key, tenants);
  }

  totals(): UsageTotal[] {
    return inOrder(this.#totals).flatMap(([key, tenants]) =>
      inOrder(tenants).filter(([, sums]) => Object.values(sums).some(Boolean)).map(([tenant, sums]) => ({
        key,
        ...tenant !== null && { tenant },
        modelCalls: sums.calls,
        inputTokens: sums.input_tokens,
        outputTokens: sums.output_tokens,
        costUsd: sums.unpriced ? null : sums.cost / ACCOUNT_SCALE.costUsd,
        ...sums.unpriced > 0 && sums.cost > 0 && { knownCostUsd: sums.cost / ACCOUNT_SCALE.costUsd },
      }))
    );
  }
}

function inOrder<Value>(map: Map<string | null, Value>): [string | null, Value][] {
  return [...map].sort(([a], [b]) => b === null || (a !== null && a < b) ? -1 : 1);
}
