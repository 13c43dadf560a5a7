import { isDeepStrictEqual } from "node:util";
import type { Tool as ListedTool } from "@modelcontextprotocol/client";
import type { Tool, Toolset } from "../../core/contracts/tool.ts";
import { TroupeError } from "../../core/data/errors.ts";
import { Backoff } from "./backoff.ts";
import type { Connection } from "./connection.ts";
import { listTools } from "./listing.ts";
import { hasResources, resourceTools } from "./resources.ts";
import { fault, patienceOf, type Server, unlessAborted, within } from "./server.ts";
import { Supervisor } from "./supervisor.ts";
import { toTool } from "./tool.ts";

/** What a server says that it has. */
interface Listing {
  readonly tools: readonly ListedTool[];
  readonly hasResources: boolean;
  readonly instructions: string | undefined;
}

/** Not every server can say that its list has changed, so a list of this age is read again. */
const FRESH_MS = 60_000;

/** A server's tools, which stay the same array until the server lists others. */
export class ServerToolset implements Toolset {
  readonly name: string;
  readonly #server: Server;
  readonly #supervisor: Supervisor;
  readonly #listings = new Backoff();
  #listing: Listing | undefined;
  #tools: readonly Tool[] = [];
  /** Rises whenever the server may have changed its list. */
  #version = 0;
  #listedVersion = -1;
  #triedAt = 0;
  #reading: Promise<void> | undefined;

  constructor(server: Server) {
    this.name = server.name;
    this.#server = server;
    this.#supervisor = new Supervisor(server, () => this.#version++);
  }

  /** A server that fails once it has listed its tools keeps them: a call to one then says what is wrong. */
  async list(signal: AbortSignal): Promise<readonly Tool[]> {
    const wanted = this.#version;
    try {
      // A reading that is under way may have begun before the change.
      while (this.#listedVersion < wanted) await unlessAborted(this.#refresh(), signal);
    } catch (error) {
      if (!this.#listing || signal.aborted) throw error;
    }
    if (Date.now() - this.#triedAt > FRESH_MS) this.#refresh().catch(() => {});
    return this.#tools;
  }

  async instructions(signal: AbortSignal): Promise<string | undefined> {
    await this.list(signal);
    return this.#listing?.instructions;
  }

  close(): Promise<void> {
    return this.#supervisor.close();
  }

  async #refresh(): Promise<void> {
    if (!this.#reading) {
      this.#triedAt = Date.now();
      this.#listings.throwIfWaiting();
      this.#reading = this.#supervisor.use((connection) => this.#read(connection))
        .finally(() => this.#reading = undefined);
      this.#listings.watch(this.#reading);
    }
    await this.#reading;
  }

  async #read(connection: Connection): Promise<void> {
    const server = this.#server;
    await connection.subscribe();
    const version = this.#version;
    const [tools, resources] = await Promise.all([
      within(patienceOf(server), (late) => listTools(server, connection, late)).catch((cause) => {
        throw cause instanceof TroupeError ? cause : fault(server, "did not list its tools", cause);
      }),
      hasResources(connection),
    ]);
    if (!connection.capabilities.tools && !resources) {
      server.host.warn(`The MCP server "${server.name}" offers no tools.`);
    }
    this.#keep({ tools, hasResources: resources, instructions: connection.instructions });
    this.#listedVersion = version;
  }

  #keep(listing: Listing): void {
    if (isDeepStrictEqual(listing, this.#listing)) return;
    const own = listing.tools.map((listed) => toTool(this.#server, listed, this.#supervisor));
    const added = listing.hasResources ? resourceTools(this.#server, this.#supervisor) : [];
    this.#listing = listing;
    this.#tools = [...own, ...added.filter(({ name }) => !own.some((tool) => tool.name === name))];
  }
}
