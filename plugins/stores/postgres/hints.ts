import { Notifier } from "../../../core/util/notifier.ts";
import type { Connections } from "./connections.ts";

/** Hints that follow one another share a statement. */
const GAP_MS = 5;
/** Every step has a hint for watchers, so those are gathered for longer. */
const GATHER_MS = 25;
const RECONNECT_MS = 500;
/** Only a statement shows that a connection has gone silent. */
const PING_MS = 10_000;

/** A run's id for its watchers, or the empty text for workers. */
type Listener = (hint: string) => void;

/**
 * Wakes other processes through LISTEN and NOTIFY. Hints are sent after the commit, because a transaction that
 * notifies holds one lock for the whole server while it waits for the disk.
 */
export class Hints {
  readonly #connections: Connections;
  readonly #listeners = new Set<Listener>();
  readonly #unsent = new Set<string>();
  readonly #gathered = new Set<string>();
  readonly #notifier = new Notifier();
  #gathering: ReturnType<typeof setTimeout> | undefined;
  #sending: Promise<void> | undefined;
  #listening: Promise<void> | undefined;
  #closed = false;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  wakeWorkers(): void {
    this.#unsent.add("");
    this.#sending ??= this.#flush();
  }

  tellWatchers(runId: string): void {
    this.#gathered.add(runId);
    this.#gathering ??= setTimeout(() => this.#sendGathered(), GATHER_MS);
  }

  listen(listener: Listener): () => void {
    this.#listeners.add(listener);
    this.#listening ??= this.#stayConnected();
    return () => void this.#listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#sendGathered();
    this.#notifier.notify();
    await Promise.all([this.#sending, this.#listening]);
  }

  #sendGathered(): void {
    clearTimeout(this.#gathering);
    this.#gathering = undefined;
    for (const runId of this.#gathered) this.#unsent.add(runId);
    this.#gathered.clear();
    if (this.#unsent.size) this.#sending ??= this.#flush();
  }

  async #flush(): Promise<void> {
    while (this.#unsent.size) {
      const hints = [...this.#unsent];
      this.#unsent.clear();
      await this.#connections.query("SELECT pg_notify('troupe', hint) FROM unnest($1::text[]) hint", [hints])
        .catch(
          () => {},
        );
      await new Promise((resolve) => setTimeout(resolve, GAP_MS));
    }
    this.#sending = undefined;
  }

  async #stayConnected(): Promise<void> {
    while (!this.#closed) {
      await this.#listenUntilDropped().catch(() => {});
      if (!this.#closed) await this.#notifier.sleep(RECONNECT_MS);
    }
  }

  async #listenUntilDropped(): Promise<void> {
    const client = this.#connections.newClient();
    let dropped = false;
    client.on("error", () => {
      dropped = true;
      this.#notifier.notify();
    });
    client.on("notification", ({ payload = "" }) => this.#tell(payload));
    try {
      await client.connect();
      await client.query("LISTEN troupe");
      // Jobs may have come while nobody listened.
      this.#tell("");
      while (!dropped && !this.#closed) {
        await this.#notifier.sleep(PING_MS);
        if (!this.#closed) await client.query("SELECT 1");
      }
    } finally {
      await client.end();
    }
  }

  #tell(hint: string): void {
    for (const listener of this.#listeners) listener(hint);
  }
}
