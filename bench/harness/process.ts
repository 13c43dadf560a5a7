import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export interface Ended {
  readonly output: string;
  /** From the start to the last output. */
  readonly totalMs: number;
}

const TIMEOUT_MS = 1_800_000;
const INHERITED = ["PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "DENO_DIR", "XDG_CACHE_HOME"];

/** No key, proxy or address of yours reaches a subject, and nothing reports home. */
export const ENVIRONMENT = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.includes(name))),
  NO_COLOR: "1",
  NODE_ENV: "production",
  DENO_NO_UPDATE_CHECK: "1",
  DO_NOT_TRACK: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  MASTRA_TELEMETRY_DISABLED: "1",
  LANGSMITH_TRACING: "false",
  // Without this, LangGraph loses deltas on Deno.
  LANGCHAIN_CALLBACKS_BACKGROUND: "false",
};

/** What a subject may do. It can reach the mock, and no other host. All resolve their packages the same way. */
export const CONFINED = ["-RWES", "--allow-net=127.0.0.1", `--config=${benchPath("deno.json")}`];

/** The path of a file, from the bench folder. */
export function benchPath(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}

export function runDeno(args: readonly string[], env: NodeJS.ProcessEnv = {}): Promise<Ended> {
  return run(process.execPath, ["run", "-q", ...args], env);
}

/** It takes the `node` on the path, which must be 22.16 or later. */
export function runNode(args: readonly string[]): Promise<Ended> {
  return run("node", ["--experimental-strip-types", "--no-warnings", ...args], {});
}

/** Runs a fresh process to its end. It rejects with what the process wrote to standard error. */
async function run(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Promise<Ended> {
  const startedAt = performance.now();
  const child = spawn(program, args, {
    env: { ...ENVIRONMENT, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
  });
  let output = "";
  let totalMs = 0;
  child.stdout.setEncoding("utf8").on("data", (piece: string) => {
    output += piece;
    totalMs = performance.now() - startedAt;
  });
  const [[code, signal], errors] = await Promise.all([once(child, "close"), text(child.stderr)]);
  if (code !== 0) {
    throw new Error(`The process ended with ${signal ?? `code ${code}`}. ${errors.slice(0, 1000)}`);
  }
  return { output: output.trim(), totalMs };
}

/** A process reports in JSON on its last line, whatever a library has printed before. */
export function reportOf<Report>({ output }: Ended): Report {
  return JSON.parse(output.slice(output.lastIndexOf("\n") + 1));
}
