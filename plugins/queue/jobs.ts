import type { PgBoss } from "pg-boss";

export const JOB_SCHEMA = "troupe_jobs";
const QUEUE = "runs";
const DAY_SECONDS = 24 * 60 * 60;

/** A pool, or one connection inside a transaction. */
export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] } | { rows: unknown[] }[]>;
}

/** One delivery. Once the job has been delivered again, this one can no longer change it. */
export interface Job {
  readonly id: string;
  readonly retryCount: number;
  readonly data: { readonly runId: string };
}

/** The queue of runs, in pg-boss. */
export class Jobs {
  readonly #pool: Queryable;
  /** There once `start` has been called. */
  #boss!: PgBoss;

  constructor(pool: Queryable) {
    this.#pool = pool;
  }

  /** Creates or migrates pg-boss's schema. Of processes that create it together, some fail and must try again. */
  async start(): Promise<void> {
    await this.close();
    const { PgBoss } = await import("pg-boss");
    this.#boss = new PgBoss({
      db: executor(this.#pool),
      schema: JOB_SCHEMA,
      // Only workers supervise, on a timer of their own.
      supervise: false,
      monitorIntervalSeconds: 1,
      schedule: false,
      registerInstance: false,
      openTelemetry: { enabled: false },
    });
    // These come from its housekeeping, which tries again by itself.
    this.#boss.on("error", () => {});
    await this.#boss.start();
    // A run counts its own tries and keeps its own time, so these limits are set far out of its way.
    await this.#boss.createQueue(QUEUE, {
      heartbeatSeconds: 10,
      retryDelay: 1,
      retryLimit: 1_000_000_000,
      expireInSeconds: 14 * DAY_SECONDS,
      retentionSeconds: 3650 * DAY_SECONDS,
    });
  }

  /** The job exists only if the connection's transaction commits. */
  async send(runId: string, connection: Queryable): Promise<void> {
    await this.#boss.send(QUEUE, { runId }, { singletonKey: runId, db: executor(connection) });
  }

  fetch(count: number): Promise<Job[]> {
    return this.#boss.fetch<Job["data"]>(QUEUE, { batchSize: count });
  }

  async heartbeat(jobs: Job[]): Promise<void> {
    if (jobs.length) await this.#boss.touch(QUEUE, jobs);
  }

  /** Deletes the job, since the run is its own record. */
  async finish(job: Job): Promise<void> {
    await this.#boss.deleteJob(QUEUE, job);
  }

  async retry(job: Job): Promise<void> {
    await this.#boss.fail(QUEUE, job);
  }

  /** Takes back the jobs whose heartbeats have stopped. */
  supervise(): Promise<void> {
    return this.#boss.supervise(QUEUE);
  }

  async close(): Promise<void> {
    await this.#boss?.stop({ graceful: false });
  }
}

function executor(
  db: Queryable,
): { executeSql(text: string, values?: unknown[]): Promise<{ rows: unknown[] }> } {
  // A text of several statements has a result for each.
  return {
    executeSql: async (text, values) => ({
      rows: [await db.query(text, values)].flat().flatMap(({ rows }) => rows),
    }),
  };
}
