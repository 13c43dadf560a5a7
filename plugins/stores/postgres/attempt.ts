import type { CustomTypesConfig, Pool, PoolClient, QueryConfig } from "pg";
import type { Jobs } from "../../queue/jobs.ts";
import { toColumn } from "../sql/columns.ts";
import type { Outcome, Script, Statement } from "../sql/script.ts";
import { isOffline } from "./failures.ts";

/** A process that is paused inside a transaction must lose its locks, or nobody could take its runs over. */
const BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'";

/** Our columns hold numbers and text, whatever parsers the application has given pg. */
const NUMBER_TYPES = [20, 21, 23, 701];
const types = {
  getTypeParser: (id: number) => NUMBER_TYPES.includes(id) ? Number : String,
} as CustomTypesConfig;

const prepared = new Map<string, QueryConfig>();

/** One try at a script, on one connection. */
export class Attempt {
  /** Whether the server may have made the change, even where the try failed. */
  mayHaveCommitted = false;
  sentJobs = false;
  readonly #pool: Pool;
  readonly #jobs: Jobs;

  constructor(pool: Pool, jobs: Jobs) {
    this.#pool = pool;
    this.#jobs = jobs;
  }

  async run<T>(script: Script<T>, transaction: boolean): Promise<T> {
    const client = await this.#pool.connect();
    let broken = false;
    try {
      if (transaction) await client.query(BEGIN);
      this.mayHaveCommitted = !transaction;
      const value = await this.#follow(script, client);
      this.mayHaveCommitted = true;
      if (transaction) await client.query("COMMIT");
      return value;
    } catch (error) {
      broken = isOffline(error);
      if (transaction && !broken) await client.query("ROLLBACK").catch(() => broken = true);
      throw error;
    } finally {
      client.release(broken);
    }
  }

  async #follow<T>(script: Script<T>, client: PoolClient): Promise<T> {
    let step = script.next();
    while (!step.done) {
      const { value } = step;
      step = script.next(await ("due" in value ? this.#sendJob(value.due, client) : execute(value, client)));
    }
    return step.value;
  }

  async #sendJob(runId: string, client: PoolClient): Promise<Outcome> {
    await this.#jobs.send(toColumn(runId), client);
    this.sentJobs = true;
    return { rows: [], changes: 1 };
  }
}

async function execute({ text, values }: Statement, client: PoolClient): Promise<Outcome> {
  if (!prepared.has(text)) {
    let place = 0;
    prepared.set(text, {
      name: `troupe_${prepared.size}`,
      text: text.replaceAll("?", () => `$${++place}`),
      types,
    });
  }
  const { rows, rowCount } = await client.query({ ...prepared.get(text)!, values: [...values] });
  return { rows, changes: rowCount ?? 0 };
}
