import type { AppendOptions, Entry, Release } from "../contracts/store.ts";
import { FrameworkEngineError } from "../data/errors.ts";
import type { RunEvent } from "../data/events.ts";
import { deepFreeze } from "../util/json.ts";
import type { Secrets } from "../team/secrets.ts";
import { now, yieldToEventLoop } from "../util/time.ts";
import { type EntryData, type Recorded, toEvent } from "./entries.ts";
import { JournalSummary } from "./summary.ts";

/** A step or an effect, as entries and events name it. */
export interface Place {
  readonly key: string;
  readonly path: readonly string[];
}

export type Writer = (entries: readonly Entry[], options: AppendOptions) => Promise<void>;

interface Draft extends AppendOptions {
  readonly place: Place;
  readonly fact: EntryData;
  readonly time: string;
  readonly hash?: string;
  readonly written?: PromiseWithResolvers<Recorded>;
}

const RELEASED = { error: new FrameworkEngineError("The run has ended.", { code: "cancelled" }) };

/** A run's entries, in order. It writes them in batches, and publishes each as an event once it is stored. */
export class Journal {
  readonly entries: Entry[] = [];
  readonly summary: JournalSummary = new JournalSummary();
  readonly #runId: string;
  readonly #secrets: Secrets;
  readonly #publish: (event: RunEvent) => void;
  #queue: (Draft | RunEvent)[] = [];
  #write: Writer | undefined;
  #onError: ((error: unknown) => void) | undefined;
  #turn: NodeJS.Immediate | undefined;
  #flushing = false;
  #closed: { readonly error: unknown } | undefined;

  constructor(runId: string, secrets: Secrets, publish: (event: RunEvent) => void) {
    this.#runId = runId;
    this.#secrets = secrets;
    this.#publish = publish;
  }

  /** Takes in what is already stored. */
  load(entries: readonly Entry[]): void {
    for (const entry of entries) this.entries.push(entry);
    this.summary.addRecord(entries);
  }

  /** Starts to write. The notes made so far come from a replay, so only those that the record lacks are kept. */
  open(write: Writer, onError: (error: unknown) => void, first?: EntryData): void {
    const stored = new Set(this.entries.map(({ type, key }) => type + key));
    const missed = this.#queue.filter((item) =>
      "fact" in item && !stored.has(item.fact.type + item.place.key)
    );
    this.#queue = first ? [{ place: ROOT, fact: first, time: now() }, ...missed] : missed;
    this.#write = write;
    this.#onError = onError;
    this.#schedule();
  }

  /** Records something that nothing waits for. It shares the next write, if one comes in this turn of the event loop. */
  note(place: Place, fact: EntryData): void {
    if (this.#closed) return;
    this.#queue.push({ place, fact, time: now() });
    this.#turn ??= setImmediate(() => {
      this.#turn = undefined;
      this.#schedule();
    });
  }

  /** Records something, and resolves once it is stored. A `hash` marks it as an effect's outcome. */
  append<F extends EntryData>(
    place: Place,
    fact: F,
    options: { hash?: string; sync?: boolean; release?: Release },
  ): Promise<Recorded<F>> {
    if (this.#closed) return Promise.reject(this.#closed.error);
    const written = Promise.withResolvers<Recorded>();
    this.#queue.push({ place, fact, time: now(), written, ...options });
    if (options.release) this.#closed = RELEASED;
    this.#schedule();
    return written.promise as Promise<Recorded<F>>;
  }

  /** Publishes an event that is not recorded, without letting it overtake those that are. */
  stream(event: RunEvent): void {
    this.#schedule();
    if (this.#flushing) this.#queue.push(event);
    else this.#publish(event);
  }

  #schedule(): void {
    if (this.#flushing || !this.#write || !this.#queue.length) return;
    this.#flushing = true;
    this.#flush(this.#write);
  }

  async #flush(write: Writer): Promise<void> {
    do {
      // Waiting first lets all that one transition records share a write.
      await yieldToEventLoop();
      const batch = this.#queue;
      this.#queue = [];
      const drafts = batch.filter((item) => "fact" in item);
      try {
        const entries = drafts.map((draft, index) => this.#toEntry(draft, this.entries.length + index + 1));
        const options = { sync: drafts.some(({ sync }) => sync), release: drafts.at(-1)?.release };
        if (entries.length) await write(entries, options);
        this.#announce(batch, entries);
      } catch (error) {
        this.#break(error, [...batch, ...this.#queue.splice(0)]);
      }
    } while (this.#queue.length);
    this.#flushing = false;
  }

  #toEntry({ place: { key }, fact: { type, data }, time, hash }: Draft, seq: number): Entry {
    const safe = deepFreeze(this.#secrets.redactJson(data));
    return hash === undefined
      ? { seq, time, type, key, data: safe }
      : { seq, time, type, key, data: safe, hash };
  }

  #announce(batch: readonly (Draft | RunEvent)[], entries: readonly Entry[]): void {
    let index = 0;
    for (const item of batch) {
      if (!("fact" in item)) {
        this.#publish(item);
        continue;
      }
      const entry = entries[index++];
      this.entries.push(entry);
      this.summary.add(entry);
      const event = toEvent(this.#runId, entry, item.place.path);
      if (event) this.#publish(event);
      item.written?.resolve(entry as Recorded);
    }
  }

  /** After a lost write nothing more is written, as a record with a hole in it could not be replayed. */
  #break(error: unknown, lost: readonly (Draft | RunEvent)[]): void {
    this.#closed = { error };
    this.#onError?.(error);
    for (const item of lost) if ("fact" in item) item.written?.reject(error);
  }
}

/** The place of the run itself. */
export const ROOT: Place = { key: "", path: [] };
