import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import type { Settings } from "../settings.ts";
import { workingDirectory } from "./fence.ts";
import { readTextFile, reasonOf, withCutNote } from "./text_file.ts";

export async function readFile(
  path: string,
  settings: Settings["file_reader"],
  host: PluginHost,
): Promise<string> {
  const fence = await workingDirectory(settings, host);
  const file = await readTextFile(await fence.enter(path), settings.max_bytes)
    .catch((cause) => {
      throw new Error(`Cannot read "${path}": ${reasonOf(cause)}.`, { cause });
    });
  return file.size ? withCutNote(file) : "[The file is empty.]";
}

export async function listFiles(
  path: string,
  settings: Settings["list_files"],
  host: PluginHost,
): Promise<string> {
  const fence = await workingDirectory(settings, host);
  const folder = await fence.enter(path);
  const entries = await readdir(folder, { withFileTypes: true }).catch(
    (cause) => {
      throw new Error(`Cannot list "${path}": ${reasonOf(cause)}.`, { cause });
    },
  );
  const names = entries
    .filter(({ name }) => !fence.hides(join(folder, name)))
    .map((entry) => entry.isDirectory() ? `${entry.name}/` : entry.name)
    .sort();
  const more = names.splice(settings.max_results).length;
  if (more) names.push(`[Cut: ${more} more.]`);
  return names.join("\n") || "[The folder is empty.]";
}
