import { Worker } from "node:worker_threads";
import type { Lease } from "../../../core/contracts/store.ts";
import { toColumn } from "./columns.ts";

/** How the thread renews leases in one kind of database. */
export interface Renewal {
  /** The source of `async (data, ttlMs, leases) => void`, where `leases` is a JSON list of ids and owners. */
  readonly source: string;
  readonly data: unknown;
}

// Source text and not a module, so that it is the same in a bundle, in a compiled package and from JSR.
function sourceOf(renewal: string): string {
  return `
  import("node:worker_threads").then(({ parentPort, workerData }) => {
    const renew = ${renewal};
    const held = new Map();
    let heardAt, renewedAt, timer, period, busy = false;

    async function renewOverdue() {
      if (busy || Date.now() - renewedAt < 2 * period) return;
      const silentMs = performance.now() - heardAt;
      const kept = [...held.values()].filter(({ maxBlockedMs }) => silentMs < maxBlockedMs);
      busy = true;
      for (const [ttlMs, leases] of Map.groupBy(kept, ({ ttlMs }) => ttlMs)) {
        await renew(workerData, ttlMs, JSON.stringify(leases.map(({ lease }) => lease))).catch(() => {});
      }
      busy = false;
    }

    parentPort.on("message", function receive({ add, remove, renewed, close }) {
      heardAt = performance.now();
      renewedAt = renewed ?? (held.size ? renewedAt : Date.now());
      if (add) held.set(JSON.stringify(add.lease), add);
      if (remove) held.delete(JSON.stringify(remove));
      if (close) held.clear();
      const wanted = held.size ? Math.min(period ?? Infinity, (add?.ttlMs ?? Infinity) / 6) : undefined;
      if (wanted !== period) {
        clearInterval(timer);
        period = wanted;
        if (period) timer = setInterval(renewOverdue, period);
      }
      if (close) parentPort.off("message", receive);
    });
  });`;
}

/** A thread that renews leases once this one has not done so for a third of a lease. It starts on first use. */
export class LeaseThread {
  readonly #renewal: Renewal;
  #worker: Worker | undefined;
  #ended = false;

  constructor(renewal: Renewal) {
    this.#renewal = renewal;
  }

  add({ runId, owner }: Lease, ttlMs: number, maxBlockedMs: number): void {
    if (!this.#worker && !this.#ended) this.#start();
    this.#worker?.postMessage({
      add: { lease: [toColumn(runId), owner], ttlMs: Math.ceil(ttlMs), maxBlockedMs },
    });
  }

  remove({ runId, owner }: Lease): void {
    this.#worker?.postMessage({ remove: [toColumn(runId), owner] });
  }

  /** Tells the thread of a renewal that this one began at a time, and has finished. */
  renewed(at: number): void {
    this.#worker?.postMessage({ renewed: at });
  }

  /** Lets the thread end by itself, as terminating one crashes Bun. */
  close(): void {
    this.#worker?.postMessage({ close: true });
    this.#end();
  }

  /** Without a thread, the heartbeat of this one goes on alone. */
  #start(): void {
    try {
      const { source, data } = this.#renewal;
      this.#worker = new Worker(sourceOf(source), { eval: true, workerData: data }).on(
        "error",
        () => this.#end(),
      );
      this.#worker.unref();
    } catch {
      this.#end();
    }
  }

  #end(): void {
    this.#ended = true;
    this.#worker = undefined;
  }
}
