import { once } from "node:events";
import { readFile, stat } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../core/data/errors.ts";
import type { Parsers } from "./parser_thread.ts";

type Parsed<Kind extends keyof Parsers> = Awaited<ReturnType<Parsers[Kind]>>;

/** These formats cannot be read in part. */
const LARGEST_FILE = 50_000_000;
const TIMEOUT_MS = 120_000;
/** A thread that has a limit ends alone when its memory runs out. One that has none ends the process. */
const MEMORY = { maxOldGenerationSizeMb: 1_024 };

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/**
 * Parses a PDF or a Word file. Files take turns on a thread of their own, since the libraries can compute for
 * seconds at a time, and a damaged file can make them throw where no caller can catch it.
 */
export function parse<Kind extends keyof Parsers>(kind: Kind, path: string): Promise<Parsed<Kind>> {
  const parsed = queue.then(() => takeTurn(kind, path));
  queue = parsed.catch(() => {});
  return parsed as Promise<Parsed<Kind>>;
}

async function takeTurn(kind: keyof Parsers, path: string): Promise<unknown> {
  const { size } = await stat(path);
  if (size > LARGEST_FILE) throw new Error(`it has ${size} bytes, and the limit is ${LARGEST_FILE}`);
  const bytes = await readFile(path);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const { value, failure } = await ask({ kind, bytes }, signal).catch((cause) => {
    void worker?.terminate();
    worker = undefined;
    if (signal.aborted) throw new Error(`reading it took over ${TIMEOUT_MS} ms`, { cause });
    if (cause?.code === "ERR_WORKER_OUT_OF_MEMORY") {
      throw new Error("reading it takes too much memory. Split it up", { cause });
    }
    // With a code, the file counts as one to try again.
    throw Object.assign(new Error(`its parser failed (${messageOf(cause)})`, { cause }), { code: "PARSER" });
  });
  if (failure !== undefined) throw new Error(failure);
  return value;
}

async function ask(job: object, signal: AbortSignal): Promise<{ value?: unknown; failure?: string }> {
  if (!worker) {
    const { SOURCE } = await import("./parser_source.ts");
    worker = new Worker(SOURCE, { eval: true, resourceLimits: MEMORY });
    worker.on("error", () => worker = undefined);
    // Deno drops a message that arrives before the thread listens.
    await once(worker, "message", { signal });
  }
  const thread = worker;
  thread.ref();
  thread.postMessage(job);
  const [answer] = await once(thread, "message", { signal }).finally(() => thread.unref());
  return answer;
}
