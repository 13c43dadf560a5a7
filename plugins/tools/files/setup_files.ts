import { readdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import { resolveLinks } from "./fence.ts";

/** A file with one of these names would be taken for the config at the next start. */
const DEFAULT_CONFIGS = ["agents.yaml", "agents.yml", "agents.json", "agents.toml"];

/** The files and folders that decide what agents may do, so that no agent may change them. Links are resolved. */
export async function setupFilesOf(
  host: PluginHost,
): Promise<string[]> {
  const paths = [
    ...host.setupFiles ?? await possibleConfigs(host.dir),
    ...DEFAULT_CONFIGS.map((name) => join(host.dir, name)),
  ];
  return Promise.all(paths.map((path) => resolveLinks(resolve(path))));
}

/** Where the host does not name its config, any file that could be it counts. */
async function possibleConfigs(dir: string): Promise<string[]> {
  const names = await readdir(dir);
  return names.filter((name) => /\.(ya?ml|json|toml)$/i.test(name)).map((name) => join(dir, name));
}
