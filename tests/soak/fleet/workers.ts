// Workers' processes, seen from outside.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { linkTo } from "./link.ts";
import type { Site } from "./team.ts";

/** An event that a worker heard, and so was told that the store has. */
export interface Heard {
  runId: string;
  seq: number;
  time: string;
}

export type Worker = Awaited<ReturnType<typeof startWorker>>;

/** Resolves once it has opened the store, through a link of its own. It takes runs from `work` on. */
export async function startWorker(server: () => string, site: Omit<Site, "store">, heard: Heard[] = []) {
  const link = await linkTo(server);
  const script = fileURLToPath(new URL("worker.ts", import.meta.url));
  const flags = ["-q", "-RWES", "--allow-net=127.0.0.1"];
  const child = spawn(Deno.execPath(), [
    "run",
    ...flags,
    script,
    JSON.stringify({ ...site, store: link.url }),
  ]);
  const ended = once(child, "close");
  const { promise: ready, resolve: onReady } = Promise.withResolvers<void>();
  const worker = {
    link,
    pid: child.pid!,
    /** The runs that it has taken, and not been heard to leave. */
    runs: new Set<string>(),
    events: 0,
    /** When it began to work. */
    since: 0,
    stderr: "",
    hasEnded: false,
    work: () => (child.stdin.write("\n"), Object.assign(worker, { since: Date.now() })),
    kill: () => (child.kill("SIGKILL"), ended),
    [Symbol.asyncDispose]: () => worker.kill().then(link[Symbol.asyncDispose]),
  };
  child.stdin.on("error", () => {});
  child.stderr.on("data", (text) => worker.stderr += text);
  createInterface(child.stdout).on("line", (line) => {
    if (line === "ready") return onReady();
    const [runId, seq, time, type] = line.split(" ");
    worker.events++;
    // A worker that loses a run says that it failed, and stores nothing.
    if (type !== "run.failed") heard.push({ runId, seq: Number(seq), time });
    if (type.startsWith("run.") && type !== "run.resumed") worker.runs.delete(runId);
    else worker.runs.add(runId);
  });
  await Promise.race([ready, ended.then(() => worker.hasEnded = true)]);
  return worker;
}
