import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** A line that matched, counted from 1. A long one is cut down to the part around the match. */
export type Match = readonly [line: number, text: string];

// Source text and not a module, so that it is the same in a bundle, in a compiled package and from JSR.
const WORKER = `
Promise.all([import("node:worker_threads"), import("node:vm")]).then(([{ parentPort, workerData }, vm]) => {
  const pattern = new RegExp(workerData.source, workerData.flags);
  function match(text, limit) {
    const lines = text ? text.replace(/\\n$/, "").split("\\n") : [];
    const matches = [];
    for (let index = 0; index < lines.length && matches.length < limit; index++) {
      const line = lines[index];
      const at = line.search(pattern);
      const from = line.length > 300 ? Math.max(0, at - 100) : 0;
      if (at >= 0) matches.push([index + 1, line.slice(from, from + 300)]);
    }
    return matches;
  }
  const script = new vm.Script("work()");
  const context = vm.createContext({});
  parentPort.on("message", ({ text, limit, timeout }) => {
    context.work = () => match(text, limit);
    try {
      parentPort.postMessage(script.runInContext(context, { timeout }));
    } catch {
      parentPort.postMessage(null);
    }
  });
});`;

/**
 * Matches a pattern that may backtrack for ever. A thread keeps it from blocking other runs, and `vm`'s
 * timeout stops it: on Deno, a terminated worker goes on with its match.
 */
export class Matcher {
  readonly #worker: Worker;
  readonly #signal: AbortSignal;

  constructor({ source, flags }: RegExp, signal: AbortSignal) {
    // `match` reports an error. This listener keeps one that comes between matches from ending the process.
    this.#worker = new Worker(WORKER, { eval: true, workerData: { source, flags } }).on("error", () => {});
    this.#signal = signal;
  }

  async match(text: string, limit: number, timeout: number): Promise<Match[]> {
    this.#worker.postMessage({ text, limit, timeout });
    const [matches] = await once(this.#worker, "message", { signal: this.#signal });
    if (matches) return matches;
    throw new Error(
      `the pattern took over ${timeout} ms, or too much memory. Avoid nested repeats such as (a+)+`,
    );
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
