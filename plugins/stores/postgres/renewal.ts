import type { ClientConfig } from "pg";
import type { Renewal } from "../sql/lease_thread.ts";
import { SOURCE as DRIVER } from "./driver_source.ts";

const SOURCE = `async ({ config, texts }, ttlMs, leases) => {
  const { Client } = globalThis.pg ??= ${DRIVER};
  // One try at a server that has gone silent must leave time for another.
  const client = new Client({ ...config, connectionTimeoutMillis: 2000, query_timeout: ttlMs }).on("error", () => {});
  try {
    await client.connect();
    for (const text of texts) await client.query(text, [ttlMs, leases]);
  } finally {
    // A silent server never answers a goodbye, and the next renewal must not wait for one.
    client.end();
    setTimeout(() => client.connection.stream.destroy(), 1000).unref();
  }
}`;

/**
 * The blocked thread may be inside a transaction that has locked a run. So the other runs are renewed first, and
 * then the thread queues for that lock, ahead of any process that would take the run once the server frees it.
 */
export function renewalOf(config: ClientConfig): Renewal {
  const texts = ["SKIP LOCKED", ""].map((wait) => `
    UPDATE troupe.runs SET expires_at = troupe.clock() + $1 WHERE no IN (
      SELECT no FROM troupe.runs WHERE (id, owner) IN (SELECT value ->> 0, value ->> 1 FROM json_array_elements($2))
      FOR NO KEY UPDATE ${wait})`);
  return { source: SOURCE, data: { config, texts } };
}
