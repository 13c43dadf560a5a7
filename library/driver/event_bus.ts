import type { Store } from "../../core/contracts/store.ts";
import { messageOf } from "../../core/data/errors.ts";
import type { DeltaEvent, RunEvent } from "../../core/data/events.ts";
import { isInside } from "../../core/journal/keys.ts";
import type { Team } from "../../core/team/team.ts";

/** Hears an event that this process made, or with none, that the store may hold something new. */
export type Listener = (event?: RunEvent) => void;

/** Brings each event that this process makes to the plugins, and to whoever follows its run. */
export class EventBus {
  readonly #team: Team;
  readonly #store: Store;
  readonly #listeners = new Map<string, Set<Listener>>();
  /** What has streamed of the open replies of runs in the background, for a follower who joins late. */
  readonly #streamed = new Map<string, DeltaEvent[]>();
  #unwatch: (() => void) | undefined;

  constructor(team: Team, store: Store) {
    this.#team = team;
    this.#store = store;
  }

  /** A listener that throws or rejects is only reported, as the run is not at fault. */
  publish(event: RunEvent, client: { publish(event: RunEvent): unknown }): void {
    for (const plugin of this.#team.observers) {
      this.#safely(plugin, plugin.onEvent!, event, `The plugin "${plugin.name}" failed on an event`);
    }
    this.tell(client, event);
    if (this.#streamed.size) this.#keep(event);
    if (this.#listeners.size) this.#tellListeners(event.runId, event);
  }

  /** Gives a client an event, which may be from the store. */
  tell(client: { publish(event: RunEvent): unknown }, event: RunEvent): void {
    this.#safely(client, client.publish, event, "A run's onEvent failed");
  }

  /** Keeps what streams in a run, until the returned function is called. */
  keepStreamed(runId: string): () => void {
    this.#streamed.set(runId, []);
    return () => this.#streamed.delete(runId);
  }

  streamed(runId: string): RunEvent[] {
    return this.#streamed.get(runId)?.slice() ?? [];
  }

  /** Listens to one run, until the returned function is called. */
  listen(runId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(runId) ?? new Set();
    this.#listeners.set(runId, listeners.add(listener));
    this.#unwatch ??= this.#store.coordinator.watch((id) => this.#tellListeners(id));
    return () => {
      if (listeners.delete(listener) && !listeners.size) this.#listeners.delete(runId);
      if (this.#listeners.size) return;
      this.#unwatch?.();
      this.#unwatch = undefined;
    };
  }

  #keep(event: RunEvent): void {
    const deltas = this.#streamed.get(event.runId);
    if (!deltas) return;
    if (event.seq !== undefined) {
      return void this.#streamed.set(event.runId, deltas.filter((delta) => !ends(event, delta)));
    }
    const index = deltas.findIndex(({ type, key }) => type === event.type && key === event.key);
    if (index < 0) deltas.push(event);
    else deltas[index] = { ...event, text: deltas[index].text + event.text };
  }

  #safely(owner: object, listen: (event: RunEvent) => unknown, event: RunEvent, preface: string): void {
    try {
      const returned = listen.call(owner, event);
      if (returned instanceof Promise) {
        returned.catch((error) => this.#team.warn(`${preface}: ${messageOf(error)}`));
      }
    } catch (error) {
      this.#team.warn(`${preface}: ${messageOf(error)}`);
    }
  }

  #tellListeners(runId: string, event?: RunEvent): void {
    for (const listener of this.#listeners.get(runId) ?? []) listener(event);
  }
}

/** Whether a recorded event leaves nothing more to stream of a delta's reply. */
export function ends({ type, key }: RunEvent, delta: RunEvent): boolean {
  return key === delta.key ||
    (/^(step|run)\.(completed|failed|cancelled|waiting)$/.test(type) && isInside(delta.key, key));
}
