import type { RunEvent } from "../../core/data/events.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { ENDINGS, toEvent } from "../../core/engine/entries.ts";
import { Notifier } from "../../core/util/notifier.ts";
import type { Runner } from "./runner.ts";

/** How to read a run's events. */
export interface FollowOptions {
  /** Starts after the event with this `seq`. */
  readonly after?: number;
  /** Goes on with live events until the run completes, fails or is cancelled. It stays open through a wait. */
  readonly follow?: boolean;
  /** Stops following. */
  readonly signal?: AbortSignal;
}

const POLL_MS = 500;
/** A reader this far behind loses its deltas. What is recorded comes from the store, so it misses nothing else. */
const MOST_UNREAD = 10_000;
const OVER: readonly RunStatus[] = ["completed", "failed", "cancelled"];

/** A run's events from the store and then live, in order and with no gap or repeat, whichever process makes them. */
export async function* follow(
  runner: Runner,
  runId: string,
  options: FollowOptions,
): AsyncGenerator<RunEvent> {
  const { store, events, tenures } = runner;
  const stopped = AbortSignal.any([runner.closing, ...options.signal ? [options.signal] : []]);
  const notifier = new Notifier();
  let cursor = options.after ?? 0;
  let heard: RunEvent[] = [];
  let behind = true;
  let background = false;

  async function* read(upTo = Infinity): AsyncGenerator<RunEvent> {
    for (const entry of await store.entries(runId, cursor)) {
      if (entry.seq > upTo) return;
      cursor = entry.seq;
      const event = toEvent(runId, entry);
      if (event) yield event;
    }
  }

  await runner.find(runId);
  if (!options.follow) return yield* read();
  const unlisten = events.listen(runId, (event) => {
    if (event && heard.push(event) > MOST_UNREAD) [heard, behind] = [[], true];
    notifier.notify();
  });
  stopped.addEventListener("abort", notifier.notify);
  try {
    while (!stopped.aborted) {
      if (behind || !heard.length && !tenures.get(runId)) {
        behind = false;
        // Read first, so that an end that it shows is among the entries.
        const record = await store.get(runId);
        background = record?.background ?? false;
        yield* read();
        if (!record || OVER.includes(record.status)) return;
        heard = heard.slice(heard.findLastIndex(({ seq }) => seq !== undefined && seq <= cursor) + 1);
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
      if (!behind) await notifier.sleep(POLL_MS);
    }
  } finally {
    unlisten();
    stopped.removeEventListener("abort", notifier.notify);
  }
}
