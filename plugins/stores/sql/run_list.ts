import type { RunQuery, RunRecord } from "../../../core/contracts/store.ts";
import { comparableTime, DEFAULT_PAGE, sessionIn } from "../rules.ts";
import { keyOf, ownKey, toColumn, toLimit } from "./columns.ts";
import { RECORD, recordOf, type RunRow } from "./runs.ts";
import { all, join, type Script, sql, type Statement } from "./script.ts";
import { isTenant } from "./sessions.ts";
import { INDEXED_LENGTH, NAME_PREFIX, USER_PREFIX } from "./tables.ts";

/** Walks the runs of the session, those that need a person, the user's, or else the first label's, as those narrow a list most. */
export function* list(query: RunQuery): Script<RunRecord[]> {
  const { idPrefix, needsPerson, status, name, tenant, due, after, limit = DEFAULT_PAGE } = query;
  const session = sessionIn(query);
  const userId = session ? undefined : query.userId;
  const labels = Object.entries(query.labels ?? {}).map(([key, value]) => keyOf(key, value));
  // No more runs are at work than the workers have room for, however many a user or a tenant has.
  const isAtWork = status === "running" && !session && !needsPerson;
  const isFew = session !== undefined || Boolean(needsPerson) || isAtWork || userId !== undefined;
  const leading = isFew ? undefined : labels.shift();
  const narrowed = isFew || leading !== undefined;
  // Most runs are completed, so any other status narrows a list more than a name does.
  const byName = !narrowed && name !== undefined && !due && (status ?? "completed") === "completed";
  const order = leading ? "run" : due ? "no + 0" : "no";

  const filters: (Statement | string)[] = [leading ? sql`label = ${leading} AND run = no` : "TRUE"];
  for (const label of labels) {
    filters.push(sql`EXISTS (SELECT 1 FROM troupe.run_labels WHERE run = no AND label = ${label})`);
  }
  if (session) filters.push(sql`session = ${ownKey(session, session.id)}`);
  if (needsPerson) filters.push("needs_person = 1");
  if (idPrefix) filters.push(sql`substr(id, 1, length(${toColumn(idPrefix)})) = ${toColumn(idPrefix)}`);
  const user = indexedIf(!needsPerson && !isAtWork, USER_PREFIX);
  if (userId === null) filters.push(`${user} = '"'`);
  else if (userId !== undefined) filters.push(...equals("user_id", user, userId));
  if (tenant !== undefined) filters.push(isTenant(tenant));
  if (name !== undefined) filters.push(...equals("name", indexedIf(byName, NAME_PREFIX), name));
  if (status !== undefined) {
    filters.push(join([indexedIf(isAtWork || !narrowed && !byName, "status"), sql`= ${status}`]));
  }
  if (after !== undefined) {
    filters.push(
      join([order, due ? ">" : "<", sql`(SELECT no FROM troupe.runs WHERE id = ${toColumn(after)})`]),
    );
  }
  if (due) {
    filters.push(`status IN ('pending', 'running')
      AND (owner IS NULL OR background = 1 AND expires_at <= troupe.clock())`);
  }
  filters.push(...within(query, narrowed));

  const rows = yield* all<RunRow>(join([
    `SELECT ${RECORD} FROM ${leading ? "troupe.run_labels CROSS JOIN" : ""} troupe.runs WHERE`,
    join(filters, " AND "),
    `ORDER BY ${order} ${due ? "ASC" : "DESC"}`,
    sql`LIMIT ${toLimit(limit)}`,
  ]));
  return rows.map(recordOf);
}

/** An expression keeps the planner off a column's index. */
function indexedIf(wanted: boolean, column: string): string {
  return wanted ? column : `${column} || ''`;
}

function equals(column: string, prefix: string, text: string): Statement[] {
  const characters = [...toColumn(text)];
  const starts = join([prefix, sql`= ${characters.slice(0, INDEXED_LENGTH).join("")}`]);
  return characters.length < INDEXED_LENGTH ? [starts] : [starts, join([column, sql`= ${toColumn(text)}`])];
}

/** Runs are numbered nearly in the order of their times, so the index of times tells which numbers to walk. */
function within({ since, until }: RunQuery, narrowed: boolean): Statement[] {
  const bounds = [
    ...since === undefined ? [] : [sql`>= ${comparableTime(since)}`],
    ...until === undefined ? [] : [sql`< ${comparableTime(until)}`],
  ];
  const filters = bounds.map((bound) => join([indexedIf(false, "created_at"), bound]));
  if (narrowed || !bounds.length) return filters;
  const range = join(bounds.map((bound) => join(["created_at", bound])), " AND ");
  if (since !== undefined) {
    filters.push(join(["no >= (SELECT min(no + 0) FROM troupe.runs WHERE", range, ")"]));
  }
  if (until !== undefined) {
    filters.push(join(["no <= (SELECT max(no + 0) FROM troupe.runs WHERE", range, ")"]));
  }
  return filters;
}
