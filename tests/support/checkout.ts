import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../../", import.meta.url));

export const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");

/** The public entry points, as paths by subpath. */
export const ENTRY_POINTS: Record<string, string> = JSON.parse(read("deno.json")).exports;

/** The project's files that match, committed or not. */
export function filesMatching(pattern: RegExp): string[] {
  const listed = execFileSync(
    "git",
    ["ls-files", "-co", "--exclude-standard"],
    { cwd: CHECKOUT, encoding: "utf8" },
  );
  return listed.split("\n").filter((path) => pattern.test(path) && existsSync(join(CHECKOUT, path)));
}

/** Runs a program to its end, and resolves to its output. A failure rejects with all that it wrote. */
export function exec(
  [program, ...args]: string[],
  cwd = CHECKOUT,
  env = {},
): Promise<string> {
  const options = {
    cwd,
    env: { ...process.env, NO_COLOR: "1", ...env },
    maxBuffer: 2 ** 28,
  };
  return new Promise((resolve, reject) => {
    execFile(
      program,
      args,
      options,
      (error, stdout) => error ? reject(new Error(error.message + stdout)) : resolve(stdout),
    )
      .stdin?.end();
  });
}

export const deno = (...args: string[]) => exec([Deno.execPath(), ...args]);
