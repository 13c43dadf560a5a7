import type { Lease, NewRun, Release, RunRecord } from "../../../core/contracts/store.ts";
import type { RunResult, RunStatus } from "../../../core/data/result.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import * as rules from "../rules.ts";
import { fromColumn, keyOf, ownKey, parse, toColumn } from "./columns.ts";
import { all, change, join, one, type Script, sql } from "./script.ts";
import { requireIdle, save } from "./sessions.ts";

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
  readonly letters: number;
  readonly result: string | null;
  /** The database's clock when the row was read. */
  readonly now: number;
  /** Its labels, message and parent, as JSON. */
  readonly details?: string | null;
}

/** What `recordOf` needs. */
export const RECORD =
  `*, troupe.now_ms() AS now, (SELECT details FROM troupe.run_details WHERE run = no) AS details`;

/** Resolves to the new run's number. */
export function* create(run: NewRun, lease?: { owner: string; ttlMs: number }): Script<number> {
  const session = run.sessionId === null
    ? null
    : ownKey({ userId: run.userId, tenant: tenantOf(run) }, run.sessionId);
  yield* requireIdle(session);
  const row = yield* one<Pick<RunRow, "no">>(sql`
    INSERT INTO troupe.runs (id, name, user_id, session_id, session, created_at, updated_at,
      status, background, owner, expires_at, attempts, letters)
    VALUES (${toColumn(run.id)}, ${toColumn(run.name)}, ${run.userId && toColumn(run.userId)},
      ${run.sessionId && toColumn(run.sessionId)}, ${session}, ${run.createdAt}, troupe.now_ms(),
      ${lease ? "running" : "pending"}, ${lease ? 0 : 1}, ${lease?.owner ?? null},
      troupe.now_ms() + ${Math.ceil(lease?.ttlMs ?? 0)}, ${lease ? 1 : 0}, 0)
    ON CONFLICT (id) DO NOTHING RETURNING no`);
  // Ids and aliases are in one index, which settles a race between the two.
  const named = row &&
    (yield* change(
      sql`INSERT INTO troupe.run_ids VALUES (${toColumn(run.id)}, ${row.no}) ON CONFLICT DO NOTHING`,
    ));
  if (!named) throw rules.idTaken(run.id);
  yield* describe(row.no, run);
  if (!lease) yield { due: run.id };
  return row.no;
}

function* describe(no: number, { labels, message, parent }: NewRun): Script<void> {
  const details = JSON.stringify({ labels, message, parent });
  if (details !== "{}") yield sql`INSERT INTO troupe.run_details VALUES (${no}, ${details})`;
  for (const [key, value] of Object.entries(labels ?? {})) {
    yield sql`INSERT INTO troupe.run_labels VALUES (${no}, ${keyOf(key, value)})`;
  }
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

/** Reads a run, which nobody else can change until the transaction ends. */
export function lock(runId: string): Script<RunRow | undefined> {
  return one(sql`SELECT *, troupe.now_ms() AS now FROM troupe.runs WHERE id = ${toColumn(runId)} FOR UPDATE`);
}

export function* claim(
  { runId, owner }: Lease,
  ttlMs: number,
  expected?: RunStatus,
): Script<RunRecord | undefined> {
  const run = yield* lock(runId);
  if (!run || (run.status === "completed" && !expected) || isLive(run)) return undefined;
  if (expected && run.status !== expected) return undefined;
  if (!rules.isActive(run.status)) yield* requireIdle(run.session);
  const claimed = yield* one<RunRow>(join([
    sql`
    UPDATE troupe.runs SET status = 'running', updated_at = troupe.now_ms(), result = NULL, owner = ${owner},
      expires_at = troupe.now_ms() + ${Math.ceil(ttlMs)}, attempts = attempts + 1, version = version + 1
    WHERE no = ${run.no}`,
    `RETURNING ${RECORD}`,
  ]));
  return recordOf(claimed!);
}

/** Takes the milliseconds to renew for, and a JSON list of each run's id and owner. */
export const RENEW = `
  UPDATE troupe.runs SET expires_at = troupe.now_ms() + ?
  WHERE (id, owner) IN (SELECT value ->> 0, value ->> 1 FROM json_array_elements(?))`;

export function* renew(leases: readonly Lease[], ttlMs: number): Script<Map<string, number>> {
  const pairs = JSON.stringify(leases.map(({ runId, owner }) => [toColumn(runId), owner]));
  const held = yield* all<Pick<RunRow, "id" | "letters">>({
    text: `${RENEW} RETURNING id, letters`,
    values: [Math.ceil(ttlMs), pairs],
  });
  return new Map(held.map(({ id, letters }) => [fromColumn(id), letters]));
}

export function* lockHeld({ runId, owner }: Lease): Script<RunRow> {
  const run = yield* lock(runId);
  if (run?.owner !== owner) throw rules.leaseLost(runId);
  return run;
}

export function* release(run: RunRow, release: Release): Script<void> {
  const runId = fromColumn(run.id);
  const status = rules.statusAfter(release, run.background === 1, run.letters);
  yield sql`
    UPDATE troupe.runs SET status = ${status}, background = ${status === "pending" ? 1 : run.background},
      updated_at = troupe.now_ms(), result = ${JSON.stringify(release.result)}, owner = NULL, attempts = 0,
      version = version + 1
    WHERE no = ${run.no}`;
  if (release.session) yield* save(runId, release.session);
  if (status === "pending") yield { due: runId };
}

export function* enqueue(runId: string): Script<void> {
  const run = yield* lock(runId);
  if (!run) throw rules.runMissing(runId);
  yield* sendToBackground(run, rules.canQueue(run.status));
}

export function* sendToBackground(run: RunRow, makePending: boolean): Script<void> {
  if (!makePending) return void (yield sql`UPDATE troupe.runs SET background = 1 WHERE no = ${run.no}`);
  if (!rules.isActive(run.status)) yield* requireIdle(run.session);
  yield sql`
    UPDATE troupe.runs SET background = 1, status = 'pending', version = version + 1, updated_at = troupe.now_ms() WHERE no = ${run.no}`;
  yield { due: fromColumn(run.id) };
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
    commands: row.letters,
    ...row.details && parse<Partial<NewRun>>(row.details, `description of run "${row.id}"`),
  };
}
