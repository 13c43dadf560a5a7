import { spawnSync } from "node:child_process";
import process from "node:process";
import { type Project, TROUPE, until } from "./cli.ts";

const hasScript = spawnSync("sh", ["-c", "script --version"], { encoding: "utf8" }).stdout?.includes(
  "util-linux",
);
if (!hasScript) console.log("util-linux's script is not installed, so the tests in a terminal are skipped.");

/** A test that needs a pseudo-terminal. In CI it always runs. */
export function terminalTest(name: string, fn: () => Promise<void>) {
  Deno.test(name, { ignore: !hasScript && !process.env.CI }, fn);
}

/** Runs the command in a real pseudo-terminal, 80 columns wide. */
export function inTerminal(project: Project, args: string[], env: Record<string, string> = {}) {
  const line = [...TROUPE, ...args].map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(" ");
  const { child, seen, ended } = project.start([], {
    command: ["script", "-qefc", `stty cols 80 rows 24; exec ${line}`, "/dev/null"],
    env: { TERM: "xterm-256color", SHELL: "/bin/sh", ...env },
    stdin: null,
  });
  let read = 0;
  return {
    ended,
    close: () => void child.kill("SIGKILL"),
    type: (keys: string) => void child.stdin!.write(keys),
    /** Waits for text that comes after all that was waited for before. */
    async expect(text: string) {
      await until(
        () => `"${text}" in ${JSON.stringify(seen.stdout.slice(read))}`,
        () => seen.stdout.includes(text, read),
      );
      read = seen.stdout.indexOf(text, read) + text.length;
    },
  };
}
