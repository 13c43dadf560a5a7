import type { Lease, NewRun, Release, RunRecord } from "../../../core/contracts/store.ts";
import type { RunResult, RunStatus } from "../../../core/data/result.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { laneOf } from "../../queue/lanes.ts";
import * as rules from "../rules.ts";
import { fromColumn, ownKey, parse, toColumn } from "./columns.ts";
import { all, join, one, type Script, sql } from "./script.ts";
import { save } from "./sessions.ts";

export interface RunRow {
  /** Rises with each new run, and is what other tables refer to. */
  readonly no: number;
  readonly id: string;
  readonly name: string;
  readonly user_id: string | null;
  readonly session_id: string | null;
  readonly session: string | null;
  readonly created_at: string;
  readonly updated_at: number;
  readonly status: RunStatus;
  readonly background: 0 | 1;
  readonly owner: string | null;
  readonly expires_at: number;
  readonly attempts: number;
  readonly version: number;
  readonly commands: number;
  /** Whose turns it is taken in. */
  readonly lane: string;
  readonly result: string | null;
  /** The database's clock when the row was read. */
  readonly now: number;
  /** As JSON. */
  readonly labels: string | null;
  /** Its message, parent and priority, as JSON. */
  readonly details: string | null;
}

/** What `recordOf` needs. */
export const RECORD = "*, troupe.clock() AS now";

/** The columns that say whose a run is, and what it is about. */
export function describe(
  { userId, sessionId, labels, message, parent, priority, replaces }: Omit<
    NewRun,
    "id" | "name" | "createdAt"
  >,
): Record<"session" | "tenant" | "labels" | "details", string | null> & { lane: string } {
  const tenant = tenantOf({ labels });
  return {
    session: sessionId === null ? null : ownKey({ userId, tenant }, sessionId),
    tenant: tenant && toColumn(tenant),
    labels: labels ? JSON.stringify(labels) : null,
    details: JSON.stringify({ message, parent, priority, replaces }),
    lane: laneOf({ userId, labels, priority }),
  };
}

export function* get(runId: string): Script<RunRecord | undefined> {
  const row = yield* one<RunRow>(
    join([
      `SELECT ${RECORD}`,
      sql`FROM troupe.runs WHERE no = (SELECT run FROM troupe.run_ids WHERE id = ${toColumn(runId)})`,
    ]),
  );
  return row && recordOf(row);
}

/** Reads a run without its result, which may be long. Nobody else can change it until the transaction ends. */
export function lock(runId: string): Script<RunRow | undefined> {
  return one(sql`
    SELECT no, id, name, user_id, session_id, session, created_at, updated_at, status, version, background, owner,
      expires_at, attempts, commands, lane, tenant, labels, details, NULL AS result, troupe.clock() AS now
    FROM troupe.runs WHERE id = ${toColumn(runId)} FOR UPDATE`);
}

/** Takes the milliseconds to renew for, and a JSON list of each run's id and owner. */
export const RENEW = `
  UPDATE troupe.runs SET expires_at = troupe.clock() + ?
  WHERE (id, owner) IN (SELECT value ->> 0, value ->> 1 FROM json_array_elements(?))`;

export function* renew(leases: readonly Lease[], ttlMs: number): Script<Map<string, number>> {
  const pairs = JSON.stringify(leases.map(({ runId, owner }) => [toColumn(runId), owner]));
  const held = yield* all<Pick<RunRow, "id" | "commands">>({
    text: `${RENEW} RETURNING id, commands`,
    values: [Math.ceil(ttlMs), pairs],
  });
  return new Map(held.map(({ id, commands }) => [fromColumn(id), commands]));
}

export function* lockHeld({ runId, owner }: Lease): Script<RunRow> {
  const run = yield* lock(runId);
  if (run?.owner !== owner) throw rules.leaseLost(runId);
  return run;
}

export function* release(run: RunRow, release: Release): Script<void> {
  const runId = fromColumn(run.id);
  const { status, provider = null } = release;
  yield sql`
    UPDATE troupe.runs SET status = ${status}, background = ${status === "pending" ? 1 : run.background},
      updated_at = troupe.clock(), result = ${JSON.stringify(release.result)}, owner = NULL, attempts = 0,
      version = version + 1, needs_person = ${release.needsPerson ? 1 : 0}, parked_on = ${
    provider && toColumn(provider)
  }
    WHERE no = ${run.no}`;
  if (release.session) yield* save(runId, release.session);
  if (status === "pending") yield { due: run.lane };
}

export function isLive(row: RunRow): boolean {
  return row.owner !== null && row.expires_at > row.now;
}

export function recordOf(row: RunRow): RunRecord {
  return {
    id: fromColumn(row.id),
    name: fromColumn(row.name),
    userId: row.user_id && fromColumn(row.user_id),
    sessionId: row.session_id && fromColumn(row.session_id),
    createdAt: row.created_at,
    updatedAt: new Date(row.updated_at).toISOString(),
    status: row.status,
    background: row.background === 1,
    result: row.result === null ? null : parse<RunResult>(row.result, `result of run "${row.id}"`),
    lease: row.owner === null ? null : { owner: row.owner, expiresAt: row.expires_at, expired: !isLive(row) },
    attempts: row.attempts,
    version: row.version,
    commands: row.commands,
    ...row.labels && { labels: parse<Record<string, string>>(row.labels, `description of run "${row.id}"`) },
    ...row.details && parse<Partial<NewRun>>(row.details, `description of run "${row.id}"`),
  };
}
