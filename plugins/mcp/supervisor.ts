import type { Result } from "@modelcontextprotocol/client";
import { Connection, type Params, type RequestOptions } from "./connection.ts";
import { SessionLost } from "./failures.ts";
import { tokensFor } from "./oauth/mod.ts";
import type { Tokens } from "./oauth/tokens.ts";
import { Backoff } from "./backoff.ts";
import { fault, type Server, unlessAborted } from "./server.ts";

/** Keeps one connection to a server for all runs, and makes another when it is lost. */
export class Supervisor {
  readonly #server: Server;
  readonly #onchange: () => void;
  readonly #tokens: Tokens;
  readonly #starts = new Backoff();
  /** Every connection that has not finished closing. */
  readonly #connections = new Set<Connection>();
  #current: Connection | undefined;
  #closed = false;

  /** `onchange` is called when the server may offer something else than before. */
  constructor(server: Server, onchange: () => void) {
    this.#server = server;
    this.#onchange = onchange;
    this.#tokens = tokensFor(server);
  }

  request(method: string, params: Params, options: RequestOptions): Promise<Result> {
    return this.use((connection) => connection.request(method, params, options), options);
  }

  /** Where the session turns out to be lost, work that is safe to repeat is done again in another. */
  async use<T>(
    work: (connection: Connection) => Promise<T>,
    options: Partial<RequestOptions> = {},
  ): Promise<T> {
    const { signal, unsafe } = options;
    const attempt = async (): Promise<T> => {
      const connection = this.#connection(unsafe);
      return await work(await (signal ? unlessAborted(connection, signal) : connection));
    };
    try {
      return await attempt();
    } catch (error) {
      if (unsafe || !(error instanceof SessionLost)) throw error;
      return await attempt();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(Array.from(this.#connections, (connection) => connection.close()));
  }

  async #connection(unsafe?: boolean): Promise<Connection> {
    await this.#current?.checked(unsafe);
    if (this.#closed) throw fault(this.#server, "cannot be used", "the Troupe has closed.");
    if (!this.#current || this.#current.lost) this.#current = this.#start();
    const connection = this.#current;
    await connection.ready;
    return connection;
  }

  #start(): Connection {
    this.#starts.throwIfWaiting();
    const connection = new Connection(this.#server, this.#tokens);
    connection.onchange = this.#onchange;
    this.#connections.add(connection);
    connection.closed.then(() => this.#connections.delete(connection));
    this.#starts.watch(connection.ready);
    connection.ready.then(this.#onchange, () => {});
    return connection;
  }
}
