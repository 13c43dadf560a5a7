// Formats 1 and 2 kept sessions, memories and budgets by user alone. Each now takes the tenant of the runs that
// made it. Where those are pruned, the usage that they left tells for which tenants the user worked on each day.

import { fromColumn, keyOf, toColumn } from "../sql/columns.ts";
import { all, type Script, sql } from "../sql/script.ts";

/** Gets what any of several tenants may have made. None of them sees it, and trusted code can still read it. */
export const UNKNOWN_TENANT = "(unknown)";

/** A clue is a day, or a memory's id. An empty tenant stands for none. */
export const CLUES = `
  CREATE TABLE IF NOT EXISTS troupe.former_clues (
    user_key text NOT NULL,
    clue text NOT NULL,
    tenant text NOT NULL,
    PRIMARY KEY (user_key, clue, tenant)
  )`;

export interface Clue {
  readonly clue: string;
  readonly tenant: string | null;
}

export function dayOf(time: string): string {
  return String(time).slice(0, "2030-01-31".length);
}

export function* addClue(userId: string | null, clue: string, tenant: string | null): Script<void> {
  yield sql`
    INSERT INTO troupe.former_clues VALUES (${keyOf(userId)}, ${toColumn(clue)}, ${toColumn(tenant ?? "")})
    ON CONFLICT DO NOTHING`;
}

export function* cluesOf(userId: string | null): Script<Clue[]> {
  const rows = yield* all<{ clue: string; tenant: string }>(sql`
    SELECT clue, tenant FROM troupe.former_clues WHERE user_key = ${keyOf(userId)}`);
  return rows.map(({ clue, tenant }) => ({ clue: fromColumn(clue), tenant: fromColumn(tenant) || null }));
}

export function tenantsBy(clues: readonly Clue[], wanted: readonly string[]): (string | null)[] {
  return clues.filter(({ clue }) => wanted.includes(clue)).map(({ tenant }) => tenant);
}

/** Whose is what a user made on some days. One user id was one person then, so one tenant outweighs none. */
export function tenantOn(clues: readonly Clue[], days: readonly string[]): string | null {
  const then = tenantsBy(clues, days);
  const named = new Set(then.length ? then : clues.map(({ tenant }) => tenant));
  named.delete(null);
  return named.size > 1 ? UNKNOWN_TENANT : [...named][0] ?? null;
}
