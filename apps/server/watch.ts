import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 250;

/** What tells one version of some files from the next. */
export async function versionOf(files: readonly string[]): Promise<string> {
  const stats = await Promise.all(files.map((file) => stat(file).catch(() => undefined)));
  return stats.map((each) => each && [each.ino, each.size, each.mtimeMs]).join(";");
}

/**
 * Yields each time that the files have changed and then stood still, so that a save is not read half done. It
 * polls, since change events miss a file that is replaced, linked, or mounted into a container.
 */
export async function* changesOf(
  files: readonly string[],
  known: string,
  signal: AbortSignal,
): AsyncGenerator<void> {
  let last = known;
  while (files.length && await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    const version = await versionOf(files);
    if (version === last && version !== known) {
      known = version;
      yield;
    }
    last = version;
  }
}
