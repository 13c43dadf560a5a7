import type { Store } from "../contracts/store.ts";
import type { WorkerInfo } from "../data/queue.ts";
import { sleep } from "../util/time.ts";
import { SharedValue } from "./shared_value.ts";

const HEARTBEAT_MS = 5000;
const LISTED_MS = 3 * HEARTBEAT_MS;

type Listing = WorkerInfo & { readonly until: number };

export async function liveWorkers(store: Store): Promise<WorkerInfo[]> {
  return alive(await listingsIn(store).get())
    .map(({ until: _, ...worker }) => worker)
    .sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}

/** Keeps a worker listed until `signal` aborts. Nothing but reports reads the list, so a failed write is let go. */
export async function stayListed(store: Store, worker: WorkerInfo, signal: AbortSignal): Promise<void> {
  const replaceWith = (...own: Listing[]): Promise<unknown> =>
    listingsIn(store).update((all) => [...alive(all).filter(({ id }) => id !== worker.id), ...own])
      .catch(() => {});
  while (!signal.aborted) {
    await replaceWith({ ...worker, until: Date.now() + LISTED_MS });
    await sleep(HEARTBEAT_MS, signal);
  }
  await replaceWith();
}

function listingsIn(store: Store): SharedValue<Listing[]> {
  return new SharedValue(store, "workers");
}

function alive(listings: readonly Listing[] = []): Listing[] {
  return listings.filter(({ until }) => until > Date.now());
}
