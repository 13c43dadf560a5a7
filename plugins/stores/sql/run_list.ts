import type { RunQuery, RunRecord } from "../../../core/contracts/store.ts";
import { comparableTime, DEFAULT_PAGE, sessionIn } from "../rules.ts";
import { keyOf, ownKey, toColumn, toLimit } from "./columns.ts";
import { RECORD, recordOf, type RunRow } from "./runs.ts";
import { all, join, type Script, sql, type Statement } from "./script.ts";
import { isTenant } from "./sessions.ts";
import { INDEXED_LENGTH, NAME_PREFIX, USER_PREFIX } from "./tables.ts";

/** Walks the runs of the session, the user, or else the first label, as those narrow a list most. */
export function* list(query: RunQuery): Script<RunRecord[]> {
  const { idPrefix, inDoubt, status, name, tenant, due, after, limit = DEFAULT_PAGE } = query;
  const session = sessionIn(query);
  const userId = session ? undefined : query.userId;
  const labels = Object.entries(query.labels ?? {}).map(([key, value]) => keyOf(key, value));
  const isFew = session !== undefined || Boolean(inDoubt) || userId !== undefined;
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
  // The column is set when an owner leaves the run, and stays while the next has it.
  if (inDoubt) filters.push(`in_doubt = 1 AND ${indexedIf(false, "status")} IN ('failed', 'cancelled')`);
  if (idPrefix) filters.push(sql`substr(id, 1, length(${toColumn(idPrefix)})) = ${toColumn(idPrefix)}`);
  if (userId === null) filters.push(`${USER_PREFIX} = '"'`);
  else if (userId !== undefined) filters.push(...equals("user_id", USER_PREFIX, userId));
  if (tenant !== undefined) filters.push(isTenant(tenant));
  if (name !== undefined) filters.push(...equals("name", indexedIf(byName, NAME_PREFIX), name));
  if (status !== undefined) filters.push(join([indexedIf(!narrowed && !byName, "status"), sql`= ${status}`]));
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
