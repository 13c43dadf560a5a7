import type { Tool } from "../../core/contracts/tool.ts";
import { TroupeError } from "../../core/data/errors.ts";
import { Connection, SessionLost } from "./connection.ts";
import { listTools } from "./listing.ts";
import { fault, patienceOf, type Server, unlessAborted, within } from "./server.ts";
import { toTool } from "./tool.ts";

/** Keeps one connection to a server for all runs, and makes another when it is lost. */
export class Supervisor {
  readonly #server: Server;
  /** Every connection that has not finished closing. */
  readonly #connections = new Set<Connection>();
  #current: Connection | undefined;
  #failure: { readonly error: unknown; readonly until: number } | undefined;
  #closed = false;

  constructor(server: Server) {
    this.#server = server;
  }

  tools(signal: AbortSignal): Promise<readonly Tool[]> {
    return this.#use(signal, (connection) => connection.tools ??= this.#list(connection));
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(Array.from(this.#connections, (connection) => connection.close()));
  }

  async #use<T>(signal: AbortSignal, work: (connection: Connection) => Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => await work(await this.#connection());
    // A server that has forgotten the session did nothing with the request, so it is safe to send again.
    const done = attempt().catch((error) => error instanceof SessionLost ? attempt() : Promise.reject(error));
    return await unlessAborted(done, signal);
  }

  async #connection(): Promise<Connection> {
    await this.#current?.checked();
    if (this.#closed) {
      throw fault(this.#server, "cannot be used", "the Troupe has closed.");
    }
    if (this.#failure && Date.now() < this.#failure.until) {
      throw this.#failure.error;
    }
    if (!this.#current || this.#current.lost) this.#current = this.#start();
    const connection = this.#current;
    await connection.ready;
    return connection;
  }

  #start(): Connection {
    const connection = new Connection(this.#server);
    this.#connections.add(connection);
    connection.closed.then(() => this.#connections.delete(connection));
    this.#restAfterFailure(connection.ready);
    return connection;
  }

  async #list(connection: Connection): Promise<readonly Tool[]> {
    const server = this.#server;
    const listing = within(patienceOf(server), (late) => listTools(server, connection, late)).catch(
      (cause) => {
        connection.tools = undefined;
        throw cause instanceof TroupeError ? cause : fault(server, "did not list its tools", cause);
      },
    );
    this.#restAfterFailure(listing);
    return (await listing).map((listed) =>
      toTool(server, listed, (params, options) => {
        return this.#use(options.signal, (current) => current.request("tools/call", params, options));
      })
    );
  }

  /** A slow failure stands for as long again, so that a server that hangs does not hold up every agent. */
  #restAfterFailure(work: Promise<unknown>): void {
    const startedAt = Date.now();
    work.catch((error) => {
      const took = Date.now() - startedAt;
      if (took >= patienceOf(this.#server) / 2) {
        this.#failure = { error, until: Date.now() + took };
      }
    });
  }
}
