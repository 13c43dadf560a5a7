import type { AuditAction, AuditEntry, AuditLog, AuditQuery } from "../../../core/contracts/store.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { comparableTime, DEFAULT_PAGE } from "../rules.ts";
import { fromColumn, parse, toColumn, toLimit } from "./columns.ts";
import { all, change, type Database, join, type Script, sql, type Statement } from "./script.ts";

export interface AuditRow {
  readonly no: number;
  readonly id: string;
  readonly time: string;
  readonly action: AuditAction;
  readonly actor: string | null;
  readonly run_id: string | null;
  readonly tool: string | null;
  readonly name: string | null;
  readonly user_id: string | null;
  /** As JSON. */
  readonly labels: string;
}

export function auditIn(db: Database): AuditLog {
  return {
    async add(entry): Promise<void> {
      const add = (): Script<number> => change(auditing(entry));
      await db.write(add, { sync: true, single: true, again: add });
    },
    list: (query = {}) => db.read(() => list(query)),
  };
}

export function auditing(entry: AuditEntry): Statement {
  const { id, time, action, by, runId, tool, name, userId, labels } = entry;
  const texts = [id, time, action, by, runId, tool, name, userId, tenantOf(entry)];
  return {
    text: `INSERT INTO troupe.audit (id, time, action, actor, run_id, tool, name, user_id, tenant, labels)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
    values: [...texts.map((text) => text && toColumn(text)), JSON.stringify(labels)],
  };
}

export function entryOf(row: AuditRow): AuditEntry {
  const [by, runId, tool, name, userId] = [row.actor, row.run_id, row.tool, row.name, row.user_id]
    .map((column) => column && fromColumn(column));
  const { id, time, action } = row;
  return {
    id: fromColumn(id),
    time,
    action,
    by,
    runId,
    tool,
    name,
    userId,
    labels: parse(row.labels, "audit"),
  };
}

function* list(query: AuditQuery): Script<AuditEntry[]> {
  const { action, runId, name, userIds, by, since, until, after, limit = DEFAULT_PAGE } = query;
  const { tenant, ...labels } = query.labels ?? {};
  const filters: (Statement | string)[] = ["TRUE"];
  const columns = { action, run_id: runId, name, tenant, user_id: userIds, actor: by };
  for (const [column, wanted] of Object.entries(columns)) {
    if (wanted === undefined) continue;
    const values = [wanted].flat().map(toColumn);
    filters.push({ text: `${column} IN (${values.map(() => "?").join() || "NULL"})`, values });
  }
  for (const [key, value] of Object.entries(labels)) {
    // Both databases can tell in this way whether one text holds another.
    filters.push(sql`replace(labels, ${JSON.stringify({ [key]: value }).slice(1, -1)}, '') <> labels`);
  }
  if (since !== undefined) filters.push(sql`time >= ${comparableTime(since)}`);
  if (until !== undefined) filters.push(sql`time < ${comparableTime(until)}`);
  if (after !== undefined) {
    filters.push(sql`no < (SELECT no FROM troupe.audit WHERE id = ${toColumn(after)})`);
  }
  const rows = yield* all<AuditRow>(join([
    "SELECT * FROM troupe.audit WHERE",
    join(filters, " AND "),
    sql`ORDER BY no DESC LIMIT ${toLimit(limit)}`,
  ]));
  return rows.map(entryOf);
}
