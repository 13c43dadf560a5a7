// A call is counted in several rollups, and a query reads the coarsest that can answer it. So a report by tenant
// reads a row for each tenant and day, however many users there are and whatever other labels their runs have.

import type { UsageQuery, UsageRow } from "../../../core/contracts/store.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { tenantLabel } from "../rules.ts";
import { addTo, daysOf, groupingLabel, plus, Report, type Spender, type Sums, sumsOf } from "../usage.ts";
import { fromColumn, keyOf, parse, toColumn } from "./columns.ts";
import { all, join, type Script, sql, type Statement, type Value } from "./script.ts";

/** Model calls, and what the runs that made them have in common. */
export interface Spent extends Spender {
  readonly calls: readonly UsageRow[];
}

/** The rollup that keeps users and all their labels apart. The subject of its rows is the user. */
export const FULL = "full";
/** The rollup that keeps apart the users of each tenant, which is the subject of its rows. */
export const USERS = `users ${keyOf(null, "tenant")}`;
const COLUMNS: Readonly<Record<string, string>> = {
  user: "user_id",
  name: "name",
  model: "model",
  day: "day",
};

/** A rollup that keeps at most one label apart. The subject of its rows is that label's value. */
function rollupOf(label: string | undefined): string {
  return `all ${label === undefined ? "" : keyOf(null, label)}`;
}

export function* addUsage(spent: readonly Spent[]): Script<void> {
  const totals = new Map<string, Sums>();
  for (const each of spent) {
    for (const calls of Map.groupBy(each.calls, ({ day, model }) => `${day} ${model}`).values()) {
      const sums = calls.map(sumsOf).reduce((total, more) => plus(total, more));
      for (const row of rowsFor(each, calls[0])) addTo(totals, JSON.stringify(row), sums);
    }
  }
  yield* addAll(totals);
}

/** A row of the rollup `FULL`. */
export interface FullRow extends Sums {
  readonly id: string;
  readonly day: string;
  readonly user_id: string | null;
  readonly name: string;
  readonly model: string;
  readonly labels: string;
}

/** In every rollup, moves what these rows count to no user, and to no label but the tenant. */
export function* disown(rows: readonly FullRow[]): Script<void> {
  const totals = new Map<string, Sums>();
  for (const row of rows) {
    const labels = parse<Spender["labels"]>(row.labels, "usage");
    const [name, call] = [fromColumn(row.name), { model: fromColumn(row.model), day: fromColumn(row.day) }];
    const before = rowsFor({ userId: row.user_id && fromColumn(row.user_id), name, labels }, call);
    const after = rowsFor({ userId: null, name, labels: tenantLabel(labels) }, call);
    for (const each of before) addTo(totals, JSON.stringify(each), row, -1);
    for (const each of after) addTo(totals, JSON.stringify(each), row);
  }
  yield* addAll(totals);
  for (const row of totals.keys()) {
    yield sql`
      DELETE FROM troupe.usage WHERE id = ${keyOf(null, row)}
        AND calls = 0 AND unpriced = 0 AND input_tokens = 0 AND output_tokens = 0 AND cost = 0`;
  }
}

/** Takes sums by the JSON of their row's columns. */
function* addAll(totals: ReadonlyMap<string, Sums>): Script<void> {
  for (const [row, sums] of totals) yield addition([keyOf(null, row), ...JSON.parse(row)], sums);
}

/** Adds to a row, given its columns before the sums. */
export function addition(columns: readonly Value[], sums: Sums): Statement {
  return {
    text:
      `INSERT INTO troupe.usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET
      calls = usage.calls + excluded.calls, unpriced = usage.unpriced + excluded.unpriced,
      input_tokens = usage.input_tokens + excluded.input_tokens,
      output_tokens = usage.output_tokens + excluded.output_tokens, cost = usage.cost + excluded.cost`,
    values: [...columns, sums.calls, sums.unpriced, sums.input_tokens, sums.output_tokens, sums.cost],
  };
}

function rowsFor(
  { userId, name, labels }: Spender,
  { model, day }: Pick<UsageRow, "model" | "day">,
): Value[][] {
  const user = userId && toColumn(userId);
  const row = (rollup: string, subject: string, user: string | null, pairs: string[][]): Value[] => {
    const kept = JSON.stringify(Object.fromEntries(pairs));
    return [rollup, subject, toColumn(day), user, toColumn(name), toColumn(model), kept];
  };
  const [pairs, tenant] = [Object.entries(labels).sort(), tenantOf({ labels })];
  return [
    row(FULL, keyOf(userId, ""), user, pairs),
    ...tenant === null ? [] : [row(USERS, keyOf("tenant", tenant), user, [["tenant", tenant]])],
    row(rollupOf(undefined), "", null, []),
    ...pairs.map(([key, value]) => row(rollupOf(key), keyOf(key, value), null, [[key, value]])),
  ];
}

/** Answers a query from the rollups, which lack what is still in the log. */
export function* rolledUp(query: UsageQuery): Script<Report> {
  const grouping = groupingLabel(query);
  const { first, end } = daysOf(query);
  const column = COLUMNS[query.by] ?? "rollup_key";
  const { rows: wanted, everything } = sourceOf(query, grouping);
  const rows = yield* all<Sums & { rollup_key: string; labels: string; grouped: string | null }>(join([
    `SELECT rollup_key, labels, ${column} AS grouped, sum(calls) AS calls, sum(unpriced) AS unpriced,
      sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost) AS cost FROM troupe.usage`,
    sql`WHERE day >= ${first} AND day < ${end} AND`,
    wanted,
    `GROUP BY rollup_key, labels, ${column}`,
  ]));
  const report = new Report(query);
  for (const row of rows) {
    report.addGroup(row.grouped && fromColumn(row.grouped), parse(row.labels, "usage"), row);
    // The runs that lack the label are all of them, less those that have it.
    if (everything && row.rollup_key !== everything) report.addGroup(null, {}, row, -1);
  }
  return report;
}

/** Which rows answer a query, and the rollup among them, if any, that counts every run once more. */
function sourceOf(query: UsageQuery, grouping: string | undefined): { rows: Statement; everything?: string } {
  const { by, userId, tenant } = query;
  if (userId !== undefined) return { rows: sql`rollup_key = ${FULL} AND subject = ${keyOf(userId, "")}` };
  const filters = Object.entries({ ...query.labels, ...tenant && { tenant } });
  const keys = [...new Set([...filters.map(([key]) => key), ...grouping === undefined ? [] : [grouping]])];
  const isFine = keys.length > 1 || tenant === null || (by === "user" && keys[0] !== "tenant");
  if (isFine) return { rows: sql`rollup_key = ${FULL}` };
  const rollup = by === "user" ? USERS : rollupOf(keys[0]);
  if (filters[0]) return { rows: sql`rollup_key = ${rollup} AND subject = ${keyOf(...filters[0])}` };
  if (grouping === undefined) return { rows: sql`rollup_key = ${rollup} AND subject = ''` };
  const everything = rollupOf(undefined);
  return { rows: sql`rollup_key IN (${rollup}, ${everything})`, everything };
}
