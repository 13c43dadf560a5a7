import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { ConfigurationError } from "../../mod.ts";
import type { Handler } from "./app.ts";

/** Longer than the idle timeout of the usual proxies, so that they close a connection first. */
const KEEP_ALIVE_MS = 75_000;
const BACKLOG = 4096;
/** How long the last replies get to reach their readers. */
const FLUSH_MS = 2000;

export interface Listener {
  readonly url: string;
  /** Takes no new connection, and drops the open ones once `drained` has resolved and their replies have left. */
  close(drained: Promise<void>): Promise<void>;
}

export async function listen(handler: Handler, host: string, port: number): Promise<Listener> {
  // Left to itself, the adapter replaces the global Request and Response, under the SDKs and the user's tools.
  const respond = getRequestListener(handler, { hostname: "localhost", overrideGlobalObjects: false });
  let answering = 0;
  let onIdle: (() => void) | undefined;
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (incoming, outgoing) => {
    answering++;
    outgoing.on("close", () => --answering || onIdle?.());
    respond(incoming, outgoing);
  });
  const name = isIPv6(host) ? `[${host}]` : host;
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    const why = code === "EADDRINUSE" ? "the port is in use. Choose another." : message;
    throw new ConfigurationError(`Cannot listen on ${name}:${port}: ${why}`, { cause });
  }

  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close(drained): Promise<void> {
      server.close();
      await drained;
      const flushed = Promise.withResolvers<void>();
      const deadline = setTimeout(flushed.resolve, answering ? FLUSH_MS : 0);
      onIdle = flushed.resolve;
      await flushed.promise;
      clearTimeout(deadline);
      server.closeAllConnections();
    },
  };
}
