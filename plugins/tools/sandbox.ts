import { existsSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import { NotDoneError } from "../../core/data/errors.ts";
import { type Fence, isInside, resolveLinks, workingDirectory } from "./files/fence.ts";
import { setupFilesOf } from "./files/setup_files.ts";

/** Without `--cap-drop`, root would keep the right to undo the mounts. */
const ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"];
/** What programs need in order to start. The rest of /etc can hold credentials. */
const SYSTEM = [
  ...["usr", "opt", "bin", "sbin", "lib", "lib32", "lib64"].map((name) => `/${name}`),
  ...["alternatives", "ld.so.cache", "localtime", "passwd", "group"].map((name) => `/etc/${name}`),
];
/** Too large to search for environment files before each command. */
const UNSEARCHED = [".git", "node_modules"];

/** The command line that runs `command` under bubblewrap. */
export async function sandboxed(
  command: readonly string[],
  env: Readonly<Record<string, string>>,
  settings: { readonly root?: string },
  host: PluginHost,
): Promise<string[]> {
  const fence = await workingDirectory(settings, host);
  const { root } = fence;
  const bubblewrap = await findBubblewrap(env.PATH ?? "", root);
  const inRoot = (path: string): boolean => isInside(root, path) && existsSync(path);
  const readOnly = (await setupFilesOf(host)).filter(inRoot);
  const hidden = [...new Set([...await privateUnder(root, fence), ...await privateInSystem(fence, host)])];
  // A mount point cannot be renamed, which would take a file out from under its protection for the next command.
  const pinned = [...readOnly, ...fence.privateFiles.filter(inRoot)].flatMap((path) => foldersTo(path, root));
  return [
    bubblewrap,
    ISOLATION,
    Object.entries({ ...env, HOME: "/tmp", TMPDIR: "/tmp" }).flatMap((entry) => ["--setenv", ...entry]),
    SYSTEM.flatMap((path) => ["--ro-bind-try", path, path]),
    ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
    // The outer mounts come first, as each covers what was mounted under it.
    hidden.filter((path) => !isInside(root, path)).flatMap(cover),
    [...new Set([root, ...pinned])].sort().flatMap((path) => ["--bind", path, path]),
    readOnly.flatMap((path) => ["--ro-bind", path, path]),
    hidden.filter((path) => isInside(root, path)).flatMap(cover),
    ["--remount-ro", "/", "--chdir", root, "--", ...command],
  ].flat();
}

/** A command can write to the root, so a `bwrap` in there is not trusted. */
async function findBubblewrap(searchPath: string, root: string): Promise<string> {
  for (const folder of searchPath.split(delimiter).filter(isAbsolute)) {
    const program = join(folder, "bwrap");
    if (existsSync(program) && !isInside(root, await resolveLinks(folder))) return program;
  }
  throw new NotDoneError(
    "tool_settings.run_command.sandbox needs bubblewrap, and there is no bwrap on the PATH. " +
      'It runs only on Linux: install it with "apt install bubblewrap" or the like.',
  );
}

/** Links are left alone: what they lead to is either found by its own name or out of view. */
async function privateUnder(folder: string, fence: Fence): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) continue;
    if (fence.hides(path)) found.push(path);
    else if (entry.isDirectory() && !UNSEARCHED.includes(entry.name)) {
      // A folder that cannot be listed is hidden whole, as a command could make it readable.
      found.push(...await privateUnder(path, fence).catch(() => existsSync(path) ? [path] : []));
    }
  }
  return found;
}

/** A team may live in a system folder, such as /usr/src/app, with its root elsewhere. */
async function privateInSystem(fence: Fence, host: PluginHost): Promise<string[]> {
  const folders = [await resolveLinks(host.dir), ...fence.privateFiles.map(dirname)]
    .filter((folder) => SYSTEM.some((system) => isInside(system, folder)) && existsSync(folder));
  const found: string[] = [];
  for (const folder of folders) {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (!entry.isSymbolicLink() && fence.hides(path)) found.push(path);
    }
  }
  return found;
}

function cover(path: string): string[] {
  return statSync(path).isDirectory()
    ? ["--tmpfs", path, "--remount-ro", path]
    : ["--ro-bind", "/dev/null", path];
}

/** The folders between the root and a path in it. */
function foldersTo(path: string, root: string): string[] {
  const folder = dirname(path);
  return path === root || folder === root ? [] : [...foldersTo(folder, root), folder];
}
