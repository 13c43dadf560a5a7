import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import process from "node:process";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import { NotDoneError } from "../../../core/data/errors.ts";
import { reasonOf } from "./text_file.ts";

const PRIVATE_NAME =
  /^\.(troupe|ssh|aws|gnupg|netrc|npmrc|pypirc|pgpass|git-credentials)$|^\.env(rc)?($|[._~-])|\.env$/i;

/** A folder that paths cannot leave, without the credentials and the run records in it. */
export class Fence {
  /** With its links resolved. */
  readonly root: string;
  /** What is private whatever its name, with its links resolved. */
  readonly privateFiles: readonly string[];
  readonly #label: string;

  private constructor(root: string, label: string, privateFiles: readonly string[]) {
    this.root = root;
    this.#label = label;
    this.privateFiles = privateFiles;
  }

  /** `label` names the folder in errors. `privateFiles` are refused besides those whose names give them away. */
  static async around(folder: string, label: string, privateFiles: readonly string[] = []): Promise<Fence> {
    const files = [join(folder, ".env"), ...privateFiles].map((file) => resolveLinks(resolve(file)));
    return new Fence(await resolveLinks(resolve(folder)), label, await Promise.all(files));
  }

  /** Where a path really leads. It throws unless that is inside, and says nothing of what exists outside. */
  async enter(path: string): Promise<string> {
    const written = resolve(this.root, path);
    const real = await resolveLinks(written).catch((cause) => {
      throw new NotDoneError(`Cannot follow "${path}": ${reasonOf(cause)}.`, { cause });
    });
    if (!isInside(this.root, real)) {
      throw new NotDoneError(`"${path}" leads outside ${this.#label}, and only what is inside can be used.`);
    }
    if (this.hides(real) || PRIVATE_NAME.test(basename(path))) {
      throw new NotDoneError(`"${path}" is refused, as credentials and the store are private.`);
    }
    return real;
  }

  /** Whether a resolved path inside the folder is private. */
  hides(real: string): boolean {
    return this.privateFiles.some((file) => isNamedAfter(file, real)) ||
      relative(this.root, real).split(sep).some((name) => PRIVATE_NAME.test(name));
  }
}

/** The fence of a file tool. */
export async function workingDirectory(
  settings: { readonly root?: string },
  host: PluginHost,
): Promise<Fence> {
  const privateFiles = [
    join(host.dir, ".env"),
    storeFile(host) ?? [],
    host.env("GOOGLE_APPLICATION_CREDENTIALS") || [],
  ].flat();
  return Fence.around(await rootOf(settings, host), "the working directory", privateFiles);
}

export function rootOf({ root }: { readonly root?: string }, host: PluginHost): Promise<string> {
  return realpath(root ? resolve(host.dir, root) : process.cwd()).catch(
    (cause) => {
      throw new NotDoneError(
        `Cannot open the tool's folder "${root ?? "."}". Check its root in tool_settings.`,
        { cause },
      );
    },
  );
}

/** The store's file, unless it is in memory or on a server. */
export function storeFile({ store: { location } }: PluginHost): string | undefined {
  return /^:?memory:?$|^\w[\w+]+:\/\//.test(location) ? undefined : resolve(location);
}

export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** SQLite's -wal and -shm files, and the knowledge indexes, are named after the store. */
function isNamedAfter(file: string, path: string): boolean {
  return `${path}-`.toLowerCase().startsWith(`${file}-`.toLowerCase());
}

/** Resolves the links in as much of a path as exists. */
export async function resolveLinks(path: string): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    const missing = ["ENOENT", "ENOTDIR", "ELOOP"].includes((error as NodeJS.ErrnoException).code ?? "");
    if (!missing || dirname(path) === path) throw error;
    return join(await resolveLinks(dirname(path)), basename(path));
  }
}
