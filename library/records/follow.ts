import type { Entry, Store } from "../../core/contracts/store.ts";
import type { RunEvent } from "../../core/data/events.ts";
import { hasEnded } from "../../core/data/result.ts";
import { ENDINGS } from "../../core/journal/entries.ts";
import { toEvent } from "../../core/journal/event_view.ts";
import { Projection } from "../../core/journal/projection.ts";
import { Notifier } from "../../core/util/notifier.ts";
import type { FollowOptions } from "../api/runs.ts";
import { ends } from "../driver/event_bus.ts";
import type { Runner } from "../driver/runner.ts";

const POLL_MS = 500;
const PAGE_BYTES = 256 * 1024;
/** A reader this far behind loses its deltas. What is recorded comes from the store, so it misses nothing else. */
const MOST_UNREAD = 10_000;

/** A run's events from the store and then live, in order and with no gap or repeat, whichever process makes them. */
export async function* follow(
  runner: Runner,
  runId: string,
  options: FollowOptions & { readonly unref?: boolean },
): AsyncGenerator<RunEvent> {
  const { store, events, leases } = runner;
  const stopped = AbortSignal.any([runner.closing, ...options.signal ? [options.signal] : []]);
  const notifier = new Notifier();
  let cursor = options.after ?? 0;
  let heard: RunEvent[] = [];
  let behind = true;
  let background = false;

  const results = new ResultReader(store, runId);

  async function* read(upTo = Infinity): AsyncGenerator<RunEvent> {
    for await (const entry of entriesAfter(store, runId, cursor)) {
      if (entry.seq > upTo) return;
      cursor = entry.seq;
      const event = toEvent(runId, "patch" in entry.data ? await results.whole(entry) : entry);
      if (event) yield event;
    }
  }

  await runner.find(runId);
  if (!options.follow) return yield* read();
  // A reader who comes back has had the start of an open reply already.
  if (!cursor || options.catchUp) heard = events.streamed(runId);
  const unlisten = events.listen(runId, (event) => {
    if (event && heard.push(event) > MOST_UNREAD) [heard, behind] = [[], true];
    notifier.notify();
  });
  stopped.addEventListener("abort", notifier.notify);
  try {
    while (!stopped.aborted) {
      if (behind || !heard.length && !leases.get(runId)) {
        behind = false;
        // Read first, so that an end that it shows is among the entries.
        const record = await store.get(runId);
        background = record?.background ?? false;
        yield* read();
        if (!record || hasEnded(record)) return;
        if (record.status === "waiting" && options.follow === "until_wait") return;
        heard = stillUnread(heard, cursor);
      }
      for (const event of heard.splice(0)) {
        // A worker that loses its store or its lease tells of a failure that is not recorded, and the run goes on.
        const unsure = background && event.type === "run.failed";
        if (event.seq === undefined) yield event;
        else if (event.seq === cursor + 1 && !unsure) {
          cursor = event.seq;
          yield event;
        } else if (event.seq > cursor) yield* read(event.seq);
        behind ||= ENDINGS.includes(event.type);
      }
      if (!behind) await notifier.sleep(POLL_MS, options);
    }
  } finally {
    unlisten();
    stopped.removeEventListener("abort", notifier.notify);
  }
}

/** Leaves out the events that have been read from the store, and the deltas of the replies that those ended. */
function stillUnread(heard: readonly RunEvent[], cursor: number): RunEvent[] {
  let unread: RunEvent[] = [];
  for (const event of heard) {
    if (event.seq === undefined || event.seq > cursor) unread.push(event);
    else unread = unread.filter((delta) => !ends(event, delta));
  }
  return unread;
}

/** A page at a time, so that a reader who has stalled holds no more than that. */
async function* entriesAfter(store: Store, runId: string, seq: number): AsyncGenerator<Entry> {
  for (
    let page = await store.entries(runId, seq, PAGE_BYTES);
    page.length;
    page = await store.entries(runId, page.at(-1)!.seq, PAGE_BYTES)
  ) yield* page;
}

/** Writes out the results that are recorded as changes, for which it reads the journal from its start, once. */
class ResultReader {
  readonly #store: Store;
  readonly #runId: string;
  readonly #projection: Projection;
  #seq = 0;

  constructor(store: Store, runId: string) {
    this.#store = store;
    this.#runId = runId;
    this.#projection = new Projection(runId);
  }

  async whole(ending: Entry): Promise<Entry> {
    for await (const entry of entriesAfter(this.#store, this.#runId, this.#seq)) {
      this.#projection.add(entry);
      this.#seq = entry.seq;
      if (entry.seq === ending.seq) break;
    }
    return { ...ending, data: { result: this.#projection.result } };
  }
}
