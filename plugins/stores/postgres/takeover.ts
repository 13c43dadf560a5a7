import { randomInt } from "node:crypto";
import type { Client } from "pg";
import { sleep } from "../../../core/util/time.ts";
import { JOB_SCHEMA } from "../../queue/jobs.ts";
import { fromColumn } from "../sql/columns.ts";
import { all, type Database, type Script } from "../sql/script.ts";
import type { Connections } from "./connections.ts";

const LOOK_MS = 500;
/** How long an owner that seems dead has to reconnect, or to renew its lease. After a failover, all seem dead. */
const GRACE_MS = 2000;

/** A pooler gives its own number for a connection, and would keep a lock after the process that took it had died. */
const LOCK = `
  SELECT CASE
    WHEN current_setting('transaction_read_only') = 'on' THEN 'replica'
    WHEN pg_backend_pid() <> $2 THEN 'pooler'
    WHEN pg_try_advisory_lock($1) THEN 'held'
    ELSE 'busy' END AS lock`;

/** Names a lease as it stands, so that a renewal makes it another. */
const LEASE = "owner || ' ' || expires_at";

/** The leases that have expired, and those whose owner's lock is free. A connection can always take its own. */
const SUSPECTS = `
  SELECT ${LEASE} AS lease FROM troupe.runs
  WHERE status = 'running' AND background = 1 AND (
    expires_at <= troupe.clock() OR
    pg_try_advisory_xact_lock_shared(nullif(substring(owner FROM '^([0-9]{1,15}):')::bigint, $1)))`;

const RELEASE = `
  WITH released AS (
    UPDATE troupe.runs SET status = 'pending', owner = NULL, version = version + 1, updated_at = troupe.clock()
    WHERE no IN (
      SELECT no FROM troupe.runs
      WHERE status = 'running' AND ${LEASE} IN (SELECT json_array_elements_text(?)) FOR UPDATE SKIP LOCKED)
    RETURNING no, id
  ), dropped AS (DELETE FROM ${JOB_SCHEMA}.job WHERE singleton_key IN (SELECT id FROM released))
  SELECT id FROM released ORDER BY no`;

/**
 * Puts dead processes' background runs back in the queue. A worker holds a lock on a connection of its own, and
 * names that lock in its leases. PostgreSQL frees it as the connection closes, long before the leases expire.
 */
export class Takeover {
  readonly #connections: Connections;
  readonly #key = randomInt(2 ** 47);
  /** The connection that has the lock, if one does. */
  #holder: Client | undefined;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  newOwner(): string {
    return (this.#holder ? `${this.#key}:` : "") + crypto.randomUUID();
  }

  /** Watches for as long as `work` lasts, which starts once the lock has been tried. */
  async during(db: Database, work: () => Promise<void>, onError?: (error: unknown) => void): Promise<void> {
    const ended = new AbortController();
    const { promise: tried, resolve: onTried } = Promise.withResolvers<void>();
    const onDead = (leases: string[]): Promise<void> => db.write(() => requeue(leases)).catch(onError);
    const watching = (async (): Promise<void> => {
      for (; !ended.signal.aborted; await sleep(LOOK_MS, ended.signal)) {
        // The worker itself tells of a store that is away.
        await db.ready().then(() => this.#watch(onTried, onDead, ended.signal)).catch(() => onTried());
      }
    })();
    try {
      await tried.then(work);
    } finally {
      ended.abort();
      await watching;
    }
  }

  /** Lasts as long as one connection does. */
  async #watch(
    onTried: () => void,
    onDead: (leases: string[]) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    const client = this.#connections.newClient();
    const suspects = new Suspects();
    try {
      await client.connect();
      // It is busy while the server still believes in our last connection.
      for (let lock = "busy"; !signal.aborted; await sleep(LOOK_MS, signal)) {
        if (lock === "busy") lock = await this.#lock(client);
        onTried();
        if (lock === "replica") return;
        const { rows } = await client.query<{ lease: string }>(SUSPECTS, [this.#key]);
        const dead = suspects.see(rows.map(({ lease }) => lease));
        if (dead.length) await onDead(dead);
      }
    } finally {
      if (this.#holder === client) this.#holder = undefined;
      await client.end();
    }
  }

  async #lock(client: Client): Promise<string> {
    const { processID } = client as Client & { processID: number };
    const { rows: [{ lock }] } = await client.query<{ lock: string }>(LOCK, [this.#key, processID]);
    if (lock === "held") this.#holder = client;
    return lock;
  }
}

/** Only time in which this process could itself reach the database counts against another. */
class Suspects {
  #since = new Map<string, number>();
  #seenAt = 0;

  /** Takes those that are suspect now, and gives those whose grace is over. */
  see(leases: readonly string[]): string[] {
    const now = performance.now();
    if (now - this.#seenAt > GRACE_MS) this.#since.clear();
    this.#seenAt = now;
    this.#since = new Map(leases.map((lease) => [lease, this.#since.get(lease) ?? now]));
    return leases.filter((lease) => now - this.#since.get(lease)! >= GRACE_MS);
  }
}

function* requeue(leases: readonly string[]): Script<void> {
  for (const { id } of yield* all<{ id: string }>({ text: RELEASE, values: [JSON.stringify(leases)] })) {
    yield { due: fromColumn(id) };
  }
}
