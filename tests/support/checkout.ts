import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

export const CHECKOUT = fileURLToPath(new URL("../../", import.meta.url));

/** Deno's flags for the checkout's config and its packages. */
export const IN_CHECKOUT = ["--config", join(CHECKOUT, "deno.json")];

export const read = (path: string) => readFileSync(join(CHECKOUT, path), "utf8");

/** The public entry points, as paths by subpath. */
export const ENTRY_POINTS: Record<string, string> = JSON.parse(read("deno.json")).exports;

const NOT_OURS = /^(node_modules|dist|coverage|scratch|\.git|\.next|\.troupe|\.env|.*\.tgz)$/;

/** The project's files that match, committed or not. */
export function filesMatching(pattern: RegExp, folder = ""): string[] {
  return readdirSync(join(CHECKOUT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = folder + entry.name;
    if (NOT_OURS.test(entry.name)) return [];
    return entry.isDirectory() ? filesMatching(pattern, `${path}/`) : pattern.test(path) ? [path] : [];
  });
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

/** Makes a repository of the working tree, so that changes are tested before they are committed. */
export async function cloneTo(path: string, pattern = /./) {
  for (const file of filesMatching(pattern)) await cp(join(CHECKOUT, file), join(path, file));
  const git = ["git", "-c", "user.name=Troupe", "-c", "user.email=troupe@example.invalid"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Release"]]) {
    await exec([...git, ...args], path);
  }
}
