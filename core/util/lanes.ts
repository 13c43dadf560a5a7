import { yieldToEventLoop } from "./time.ts";

/** Does the work for each item, so many at once, until the signal aborts. A throw ends its lane, and is thrown last. */
export async function inLanes<Item>(
  items: IterableIterator<Item>,
  count: number,
  signal: AbortSignal | undefined,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  async function lane(): Promise<void> {
    for (const item of items) {
      await yieldToEventLoop();
      if (signal?.aborted) return;
      await work(item);
    }
  }
  const lanes = await Promise.allSettled(Array.from({ length: count }, lane));
  for (const each of lanes) if (each.status === "rejected") throw each.reason;
}
