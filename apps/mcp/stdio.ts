import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { Troupe } from "../../mod.ts";
import { serverFor } from "./server.ts";

/** The SDK's transport closes when its input ends, its output breaks or a message is too long. */
class Transport extends StdioServerTransport {
  readonly closed = Promise.withResolvers<void>();

  override async close(): Promise<void> {
    await super.close();
    this.closed.resolve();
  }
}

export async function serve(troupe: Troupe): Promise<void> {
  const transport = new Transport();
  const { log, info, debug } = console;
  // Standard output is the protocol's, and a plugin's `console.log` would break it.
  console.log = console.info = console.debug = console.error;
  const server = serveStdio(() => serverFor(troupe), { transport });
  try {
    await transport.closed.promise;
  } finally {
    await server.close();
    Object.assign(console, { log, info, debug });
  }
}
