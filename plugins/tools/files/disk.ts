import { randomUUID } from "node:crypto";
import { constants, type Stats } from "node:fs";
import { access, chmod, chown, lstat, mkdir, open, readFile, rename, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isInside } from "./fence.ts";

/** A file's bytes, or `undefined` where there is no file. */
export async function readIfPresent(file: string, maxBytes: number): Promise<Uint8Array | undefined> {
  const info = await statIfPresent(file);
  if (!info) return undefined;
  if (!info.isFile()) throw new Error(info.isDirectory() ? "it is a folder" : "it is not a regular file");
  if (info.size > maxBytes) throw new Error(`it has ${info.size} bytes, and the limit is ${maxBytes}`);
  return await readFile(file);
}

/** Writes beside the file and renames, so that it is never half written. Returns the first folder that it made. */
export async function writeAtomically(file: string, bytes: Uint8Array): Promise<string | undefined> {
  const old = await statIfPresent(file);
  // A rename would replace even a read-only file.
  if (old) await access(file, constants.W_OK);
  const madeFolder = await makeFolder(dirname(file));
  const draft = join(dirname(file), `.troupe-${randomUUID()}.tmp`);
  try {
    const handle = await open(draft, "wx", old ? 0o600 : 0o666);
    await handle.writeFile(bytes).then(() => handle.sync()).finally(() => handle.close());
    if (old) {
      // Only root may give a file to another owner.
      await chown(draft, old.uid, old.gid).catch(() => {});
      await chmod(draft, old.mode & 0o7777);
    }
    await rename(draft, file);
    return madeFolder;
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Removes a file, and the folders that were made for it where they hold nothing else. */
export async function remove(file: string, madeFolder: string | undefined): Promise<void> {
  await rm(file);
  for (let folder = dirname(file); madeFolder && isInside(madeFolder, folder); folder = dirname(folder)) {
    await rmdir(folder).catch(() => {});
  }
}

/** Deno's recursive `mkdir` does not say which folder it made first. */
async function makeFolder(folder: string): Promise<string | undefined> {
  if (await statIfPresent(folder)) return undefined;
  const first = await makeFolder(dirname(folder));
  await mkdir(folder, { recursive: true });
  return first ?? folder;
}

function statIfPresent(path: string): Promise<Stats | undefined> {
  return lstat(path).catch((error) => error.code === "ENOENT" ? undefined : Promise.reject(error));
}
