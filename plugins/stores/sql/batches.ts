import { setTimeout as sleep } from "node:timers/promises";

const BATCH_MS = 25;
const LARGEST = 1000;
/** Another process tries a locked SQLite file at least this often. */
const SHORTEST_PAUSE_MS = 10;

/**
 * Does long work in short transactions, with pauses in which others can write. `batch` resolves to whether
 * there is more. One that fails is tried smaller, as a nearly full disk may have room for that.
 */
export async function inBatches(batch: (size: number) => Promise<boolean>): Promise<void> {
  for (let size = 16, largest = LARGEST;;) {
    const start = performance.now();
    try {
      if (!await batch(size)) return;
    } catch (error) {
      // A slow failure has waited for a lock or a server, which a smaller batch would not mend.
      if (size === 1 || performance.now() - start > 1000) throw error;
      largest = size >> 1;
    }
    const took = performance.now() - start;
    size = Math.min(largest, took > BATCH_MS ? Math.ceil(size / 2) : size * 2);
    await sleep(Math.max(SHORTEST_PAUSE_MS, took / 2));
  }
}
