import { readdir, stat } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Plugin, PluginHost, PluginSource } from "../../core/contracts/plugin.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { importFailure } from "../../core/util/import_failure.ts";

const MODULE = /\.m?[jt]s$/;
const NOT_A_PLUGIN = /^[._]|\.d\.m?ts$|[._]test\.m?[jt]s$/;
/** Enough for large packages on a slow machine. */
const PATIENCE_MS = 60_000;

/** The plugins in a file, or in each module of a folder. A source loads its module, and throws where it cannot. */
export async function pluginsAt(
  path: string,
  patienceMs = PATIENCE_MS,
): Promise<{ file: string; source: PluginSource }[]> {
  const names = await readdir(path).catch(() => undefined);
  const files = names?.filter((name) => MODULE.test(name) && !NOT_A_PLUGIN.test(name)).sort()
    .map((name) => join(path, name));
  return (files ?? [path]).map((file) => ({
    file,
    source: (host) => inTime(load(file, host, files !== undefined), patienceMs),
  }));
}

function inTime(loading: Promise<Plugin>, ms: number): Promise<Plugin> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`it was still loading after ${ms} ms.`)), ms);
    loading.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function load(file: string, host: PluginHost, inFolder: boolean): Promise<Plugin> {
  const { mtimeMs } = await stat(file).catch((cause) => {
    throw cause.code === "ENOENT" ? new Error("there is no such file or folder.") : cause;
  });
  const url = urlOf(file, mtimeMs);
  const exports: Record<string, unknown> = await import(/* webpackIgnore: true */ url).catch((cause) => {
    throw new Error(importFailure(cause), { cause });
  });
  const main = exports.default;
  if (typeof main === "function") return await main(host);
  if (main !== undefined && !isTool(main) && !Array.isArray(main)) return main as Plugin;
  const tools = [...new Set(Object.values(exports).flat())].filter(isTool);
  // In a folder, a module with no default export may be one that the others import.
  if (tools.length || (inFolder && main === undefined)) return { name: basename(file, extname(file)), tools };
  throw new Error("it exports neither a plugin by default, nor any tool.");
}

const firstSeen = new Map<string, number>();

/** A module is cached by its URL, so one that has changed since this process first loaded it needs a new one. */
function urlOf(file: string, mtimeMs: number): string {
  if (!firstSeen.has(file)) firstSeen.set(file, mtimeMs);
  return pathToFileURL(file).href + (firstSeen.get(file) === mtimeMs ? "" : `?changed=${mtimeMs}`);
}

/** One that lacks only its name or its `run` counts too, so that the slip is reported and not passed over. */
function isTool(value: unknown): value is Tool {
  const { name, description, parameters, run, execute } = Object(value);
  if (typeof value !== "object") return false;
  if (typeof run === "function") return typeof (name ?? description) === "string";
  return typeof name === "string" && typeof description === "string" && Boolean(parameters ?? execute);
}
