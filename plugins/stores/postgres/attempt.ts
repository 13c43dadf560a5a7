import type { CustomTypesConfig, PoolClient, QueryConfig } from "pg";
import { keyOf } from "../sql/columns.ts";
import type { Outcome, Script, Statement } from "../sql/script.ts";
import type { Connections } from "./connections.ts";

/** How a script is run. */
export interface Manner {
  readonly transaction: boolean;
  /** Whether the server keeps each statement's plan, which a pooler in transaction mode rules out. */
  readonly prepared: boolean;
  /** It goes through whole tables, so its deadlines are far off. */
  readonly long: boolean;
}

const LONG_STATEMENT_MS = 10 * 60_000;

/** Our columns hold numbers and text, whatever parsers the application has given pg. */
const NUMBER_TYPES = [20, 21, 23, 701];
const types = {
  getTypeParser: (id: number) => NUMBER_TYPES.includes(id) ? Number : String,
} as CustomTypesConfig;

const queries = new Map<string, QueryConfig>();

/** One try at a script, on one connection. */
export class Attempt {
  /** Whether the server may have made the change, even where the try failed. */
  mayHaveCommitted = false;
  /** The lanes that the script has made due. */
  readonly due: string[] = [];
  readonly #manner: Manner;

  constructor(manner: Manner) {
    this.#manner = manner;
  }

  run<T>(connections: Connections, script: Script<T>): Promise<T> {
    const { transaction, long } = this.#manner;
    return connections.use(async (client) => {
      // A process that is paused inside a transaction must lose its locks, or nobody could take its runs over.
      if (transaction) {
        await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED;
          SET LOCAL idle_in_transaction_session_timeout = '${long ? 60 : 5}s'`);
      }
      this.mayHaveCommitted = !transaction;
      const value = await this.#follow(script, client);
      this.mayHaveCommitted = true;
      if (transaction) await this.#execute({ text: "COMMIT", values: [] }, client, false);
      return value;
    }, transaction);
  }

  async #follow<T>(script: Script<T>, client: PoolClient): Promise<T> {
    let step = script.next();
    while (!step.done) {
      const { value } = step;
      if ("due" in value) this.due.push(value.due);
      step = script.next("due" in value ? { rows: [], changes: 0 } : await this.#execute(value, client));
    }
    return step.value;
  }

  async #execute(
    { text, values }: Statement,
    client: PoolClient,
    prepared = this.#manner.prepared,
  ): Promise<Outcome> {
    const query = queryOf(text);
    const { rows, rowCount } = await client.query({
      ...query,
      name: prepared ? query.name : undefined,
      values: [...values],
      ...this.#manner.long && { query_timeout: LONG_STATEMENT_MS },
    });
    return { rows, changes: rowCount ?? 0 };
  }
}

/** Behind a pooler, processes see one another's statements. So a name must mean one text in all of them. */
function queryOf(text: string): QueryConfig {
  if (!queries.has(text)) {
    let place = 0;
    queries.set(text, {
      name: `troupe_${keyOf(text)}`,
      text: text.replaceAll("?", () => `$${++place}`),
      types,
    });
  }
  return queries.get(text)!;
}
