import pg, { type Client, type ClientConfig, type Pool, type PoolClient, type QueryResult } from "pg";
import { sleep } from "../../../core/util/time.ts";
import { poolSizeOf } from "./address.ts";
import { explain, isOffline, isReadOnly, isRefusal, isSilence } from "./failures.ts";
import { urlsToTry } from "./tls.ts";

/** How long to go on trying a server that is away or refuses, which is enough for a restart. */
export const PATIENCE_MS = 10_000;
export const RETRY_MS = 200;
/** Keep-alive cannot tell that a proxy has stopped forwarding, so each statement has a deadline. */
const STATEMENT_MS = 15_000;
const GOODBYE_MS = 1000;

class Connection extends pg.Client {
  constructor(config?: ClientConfig) {
    super(config);
    // A dropped connection fails its query, if it has one. Its event would also end the process.
    this.on("error", () => {});
  }

  /** pg waits for the other side to hang up, which a silent one never does. */
  override end(...callback: [] | [(error: Error) => void]): Promise<void> {
    setTimeout(() => this.connection.stream.destroy(), GOODBYE_MS).unref();
    return super.end(...callback as []);
  }
}

/** A pool, in which nothing waits for good, and which replaces the connections that have gone bad. */
export class Connections {
  /** Holds the password. */
  readonly #config: ClientConfig;
  readonly #pool: Pool;
  #trusted = new WeakSet<Client | PoolClient>();

  private constructor(connectionString: string, max: number) {
    this.#config = {
      connectionString,
      fallback_application_name: "troupe",
      connectionTimeoutMillis: PATIENCE_MS,
      query_timeout: STATEMENT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: PATIENCE_MS,
    };
    this.#pool = new pg.Pool({ ...this.#config, max, Client: Connection });
    this.#pool.on("error", () => {}).on("connect", (client) => this.#trusted.add(client));
  }

  /** Finds the way to connect that the URL allows and the server takes. Every later connection is made that way. */
  static async open(url: string, location: string): Promise<Connections> {
    const [size, deadline] = [poolSizeOf(url), performance.now() + PATIENCE_MS];
    const errors: unknown[] = [];
    for (const each of urlsToTry(url)) {
      const connections = new Connections(each, size);
      try {
        await connections.#reach(deadline);
        return connections;
      } catch (error) {
        errors.push(error);
        await connections.close();
      }
      if (performance.now() > deadline) break;
    }
    // The server's own reason says more than a failed handshake.
    throw explain(location, errors.find((error) => error instanceof pg.DatabaseError) ?? errors.at(-1));
  }

  get config(): ClientConfig {
    return this.#config;
  }

  /** One that is outside the pool, and not yet connected. */
  newClient(): Client {
    return new Connection(this.#config);
  }

  /** Lends a connection. A transaction that `work` leaves open by failing is rolled back. */
  async use<T>(work: (client: PoolClient) => Promise<T>, transaction = false): Promise<T> {
    const client = await this.#take();
    let broken = false;
    try {
      return await work(client);
    } catch (error) {
      // After a failover, or behind a proxy that has stopped, the others are as bad.
      if (isSilence(error) || isReadOnly(error)) this.#trusted = new WeakSet();
      broken = isOffline(error) || isRefusal(error);
      if (transaction && !broken) await client.query("ROLLBACK").catch(() => broken = true);
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /** The text may have a transaction of its own. */
  query(text: string, values?: unknown[]): Promise<QueryResult> {
    return this.use((client) => client.query(text, values), true);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  async #take(): Promise<PoolClient> {
    for (;;) {
      const client = await this.#pool.connect();
      if (this.#trusted.has(client)) return client;
      client.release(true);
    }
  }

  /** Waits for a server that is there and says "not now". An address where none answers fails at once. */
  async #reach(deadline: number): Promise<void> {
    for (;; await sleep(RETRY_MS)) {
      try {
        return (await this.#take()).release();
      } catch (error) {
        if (!isRefusal(error) || performance.now() > deadline) throw error;
      }
    }
  }
}
