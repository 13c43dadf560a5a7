import type { PgBoss } from "pg-boss";
import { priorityOf, type Turns } from "./lanes.ts";

const QUEUE = "turns";
const YEAR_SECONDS = 365 * 24 * 60 * 60;
/** Fetched jobs are deleted this many at a time. */
const MOST_SPENT = 64;
const SUPERVISE_MS = 60_000;

/** What the queue needs of the database. */
export interface JobHost {
  /** Runs any text, which may be several statements. */
  query(text: string, values?: unknown[]): Promise<{ rows: unknown[] } | { rows: unknown[] }[]>;
  /** Runs one statement that is safe to repeat, and keeps its plan. */
  execute(text: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  /** Called when a lane has joined the queue. */
  onAdded(): void;
}

/**
 * The turns, in pg-boss. A job is a lane's turn and not a run, since pg-boss gives out jobs oldest first: a lane
 * that is sent again after its turn goes behind the others. Its priority is the lane's, and its group is the lane.
 */
export class Jobs implements Turns {
  readonly #host: JobHost;
  /** There once `start` has been called. */
  #boss!: PgBoss;
  #spent: string[] = [];
  #supervisedAt = Date.now();

  constructor(host: JobHost) {
    this.#host = host;
  }

  /** Creates or migrates pg-boss's schema. Of processes that create it together, some fail and must try again. */
  async start(): Promise<void> {
    await this.close();
    const { PgBoss } = await import("pg-boss");
    this.#boss = new PgBoss({
      db: {
        executeSql: async (text, values) => ({
          rows: [await this.#host.query(text, values)].flat().flatMap(({ rows }) => rows),
        }),
      },
      schema: "troupe_jobs",
      supervise: false,
      schedule: false,
      registerInstance: false,
      openTelemetry: { enabled: false },
    });
    // These come from its housekeeping, which tries again by itself.
    this.#boss.on("error", () => {});
    await this.#boss.start();
    await this.#boss.createQueue(QUEUE, {
      // At most one job with a key is waiting.
      policy: "short",
      retryLimit: 0,
      deleteAfterSeconds: 60,
      retentionSeconds: YEAR_SECONDS,
    });
  }

  async add(lanes: readonly string[]): Promise<void> {
    const jobs = lanes.map((lane) => ({
      singletonKey: lane,
      group: { id: lane },
      priority: priorityOf(lane),
    }));
    const db = { executeSql: this.#host.execute };
    if (await this.#boss.insert(QUEUE, jobs, { db, returnId: true })) this.#host.onAdded();
  }

  async take(count: number): Promise<string[]> {
    const jobs = await this.#boss.fetch(QUEUE, { batchSize: count, db: { executeSql: this.#host.execute } });
    this.#spent.push(...jobs.map(({ id }) => id));
    if (this.#spent.length >= MOST_SPENT) await this.tidy();
    return jobs.map(({ groupId }) => groupId!);
  }

  /** Deletes the jobs that this process has fetched. Now and then it has pg-boss see to those of dead ones. */
  async tidy(): Promise<void> {
    if (!this.#spent.length) return;
    await this.#boss.deleteJob(QUEUE, this.#spent.splice(0)).catch(() => {});
    if (Date.now() - this.#supervisedAt < SUPERVISE_MS) return;
    this.#supervisedAt = Date.now();
    this.#boss.supervise(QUEUE).catch(() => {});
  }

  async close(): Promise<void> {
    await this.#boss?.stop({ graceful: false });
  }
}
