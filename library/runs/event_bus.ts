import type { Store } from "../../core/contracts/store.ts";
import { messageOf } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { Team } from "../../core/team/team.ts";

/** Hears an event that this process made, or with none, that the store may hold something new. */
export type Listener = (event?: RunEvent) => void;

/** Brings each event that this process makes to the plugins, and to whoever follows its run. */
export class EventBus {
  readonly #team: Team;
  readonly #store: Store;
  readonly #listeners = new Map<string, Set<Listener>>();
  #unwatch: (() => void) | undefined;

  constructor(team: Team, store: Store) {
    this.#team = team;
    this.#store = store;
  }

  /** A listener that throws or rejects is only reported, as the run is not at fault. */
  publish(event: RunEvent, client: { publish(event: RunEvent): unknown }): void {
    for (const plugin of this.#team.observers) {
      this.#safely(() => plugin.onEvent!(event), `The plugin "${plugin.name}" failed on an event`);
    }
    this.tell(client, event);
    if (this.#listeners.size) this.#tellListeners(event.runId, event);
  }

  /** Gives a client an event, which may be from the store. */
  tell(client: { publish(event: RunEvent): unknown }, event: RunEvent): void {
    this.#safely(() => client.publish(event), "A run's onEvent failed");
  }

  /** Listens to one run, until the returned function is called. */
  listen(runId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(runId) ?? new Set();
    this.#listeners.set(runId, listeners.add(listener));
    this.#unwatch ??= this.#store.watch?.((id) => this.#tellListeners(id));
    return () => {
      if (listeners.delete(listener) && !listeners.size) this.#listeners.delete(runId);
      if (this.#listeners.size) return;
      this.#unwatch?.();
      this.#unwatch = undefined;
    };
  }

  #safely(listen: () => unknown, preface: string): void {
    try {
      const returned = listen();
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
