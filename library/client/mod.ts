/**
 * A client of a Troupe server, for browsers and other services.
 *
 * @example
 * ```ts
 * import { createClient } from "@troupe/agents/client";
 *
 * const client = createClient({ url: "http://localhost:8000" });
 * console.log(await client.run("assistant", "What is 6 * 7?").text());
 * ```
 *
 * @module
 */
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Client, ClientOptions } from "./api.ts";
import { allowOnly } from "./options.ts";
import { runsOf, sessionsOf } from "./records.ts";
import { Transport } from "./transport.ts";
import { verbsOf } from "./verbs.ts";

export { TroupeError } from "../../core/data/errors.ts";
export type * from "./api.ts";
export { RequestError } from "./transport.ts";

const CLIENT_KEYS = [
  "url",
  "apiKey",
  "headers",
  "retries",
  "fetch",
];

/** Makes a client. It connects to nothing until it is used, and needs no closing. */
export function createClient<Team = unknown>(options: ClientOptions): Client<Team> {
  allowOnly(CLIENT_KEYS, options, "createClient");
  if (!options?.url) throw new ConfigurationError("createClient needs the server's url.");
  const transport = new Transport(options);
  const client: Client = {
    ...verbsOf(transport),
    runs: runsOf(transport),
    sessions: sessionsOf(transport),
    async request(method, path, options) {
      allowOnly(["query", "body", "idempotencyKey", "signal"], options, "request");
      return await transport.request(method, path, options);
    },
  };
  return client as unknown as Client<Team>;
}
