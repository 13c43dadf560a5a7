import { randomInt } from "node:crypto";
import type { Client } from "pg";
import type { QueueWorker } from "../../../core/contracts/store.ts";
import { sleep } from "../../../core/util/time.ts";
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
  UPDATE troupe.runs SET status = 'pending', owner = NULL, version = version + 1, updated_at = troupe.clock()
  WHERE no IN (
    SELECT no FROM troupe.runs
    WHERE status = 'running' AND ${LEASE} IN (SELECT json_array_elements_text(?)) FOR UPDATE SKIP LOCKED)
  RETURNING lane`;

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

  /**
   * Watches until the function that it gives is called, and gives that once the lock has been tried. A brief worker
   * would be gone before any grace was over, so for one it also sees out the suspects that there are.
   */
  async watch(db: Database, { isBrief, onError }: QueueWorker): Promise<() => Promise<void>> {
    const ended = new AbortController();
    const { promise: tried, resolve: onTried } = Promise.withResolvers<void>();
    let looks = 0;
    const onLook = async (suspects: number, dead: string[]): Promise<void> => {
      if (dead.length) await db.write(() => requeue(dead)).catch(onError);
      if (!isBrief || suspects === dead.length || ++looks * LOOK_MS > GRACE_MS) onTried();
    };
    const watching = (async (): Promise<void> => {
      for (; !ended.signal.aborted; await sleep(LOOK_MS, ended.signal)) {
        // The worker itself tells of a store that is away.
        await db.ready().then(() => this.#watch(onLook, ended.signal)).catch(() => {});
        onTried();
      }
    })();
    await tried;
    return () => {
      ended.abort();
      return watching;
    };
  }

  /** Lasts as long as one connection does. */
  async #watch(
    onLook: (suspects: number, dead: string[]) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    const client = this.#connections.newClient();
    const suspects = new Suspects();
    try {
      await client.connect();
      // It is busy while the server still believes in our last connection.
      for (let lock = "busy"; !signal.aborted; await sleep(LOOK_MS, signal)) {
        if (lock === "busy") lock = await this.#lock(client);
        if (lock === "replica") return;
        const { rows } = await client.query<{ lease: string }>(SUSPECTS, [this.#key]);
        await onLook(rows.length, suspects.see(rows.map(({ lease }) => lease)));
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
  for (const { lane } of yield* all<{ lane: string }>({ text: RELEASE, values: [JSON.stringify(leases)] })) {
    yield { due: lane };
  }
}
