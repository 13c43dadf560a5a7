import type { Renewal } from "../sql/lease_thread.ts";
import { RENEW } from "../sql/runs.ts";
import { translate } from "./connection.ts";

const SOURCE = `async ({ path, text }, ttlMs, leases) => {
  // Node 22 calls the module experimental as it loads.
  process.emitWarning = () => {};
  const db = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(path);
  try {
    db.exec("PRAGMA busy_timeout = " + ttlMs + "; PRAGMA synchronous = NORMAL");
    db.prepare(text).run(ttlMs, leases);
  } finally {
    db.close();
  }
}`;

export function renewalOf(path: string): Renewal {
  return { source: SOURCE, data: { path, text: translate(RENEW) } };
}
