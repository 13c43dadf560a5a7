import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** A line that matched, counted from 1. A long one is cut down to the part around the match. */
export type Match = readonly [line: number, text: string];

export interface MatchJob {
  readonly pattern: RegExp;
  readonly text: string;
  /** The most matches to find. */
  readonly limit: number;
  /** In milliseconds, from when its turn comes. */
  readonly timeout: number;
}

// Source text and not a module, so that it is the same in a bundle, in a compiled package and from JSR.
const WORKER = `
Promise.all([import("node:worker_threads"), import("node:vm")]).then(([{ parentPort }, vm]) => {
  function match({ pattern, text, limit }) {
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
  parentPort.on("message", (job) => {
    context.work = () => match(job);
    try {
      parentPort.postMessage(script.runInContext(context, { timeout: job.timeout }));
    } catch {
      parentPort.postMessage(null);
    }
  });
});`;

// All searches take turns on one thread. It is never terminated: that crashes Bun, and stops no match on Deno.
let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** Matches a pattern that may backtrack for ever. The thread keeps other runs going, and `vm` times it out. */
export function matchLines(job: MatchJob, signal: AbortSignal): Promise<Match[]> {
  const matches = queue.then(() => takeTurn(job, signal));
  queue = matches.catch(() => {});
  return matches;
}

async function takeTurn(job: MatchJob, signal: AbortSignal): Promise<Match[]> {
  signal.throwIfAborted();
  const thread = worker ??= new Worker(WORKER, { eval: true }).on("error", () => worker = undefined);
  thread.ref();
  thread.postMessage(job);
  const [matches] = await once(thread, "message").finally(() => thread.unref());
  if (matches) return matches;
  throw new Error(
    `the pattern took over ${job.timeout} ms, or too much memory. Avoid nested repeats such as (a+)+`,
  );
}
