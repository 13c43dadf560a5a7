import type { Command } from "./command.ts";

type Entry = readonly [summary: string, load: () => Promise<{ default: Command }>];

/** Every command, in the order of `--help`. Only the one that is asked for is loaded. */
export const COMMANDS: Readonly<Record<string, Entry>> = {
  "run": ["Run an agent or a workflow", () => import("./commands/run.ts")],
  "worker": ["Work through the runs in the background", () => import("./commands/worker.ts")],
  "store copy": ["Copy a SQLite store into PostgreSQL", () => import("./commands/store_copy.ts")],
};

/** The summaries of the words that several commands start with, as in `runs list`. */
export const GROUPS: Readonly<Record<string, string>> = {
  runs: "List, show, export and prune the stored runs",
  store: "Look after the store",
};
