import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, on, once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import { benchPath, CONFINED } from "../../harness/process.ts";

export const CONFIG: string = benchPath("features/workers/agents.yaml");
export const SLOTS = 10;
const PATIENCE_MS = 120_000;

export interface Fleet extends AsyncDisposable {
  /** The next line that any worker prints, which is a run's result or the stuck model's word. */
  next(): Promise<{ line: string; worker: ChildProcess }>;
}

/** Starts `troupe worker` processes, and resolves once all are working. */
export async function startFleet(store: string, size: number): Promise<Fleet> {
  const printed = new EventEmitter();
  const lines = on(printed, "line", { signal: AbortSignal.timeout(PATIENCE_MS) });
  const command = [benchPath("../apps/cli/main.ts"), "worker", "-c", CONFIG, "--store", store, "--json"];
  const workers = Array.from({ length: size }, () => {
    const worker = spawn(process.execPath, ["run", "-q", ...CONFINED, ...command, `--concurrency=${SLOTS}`]);
    createInterface(worker.stdout).on("line", (line) => printed.emit("line", { line, worker }));
    return worker;
  });
  const closed = Promise.all(workers.map((worker) => once(worker, "close")));
  const fleet: Fleet = {
    next: async () => (await lines.next()).value[0],
    async [Symbol.asyncDispose](): Promise<void> {
      for (const worker of workers) worker.kill("SIGKILL");
      await Promise.all([closed, lines.return?.()]);
    },
  };
  const greetings = await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
  const refusal = greetings.map(String).find((text) => !text.startsWith("Working"));
  if (refusal === undefined) return fleet;
  await fleet[Symbol.asyncDispose]();
  throw new Error(`A worker did not start. ${refusal}`);
}
