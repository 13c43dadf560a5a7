import { hostname } from "node:os";
import process from "node:process";
import type { WorkerInfo } from "../../core/data/queue.ts";
import { now } from "../../core/util/time.ts";

interface MaybeDeno {
  readonly Deno?: { readonly permissions: { querySync(permission: object): { readonly state: string } } };
}

/** How a worker that starts now is shown in the queue's stats. */
export function describeWorker(concurrency: number): WorkerInfo {
  // A worker must not need --allow-sys for a name alone.
  const permission = (globalThis as MaybeDeno).Deno?.permissions.querySync({ name: "sys", kind: "hostname" });
  const host = !permission || permission.state === "granted" ? hostname() : null;
  return { id: crypto.randomUUID(), host, pid: process.pid, concurrency, startedAt: now() };
}
