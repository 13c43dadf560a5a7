// A call is counted in several rollups, and a query reads the coarsest that can answer it. So a report by tenant
// reads a row for each tenant and day, however many users there are and whatever other labels their runs have.

import type { UsageQuery, UsageRow, UsageTotal } from "../../../core/contracts/store.ts";
import { hasLabels } from "../rules.ts";
import { addTo, firstDay, groupingLabel, labelOf, plus, type Sums, sumsOf, totalsOf } from "../usage.ts";
import { fromColumn, keyOf, parse, toColumn } from "./columns.ts";
import { all, join, type Script, sql, type Statement, type Value } from "./script.ts";

type Labels = Readonly<Record<string, string>>;

/** Model calls, and what the runs that made them have in common. */
export interface Spent {
  readonly calls: readonly UsageRow[];
  readonly userId: string | null;
  readonly name: string;
  readonly labels: Labels;
}

/** The rollup that keeps users and all their labels apart. The subject of its rows is the user. */
const FULL = "full";
const COLUMNS: Readonly<Record<string, string>> = {
  user: "user_id",
  name: "name",
  model: "model",
  day: "day",
};

/** A rollup that keeps at most one label apart. The subject of its rows is that label's value. */
function rollupOf(byUser: boolean, label: string | undefined): string {
  return (byUser ? "users " : "all ") + (label === undefined ? "" : keyOf(null, label));
}

export function* addUsage(spent: readonly Spent[]): Script<void> {
  const totals = new Map<string, Sums>();
  for (const each of spent) {
    for (const calls of Map.groupBy(each.calls, ({ day, model }) => `${day} ${model}`).values()) {
      const sums = calls.map(sumsOf).reduce((total, more) => plus(total, more));
      for (const row of rowsFor(each, calls[0])) addTo(totals, JSON.stringify(row), sums);
    }
  }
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

function rowsFor({ userId, name, labels }: Spent, { model, day }: UsageRow): Value[][] {
  const user = userId && toColumn(userId);
  const row = (rollup: string, subject: string, user: string | null, pairs: string[][]): Value[] => {
    const kept = JSON.stringify(Object.fromEntries(pairs));
    return [rollup, subject, toColumn(day), user, toColumn(name), toColumn(model), kept];
  };
  const pairs = Object.entries(labels).sort();
  return [
    row(FULL, keyOf(userId, ""), user, pairs),
    ...[false, true].flatMap((byUser) => [
      row(rollupOf(byUser, undefined), "", byUser ? user : null, []),
      ...pairs.map(([key, value]) =>
        row(rollupOf(byUser, key), keyOf(key, value), byUser ? user : null, [[key, value]])
      ),
    ]),
  ];
}

export function* totals(query: UsageQuery): Script<UsageTotal[]> {
  const grouping = groupingLabel(query);
  const column = grouping === undefined ? COLUMNS[query.by] : "labels";
  const { rows: wanted, everything } = sourceOf(query, grouping);
  const rows = yield* all<Sums & { rollup_key: string; labels: string; grouped: string | null }>(join([
    `SELECT rollup_key, labels, ${column} AS grouped, sum(calls) AS calls, sum(unpriced) AS unpriced,
      sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost) AS cost FROM troupe.usage`,
    sql`WHERE day >= ${firstDay(query)} AND`,
    wanted,
    `GROUP BY rollup_key, labels, ${column}`,
  ]));
  const sums = new Map<string | null, Sums>();
  for (const row of rows) {
    const labels = parse<Labels>(row.labels, "usage");
    if (!hasLabels(labels, query.labels)) continue;
    const key = grouping === undefined ? row.grouped && fromColumn(row.grouped) : labelOf(labels, grouping);
    addTo(sums, key, row);
    // The runs that lack the label are all of them, less those that have it.
    if (everything && row.rollup_key !== everything) addTo(sums, null, row, -1);
  }
  return totalsOf(sums);
}

/** Which rows answer a query, and the rollup among them, if any, that counts every run once more. */
function sourceOf(
  { by, userId, labels = {} }: UsageQuery,
  grouping: string | undefined,
): { rows: Statement; everything?: string } {
  if (userId !== undefined) return { rows: sql`rollup_key = ${FULL} AND subject = ${keyOf(userId, "")}` };
  const keys = [...new Set([...Object.keys(labels), ...grouping === undefined ? [] : [grouping]])];
  if (keys.length > 1) return { rows: sql`rollup_key = ${FULL}` };
  const rollup = rollupOf(by === "user", keys[0]);
  const [filter] = Object.entries(labels);
  if (filter) return { rows: sql`rollup_key = ${rollup} AND subject = ${keyOf(...filter)}` };
  if (grouping === undefined) return { rows: sql`rollup_key = ${rollup} AND subject = ''` };
  const everything = rollupOf(false, undefined);
  return { rows: sql`rollup_key IN (${rollup}, ${everything})`, everything };
}
