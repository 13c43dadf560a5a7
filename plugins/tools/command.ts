import { Buffer } from "node:buffer";
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import type { Readable } from "node:stream";
import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import { messageOf, NotDoneError } from "../../core/data/errors.ts";
import { rootOf } from "./files/fence.ts";
import type { Settings } from "./settings.ts";

/** A list of what may pass, since a credential can have any name. */
const INHERITED = "PATH HOME USER LOGNAME LANG LC_ALL TZ TMPDIR SystemRoot PATHEXT USERPROFILE TEMP TMP"
  .split(" ");
/** How long output may keep arriving once the program has ended. */
const DRAIN_MS = 1_000;
/** A program that prints this much more than is kept is taken for one that never stops. */
const MOST_DISCARDED = 50_000_000;
const WINDOWS = process.platform === "win32";

export interface CommandResult {
  readonly exit_code: number | null;
  readonly signal?: string;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program without a shell, and ends whatever it started once it exits or `signal` aborts. */
export async function runCommand(
  { command, args = [] }: {
    readonly command: string;
    readonly args?: readonly string[];
  },
  settings: Settings["run_command"],
  host: PluginHost,
  signal: AbortSignal,
): Promise<CommandResult> {
  const child = await start([command, ...args], settings, host, signal).catch((cause) => {
    throw cause instanceof NotDoneError ? cause : cannotStart(command, cause);
  });
  const end = (): void => endTree(child);
  const [stdout, stderr] = [child.stdout, child.stderr].map((pipe) => collect(pipe, settings.max_bytes, end));
  const closed = new Promise((resolve) => child.once("close", resolve));
  signal.addEventListener("abort", end);
  if (signal.aborted) end();
  process.on("exit", end);
  let timer;
  try {
    const [code, killedBy] = await once(child, "exit");
    end();
    await Promise.race([closed, new Promise((resolve) => timer = setTimeout(resolve, DRAIN_MS))]);
    if (signal.aborted) throw stoppedEarly(command, signal.reason);
    if (settings.sandbox && code === 1 && stderr().startsWith("bwrap: ")) {
      throw new NotDoneError(`Cannot run "${command}" in the sandbox: ${stderr().trim()}`);
    }
    return { exit_code: code, ...killedBy && { signal: killedBy }, stdout: stdout(), stderr: stderr() };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
    process.off("exit", end);
    child.stdout?.destroy();
    child.stderr?.destroy();
  }
}

async function start(
  command: readonly string[],
  settings: Settings["run_command"],
  host: PluginHost,
  signal: AbortSignal,
): Promise<ChildProcess> {
  const cwd = await rootOf(settings, host);
  const env = Object.fromEntries(
    INHERITED.map((name) => [name, host.env(name)]).filter(([, value]) => value),
  );
  const [program, ...words] = settings.sandbox
    ? await (await import("./sandbox.ts")).sandboxed(command, env, settings, host)
    : command;
  signal.throwIfAborted();
  // Detached, it leads a process group that one signal ends.
  const child = spawn(program, words, { cwd, env, detached: !WINDOWS, stdio: ["ignore", "pipe", "pipe"] });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  return child;
}

function endTree({ pid, exitCode }: ChildProcess): void {
  if (!pid) return;
  try {
    if (!WINDOWS) process.kill(-pid, "SIGKILL");
    else if (exitCode === null) {
      spawn("taskkill", ["/pid", String(pid), "/t", "/f"]).on("error", () => {});
    }
  } catch {
    // The group is already empty.
  }
}

/** Keeps the start of a stream, and drains the rest so that the program is not blocked. `stop` ends a flood. */
function collect(pipe: Readable | null, maxBytes: number, stop: () => void): () => string {
  const kept: Uint8Array[] = [];
  let size = 0;
  const flooded = (): boolean => size > maxBytes + MOST_DISCARDED;
  pipe?.on("data", (chunk: Uint8Array) => {
    if (flooded()) return;
    if (size < maxBytes) kept.push(chunk.subarray(0, maxBytes - size));
    size += chunk.length;
    if (flooded()) stop();
  });
  return () => {
    const text = Buffer.concat(kept).toString();
    if (flooded()) {
      return `${text}\n[Cut: the program was stopped, as it printed over ${MOST_DISCARDED} bytes.]`;
    }
    return size > maxBytes ? `${text}\n[Cut: ${size} bytes in all.]` : text;
  };
}

function stoppedEarly(command: string, cause: unknown): Error {
  const message = `"${command}" was stopped, and may have done some of its work: ${messageOf(cause)}`;
  return new OutcomeUnknownError(message, { cause });
}

function cannotStart(command: string, cause: NodeJS.ErrnoException): Error {
  const hint = /\s/.test(command)
    ? " There is no shell: give the program as command, and the rest as args."
    : "";
  const reason = cause.code === "ENOENT" ? "there is no such program" : messageOf(cause);
  return new NotDoneError(`Cannot run "${command}": ${reason}.${hint}`, { cause });
}
