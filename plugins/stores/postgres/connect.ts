import type { ClientConfig, Pool } from "pg";
import { explain } from "./failures.ts";
import { urlsToTry } from "./tls.ts";

/** Finds the way to connect that the URL allows and the server takes. Every later connection is made that way. */
export async function connect(
  url: string,
  location: string,
  patienceMs: number,
): Promise<{ pool: Pool; config: ClientConfig }> {
  const { Pool, DatabaseError } = (await import("pg")).default;
  const deadline = performance.now() + patienceMs;
  const errors: unknown[] = [];
  for (const connectionString of urlsToTry(url)) {
    const config = {
      connectionString,
      fallback_application_name: "troupe",
      connectionTimeoutMillis: patienceMs,
      keepAlive: true,
      keepAliveInitialDelayMillis: patienceMs,
    };
    const pool = new Pool(config);
    // A dropped connection fails its query, if it has one. Its event would also end the process.
    pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
    try {
      (await pool.connect()).release();
      return { pool, config };
    } catch (error) {
      errors.push(error);
      await pool.end();
    }
    if (performance.now() > deadline) break;
  }
  // The server's own reason says more than a failed handshake.
  throw explain(location, errors.find((error) => error instanceof DatabaseError) ?? errors.at(-1));
}
