import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** A line that matched, counted from 1. A long one is cut down to the part around the match. */
export type Match = readonly [line: number, text: string];

// Source text and not a module, so that it is the same in a bundle, in a compiled package and from JSR.
const WORKER = `
import("node:worker_threads").then(({ parentPort, workerData }) => {
  const pattern = new RegExp(workerData.source, workerData.flags);
  parentPort.on("message", ({ text, limit }) => {
    const lines = text ? text.replace(/\\n$/, "").split("\\n") : [];
    const matches = [];
    for (let index = 0; index < lines.length && matches.length < limit; index++) {
      const line = lines[index];
      const at = line.search(pattern);
      const from = line.length > 300 ? Math.max(0, at - 100) : 0;
      if (at >= 0) matches.push([index + 1, line.slice(from, from + 300)]);
    }
    parentPort.postMessage(matches);
  });
  parentPort.postMessage([]);
});`;

/** Matches on a thread of its own: a pattern that backtracks for ever can only be stopped from outside. */
export class Matcher {
  readonly #worker: Worker;
  readonly #signal: AbortSignal;
  readonly #ready: Promise<unknown>;

  constructor({ source, flags }: RegExp, signal: AbortSignal) {
    this.#worker = new Worker(WORKER, { eval: true, workerData: { source, flags } });
    this.#signal = signal;
    this.#ready = this.#reply();
    // A failure is reported by `match`, if that is ever called.
    this.#ready.catch(() => {});
  }

  async match(text: string, limit: number, timeoutMs: number): Promise<Match[]> {
    await this.#ready;
    this.#worker.postMessage({ text, limit });
    let timer;
    const late = new Promise<never>((_, reject) => {
      const mend = "Simplify it, and avoid nested repeats such as (a+)+";
      timer = setTimeout(
        () => reject(new Error(`the pattern took over ${timeoutMs} ms. ${mend}`)),
        timeoutMs,
      );
    });
    try {
      return await Promise.race([this.#reply(), late]);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }

  async #reply(): Promise<Match[]> {
    return (await once(this.#worker, "message", { signal: this.#signal }))[0];
  }
}
