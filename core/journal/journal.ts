import type { AppendOptions, Entry } from "../contracts/store.ts";
import { FrameworkEngineError } from "../data/errors.ts";
import type { RunEvent } from "../data/events.ts";
import type { Secrets } from "../team/secrets.ts";
import { deepFreeze } from "../util/json.ts";
import { afterPromises } from "../util/tick.ts";
import { now, yieldToEventLoop } from "../util/time.ts";
import { type EntryData, type Recorded, ROOT, type Site } from "./entries.ts";
import { toEvent } from "./event_view.ts";
import { Projection } from "./projection.ts";

/** Where an owner's entries and events go. */
export interface JournalSink {
  /** Resolves to false where the run cannot be released, as it has a command that was not read. */
  write(entries: readonly Entry[], options: AppendOptions): Promise<boolean>;
  publish(event: RunEvent): void;
  /** A write failed, and none follows. */
  onError(error: unknown): void;
  /** The clock must not decide which entries share a write, as a test may crash at each write in turn. */
  readonly isTest?: boolean;
}

interface Draft extends AppendOptions {
  readonly site: Site;
  readonly entry: EntryData;
  readonly time: string;
  /** Marks it as an effect's outcome. */
  readonly hash?: string;
  readonly written?: PromiseWithResolvers<Recorded | undefined>;
}

const RELEASED = { error: new FrameworkEngineError("The run has ended.", { code: "cancelled" }) };

/** A run's entries, in order. It writes them in batches, and publishes each as an event once it is stored. */
export class Journal {
  readonly entries: Entry[];
  readonly projection: Projection;
  readonly #runId: string;
  readonly #secrets: Secrets;
  #queue: (Draft | RunEvent)[] = [];
  #sink: JournalSink | undefined;
  #replayedFrom = 0;
  #isNoteDue = false;
  #flushing: Promise<void> | undefined;
  #closed: { readonly error: unknown } | undefined;

  constructor(runId: string, secrets: Secrets, stored: readonly Entry[]) {
    this.#runId = runId;
    this.#secrets = secrets;
    this.entries = stored.slice();
    this.projection = new Projection(runId, stored);
  }

  /** Whether a note would be dropped. A release closes it at once, though the store may yet refuse that. */
  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** Starts to write. The notes made so far come from a replay, so only those that the record lacks are kept. */
  open(sink: JournalSink, first?: EntryData): void {
    const replayed = this.#queue.length ? this.entries.slice(this.#replayedFrom) : [];
    const stored = new Set(replayed.map(({ type, key }) => type + key));
    const missed = this.#queue.filter((item) =>
      isDraft(item) && !stored.has(item.entry.type + item.site.key)
    );
    this.#queue = first ? [{ site: ROOT, entry: first, time: now() }, ...missed] : missed;
    this.#sink = sink;
    this.#closed = undefined;
    this.#scheduleSoon();
  }

  /** Records something that nothing waits for. It shares the next write, if one comes before the thread is idle. */
  note(site: Site, entry: EntryData): void {
    if (this.#closed) return;
    this.#queue.push({ site, entry, time: now() });
    this.#scheduleSoon();
  }

  /** Records something, and resolves once it is stored. */
  append<Data extends EntryData>(
    site: Site,
    entry: Data,
    options?: Pick<Draft, "sync" | "hash">,
  ): Promise<Recorded<Data>> {
    return this.#enqueue({ site, entry, time: now(), ...options }) as Promise<Recorded<Data>>;
  }

  /** Records the last entry and gives the run up. It resolves to false, and stays open, where a command has come. */
  async release(entry: EntryData, options: Pick<Draft, "release" | "timers">): Promise<boolean> {
    const written = this.#enqueue({ site: ROOT, entry, time: now(), ...options });
    this.#closed ??= RELEASED;
    return await written !== undefined;
  }

  /** Takes no more entries, as the store has failed. The run's next owner goes on from those that there are. */
  fail(error: unknown): void {
    this.#closed = { error };
    this.#sink!.onError(error);
  }

  /** Takes in what another process has recorded. */
  catchUp(stored: readonly Entry[]): void {
    if (this.#sink) this.#replayedFrom = this.entries.length;
    this.#sink = this.#closed = undefined;
    for (const entry of stored) {
      this.entries.push(entry);
      this.projection.add(entry);
    }
  }

  /** Resolves once all that has been noted is in the projection, or has failed to be stored. */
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

  #enqueue(draft: Draft): Promise<Recorded | undefined> {
    if (this.#closed) return Promise.reject(this.#closed.error);
    const written = Promise.withResolvers<Recorded | undefined>();
    this.#queue.push({ ...draft, written });
    this.#schedule();
    return written.promise;
  }

  #schedule(): void {
    if (this.#sink && this.#queue.length) this.#flushing ??= this.#writeAll();
  }

  #scheduleSoon(): void {
    if (!this.#sink || this.#isNoteDue) return;
    this.#isNoteDue = true;
    // A function's next step starts only after the promises that are due, so this waits for that step's too.
    afterPromises(() =>
      afterPromises(() => {
        this.#isNoteDue = false;
        this.#schedule();
      })
    );
  }

  async #writeAll(): Promise<void> {
    do {
      // Waiting first lets all that one transition records share a write.
      await (this.#sink!.isTest ? undefined : yieldToEventLoop());
      const batch = this.#queue;
      this.#queue = [];
      const drafts = batch.filter(isDraft);
      try {
        const entries = drafts.map((draft, index) => this.#toEntry(draft, this.entries.length + index + 1));
        const last = drafts.at(-1);
        const options = {
          sync: drafts.some(({ sync }) => sync),
          release: last?.release,
          timers: last?.timers,
        };
        if (!last || await this.#sink!.write(entries, options)) this.#announce(batch, entries);
        else this.#reopen(batch, last);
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
      this.projection.add(entry);
      const whole = item.release ? { ...entry, data: { result: item.release.result } } : entry;
      const event = toEvent(this.#runId, whole, item.site.path);
      if (event) this.#sink!.publish(event);
      item.written?.resolve(entry as Recorded);
    }
  }

  #reopen(batch: readonly (Draft | RunEvent)[], release: Draft): void {
    this.#closed = undefined;
    this.#queue.unshift(...batch.filter((item) => item !== release));
    release.written!.resolve(undefined);
  }

  /** After a lost write nothing more is written, as a record with a hole in it could not be replayed. */
  #break(error: unknown, lost: readonly (Draft | RunEvent)[]): void {
    this.fail(error);
    for (const item of lost) if (isDraft(item)) item.written?.reject(error);
  }
}

function isDraft(item: Draft | RunEvent): item is Draft {
  return "entry" in item;
}
