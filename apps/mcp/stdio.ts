import process from "node:process";
import type { Troupe } from "../../mod.ts";
import { StdioServerTransport } from "./sdk.ts";
import { serverFor } from "./server.ts";

export async function serve(troupe: Troupe): Promise<void> {
  const server = serverFor(troupe);
  const { promise: left, resolve: leave } = Promise.withResolvers<unknown>();
  const { log, info, debug } = console;
  // Standard output is the protocol's, and a plugin's `console.log` would break it.
  console.log = console.info = console.debug = console.error;
  server.onclose = () => leave(undefined);
  process.stdin.once("end", leave).once("close", leave);
  process.stdout.on("error", leave);
  try {
    await server.connect(new StdioServerTransport());
    await left;
  } finally {
    await server.close();
    Object.assign(console, { log, info, debug });
  }
}
