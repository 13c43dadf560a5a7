import { type ChildProcess, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { CHECKOUT, IN_CHECKOUT } from "./checkout.ts";
import { KEY_ENV } from "./keys.ts";

/** The command line that starts `troupe`, with no more than named permissions and loopback. */
export const TROUPE = [
  Deno.execPath(),
  ...["run", "-q", "-RWES", "--allow-run", "--allow-net=127.0.0.1,localhost"],
  ...IN_CHECKOUT,
  join(CHECKOUT, "apps/cli/main.ts"),
];

export interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

export interface StartOptions {
  /** Written to standard input, which is then closed. `null` leaves it open. */
  stdin?: string | Uint8Array | null;
  env?: Record<string, string>;
  /** Stands in for `TROUPE`. */
  command?: string[];
}

export interface Started {
  child: ChildProcess;
  /** What it has written so far. */
  seen: { stdout: string; stderr: string };
  ended: Promise<Ended>;
}

/** Waits for a condition, and resolves to its value. */
export async function until<T>(what: string | (() => string), test: () => T | Promise<T>) {
  for (const end = Date.now() + 60_000; Date.now() < end;) {
    const value = await test();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  throw new Error(`Timed out waiting for ${typeof what === "string" ? what : what()}`);
}

/** A temporary folder to run the real command in: `await using project = new Project({ "agents.yaml": … })`. */
export class Project {
  readonly dir: string;
  /** All that the command gets of the environment. */
  readonly env: Record<string, string | undefined> = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    DENO_DIR: process.env.DENO_DIR,
    DENO_NO_UPDATE_CHECK: "1",
    NO_COLOR: "1",
    ...KEY_ENV,
  };
  readonly #started: Started[] = [];

  constructor(files: Record<string, string | Uint8Array | object> = {}, parent = tmpdir()) {
    this.dir = realpathSync(mkdtempSync(join(parent, "troupe-cli-")));
    for (const [path, content] of Object.entries(files)) this.write(path, content);
  }

  /** An object is written as JSON, which is YAML too. */
  write(path: string, content: string | Uint8Array | object) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), isRaw ? content : JSON.stringify(content, null, 2));
  }

  read(path: string) {
    return readFileSync(join(this.dir, path), "utf8");
  }

  start(args: string[], { stdin = "", env, command = TROUPE }: StartOptions = {}): Started {
    const child = spawn(command[0], [...command.slice(1), ...args], {
      cwd: this.dir,
      env: { ...this.env, ...env },
    });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => seen[name] += text);
    }
    child.stdin.on("error", () => {});
    if (stdin !== null) child.stdin.end(stdin);
    const ended = new Promise<Ended>((resolve) => child.on("close", (code) => resolve({ code, ...seen })));
    this.#started.push({ child, seen, ended });
    return { child, seen, ended };
  }

  run(...args: string[]): Promise<Ended> {
    return this.start(args).ended;
  }

  /** Runs with `--json`, and resolves to what it printed, with the exit code as `exit`. */
  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.run(...args, "--json");
    try {
      return { ...JSON.parse(stdout), exit: code };
    } catch {
      throw new Error(
        `troupe ${args.join(" ")} printed no JSON, and exited with ${code}: ${stdout}${stderr}`,
      );
    }
  }

  async [Symbol.asyncDispose]() {
    for (const { child } of this.#started) {
      if (child.exitCode === null && child.signalCode === null) child.kill("SIGKILL");
    }
    await Promise.all(this.#started.map(({ ended }) => ended));
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}
