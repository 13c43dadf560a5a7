import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import process from "node:process";
import { messageOf } from "../../core/data/errors.ts";
import { within } from "./server.ts";

export interface Launch {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
}

/** How long a program gets to leave once its input closes, and then once it is asked to. */
const AFTER_EOF_MS = 300;
const AFTER_SIGTERM_MS = 1_000;
/** How long output may keep arriving once the program has ended. */
const DRAIN_MS = 200;
/** No handler runs in a process that is killed, but its pipes close. This waits for that, and ends group $1. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

/** A program and all that it starts, none of which outlives this process or keeps it alive. */
export class ProcessGroup {
  readonly child: ChildProcess;
  readonly started: Promise<unknown>;
  /** Says how the program ended, once the rest of its group has too. */
  readonly ended: Promise<string>;
  #stopping: Promise<void> | undefined;
  #gone = false;

  constructor(launch: Launch) {
    const { command, args, cwd, env } = launch;
    if (!existsSync(cwd)) throw new Error(`its folder ${cwd} does not exist.`);
    // Detached, it leads a group that one signal ends, and Ctrl-C at the terminal passes it by.
    this.child = inBackground(spawn(command, args, { cwd, env, detached: true }));
    this.started = once(this.child, "spawn").catch((cause) => Promise.reject(cannotStart(launch, cause)));
    this.ended = this.child.pid ? this.#watch(this.child.pid) : Promise.resolve("it never ran.");
  }

  /** Closes its input, then asks it to end, and then ends it. */
  stop(): Promise<void> {
    const endsIn = (ms: number): Promise<boolean> => within(ms, this.ended).then(() => true, () => false);
    return this.#stopping ??= (async () => {
      this.child.stdin?.end();
      if (await endsIn(AFTER_EOF_MS)) return;
      this.#signal("SIGTERM");
      if (await endsIn(AFTER_SIGTERM_MS)) return;
      this.#signal("SIGKILL");
      await endsIn(AFTER_SIGTERM_MS);
    })();
  }

  async #watch(pid: number): Promise<string> {
    const { child } = this;
    const watchdog = inBackground(
      spawn("/bin/sh", ["-c", WATCHDOG, "troupe-watchdog", String(pid)], {
        detached: true,
        env: { PATH: "/usr/bin:/bin" },
        stdio: ["pipe", "ignore", "ignore"],
      }),
    );
    const drained = new Promise((resolve) => child.once("close", resolve));
    await new Promise((resolve) => child.once("exit", resolve));
    // A launcher dies at once of a signal that the server behind it is still acting on.
    await within(this.#stopping ? AFTER_SIGTERM_MS : DRAIN_MS, drained).catch(() => {});
    this.#signal("SIGKILL");
    this.#gone = true;
    watchdog.kill("SIGKILL");
    for (const pipe of [...child.stdio, watchdog.stdin]) pipe?.destroy();
    const { signalCode, exitCode } = child;
    return signalCode ? `it was ended by ${signalCode}.` : `it exited with code ${exitCode}.`;
  }

  #signal(name: "SIGTERM" | "SIGKILL"): void {
    try {
      if (!this.#gone) process.kill(-this.child.pid!, name);
    } catch {
      // The group is already empty.
    }
  }
}

/** Keeps a child from holding this process open, or ending it with a broken pipe. */
function inBackground(child: ChildProcess): ChildProcess {
  child.on("error", () => {});
  if (!child.pid) return child;
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr] as (Socket | null)[]) {
    pipe?.on("error", () => {}).unref?.();
  }
  return child;
}

function cannotStart({ command }: Launch, cause: NodeJS.ErrnoException): Error {
  if (cause.code !== "ENOENT") {
    return new Error(`"${command}" cannot be run (${messageOf(cause)}).`, { cause });
  }
  const hint = /\s/.test(command) ? " Give the program as command, and the rest as args." : "";
  return new Error(`there is no program "${command}".${hint}`, { cause });
}
