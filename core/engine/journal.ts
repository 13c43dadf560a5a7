import process from "node:process";
import type { AppendOptions, Entry } from "../contracts/store.ts";
import { FrameworkEngineError } from "../data/errors.ts";
import type { RunEvent } from "../data/events.ts";
import { deepFreeze } from "../util/json.ts";
import type { Secrets } from "../team/secrets.ts";
import { now, yieldToEventLoop } from "../util/time.ts";
import { type EntryData, type Recorded, ROOT, type Site, toEvent } from "./entries.ts";
import { JournalSummary } from "./summary.ts";

/** Where an owner's entries and events go. */
export interface JournalSink {
  write(entries: readonly Entry[], options: AppendOptions): Promise<void>;
  publish(event: RunEvent): void;
  /** A write failed, and none follows. */
  onError(error: unknown): void;
  /** The clock must not decide which entries share a write, as a trial crashes at each write in turn. */
  readonly isTrial?: boolean;
}

interface Draft extends AppendOptions {
  readonly site: Site;
  readonly entry: EntryData;
  readonly time: string;
  /** Marks it as an effect's outcome. */
  readonly hash?: string;
  readonly written?: PromiseWithResolvers<Recorded>;
}

const RELEASED = { error: new FrameworkEngineError("The run has ended.", { code: "cancelled" }) };

/** A run's entries, in order. It writes them in batches, and publishes each as an event once it is stored. */
export class Journal {
  readonly entries: Entry[];
  readonly summary: JournalSummary;
  readonly #runId: string;
  readonly #secrets: Secrets;
  #queue: (Draft | RunEvent)[] = [];
  #sink: JournalSink | undefined;
  #isNoteDue = false;
  #flushing: Promise<void> | undefined;
  #closed: { readonly error: unknown } | undefined;

  constructor(runId: string, secrets: Secrets, stored: readonly Entry[]) {
    this.#runId = runId;
    this.#secrets = secrets;
    this.entries = stored.slice();
    this.summary = new JournalSummary(stored);
  }

  /** Starts to write. The notes made so far come from a replay, so only those that the record lacks are kept. */
  open(sink: JournalSink, first?: EntryData): void {
    const stored = new Set(this.#queue.length ? this.entries.map(({ type, key }) => type + key) : []);
    const missed = this.#queue.filter((item) =>
      isDraft(item) && !stored.has(item.entry.type + item.site.key)
    );
    this.#queue = first ? [{ site: ROOT, entry: first, time: now() }, ...missed] : missed;
    this.#sink = sink;
    this.#closed = undefined;
    this.#schedule();
  }

  /** Records something that nothing waits for. It shares the next write, if one comes before the thread is idle. */
  note(site: Site, entry: EntryData): void {
    if (this.#closed) return;
    this.#queue.push({ site, entry, time: now() });
    if (!this.#sink || this.#isNoteDue) return;
    this.#isNoteDue = true;
    process.nextTick(() => {
      this.#isNoteDue = false;
      this.#schedule();
    });
  }

  /** Records something, and resolves once it is stored. */
  append<Data extends EntryData>(
    site: Site,
    entry: Data,
    options?: AppendOptions & Pick<Draft, "hash">,
  ): Promise<Recorded<Data>> {
    if (this.#closed) return Promise.reject(this.#closed.error);
    const written = Promise.withResolvers<Recorded>();
    this.#queue.push({ site, entry, time: now(), written, ...options });
    if (options?.release) this.#closed = RELEASED;
    this.#schedule();
    return written.promise as Promise<Recorded<Data>>;
  }

  /** Resolves once all that has been noted is in the summary, or has failed to be stored. */
  async flush(): Promise<void> {
    this.#schedule();
    await this.#flushing;
  }

  /** Publishes an event that is not recorded, without letting it overtake those that are. */
  stream(event: RunEvent): void {
    this.#schedule();
    if (this.#flushing) this.#queue.push(event);
    else this.#sink?.publish(event);
  }

  #schedule(): void {
    if (this.#sink && this.#queue.length) this.#flushing ??= this.#writeAll();
  }

  async #writeAll(): Promise<void> {
    do {
      // Waiting first lets all that one transition records share a write.
      await (this.#sink!.isTrial ? undefined : yieldToEventLoop());
      const batch = this.#queue;
      this.#queue = [];
      const drafts = batch.filter(isDraft);
      try {
        const entries = drafts.map((draft, index) => this.#toEntry(draft, this.entries.length + index + 1));
        const { release, timers } = drafts.at(-1) ?? {};
        if (entries.length) {
          await this.#sink!.write(entries, { sync: drafts.some(({ sync }) => sync), release, timers });
        }
        this.#announce(batch, entries);
      } catch (error) {
        this.#break(error, [...batch, ...this.#queue.splice(0)]);
      }
    } while (this.#queue.length);
    this.#flushing = undefined;
  }

  #toEntry({ site: { key }, entry: { type, data }, time, hash }: Draft, seq: number): Entry {
    const safe = deepFreeze(this.#secrets.redactJson(data));
    return hash === undefined
      ? { seq, time, type, key, data: safe }
      : { seq, time, type, key, data: safe, hash };
  }

  #announce(batch: readonly (Draft | RunEvent)[], entries: readonly Entry[]): void {
    let index = 0;
    for (const item of batch) {
      if (!isDraft(item)) {
        this.#sink!.publish(item);
        continue;
      }
      const entry = entries[index++];
      this.entries.push(entry);
      this.summary.add(entry);
      const whole = item.release ? { ...entry, data: { result: item.release.result } } : entry;
      const event = toEvent(this.#runId, whole, item.site.path);
      if (event) this.#sink!.publish(event);
      item.written?.resolve(entry as Recorded);
    }
  }

  /** After a lost write nothing more is written, as a record with a hole in it could not be replayed. */
  #break(error: unknown, lost: readonly (Draft | RunEvent)[]): void {
    this.#closed = { error };
    this.#sink!.onError(error);
    for (const item of lost) if (isDraft(item)) item.written?.reject(error);
  }
}

function isDraft(item: Draft | RunEvent): item is Draft {
  return "entry" in item;
}
