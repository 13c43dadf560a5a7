import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import process from "node:process";
import type { PluginHost, Troupe, TroupeOptions } from "../../mod.ts";
import { UsageError } from "./exit.ts";
import type { CommonFlags } from "./flags.ts";

/** What a command adds to the flags, or puts in their place, when it loads the team. */
export interface OpenOptions extends TroupeOptions {
  /** The command is about stored runs: it needs no config, and creates no store. */
  readonly recordsOnly?: boolean;
}

type Place = Pick<PluginHost, "dir" | "env">;

const CONFIG_NAMES = ["agents.yaml", "agents.yml", "agents.json", "agents.toml"];

/** The config that the flags or the environment name, or else the one in the working directory. */
export function findConfig(flags: CommonFlags): string | undefined {
  return flags.config ?? (process.env.AGENTS_CONFIG_PATH || configIn("."));
}

export function configIn(dir: string): string | undefined {
  return CONFIG_NAMES.map((name) => join(dir, name)).find((path) => existsSync(path));
}

export function troupeOptions(
  flags: CommonFlags,
  { recordsOnly, ...given }: OpenOptions = {},
): TroupeOptions {
  const config = given.config ?? findConfig(flags) ?? (recordsOnly ? {} : undefined);
  if (config === undefined) {
    throw new UsageError('There is no agents.yaml here. Write one with "troupe init", or name one with -c.');
  }

  const store = (host: Place): string => (recordsOnly ? findExistingStore : findStore)(flags, host);
  return { model: flags.model, store, ...given, config };
}

/** The store, or `memory` in place of a file that is not there. */
export function findExistingStore(flags: CommonFlags, host: Place): string {
  const place = findStore(flags, host);
  return isFile(place) && !existsSync(place) ? "memory" : place;
}

function findStore(flags: CommonFlags, { dir, env }: Place): string {
  const named = flags.store ?? (process.env.TROUPE_STORE || undefined);
  if (named !== undefined) return named;
  // A path in .env starts from that file, as those in the config do.
  const written = env("TROUPE_STORE") || join(dataFolder(dir), "troupe.db");
  return isFile(written) ? resolve(dir, written) : written;
}

function isFile(store: string): boolean {
  return store !== "" && store !== "memory" && !store.includes("://");
}

/** Where the command keeps its own files for the config in `dir`. */
function dataFolder(dir: string): string {
  return join(dir, ".troupe");
}

/** The lines that were typed in `chat`, for the arrow keys. */
export function chatHistoryFile({ config }: Pick<Troupe, "config">): string {
  return join(dataFolder(config.dir), "history");
}

/** It is plain text, and does not say which user a line was typed for. */
export function removeChatHistory(troupe: Troupe): void {
  rmSync(chatHistoryFile(troupe), { force: true });
}

/** Conversations are private, so the default store keeps itself out of any repository around it. */
export function ignoreInGit({ config }: Troupe): void {
  try {
    writeFileSync(join(dataFolder(config.dir), ".gitignore"), "*\n", { flag: "wx" });
  } catch {
    // It is there already, or the store is somewhere else.
  }
}
