import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Where a browser comes back to, on this machine. */
export interface Callback {
  readonly url: string;
  /** Only a visit that brings this back counts. */
  readonly state: string;
  /** The query of that visit. */
  readonly visited: Promise<URLSearchParams>;
  close(): void;
}

export async function listenForCallback(port = 0): Promise<Callback> {
  const state = randomUUID();
  const { promise: visited, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const query = URL.parse(request.url ?? "", "http://127.0.0.1")?.searchParams;
    const headers = { "content-type": "text/plain; charset=utf-8", connection: "close" };
    if (query?.get("state") !== state) {
      response.writeHead(400, headers).end("This is not the login that Troupe is waiting for.");
      return;
    }
    response.writeHead(200, headers).end(
      "You can close this page and go back to Troupe.",
      () => resolve(query),
    );
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    visited,
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}
