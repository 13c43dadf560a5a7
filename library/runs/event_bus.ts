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

  /** A listener that throws is only reported, as the run is not at fault. */
  publish(event: RunEvent, client: { publish(event: RunEvent): void }): void {
    for (const plugin of this.#team.observers) {
      try {
        plugin.onEvent!(event);
      } catch (error) {
        this.#team.warn(`The plugin "${plugin.name}" failed on an event: ${messageOf(error)}`);
      }
    }
    try {
      client.publish(event);
    } catch (error) {
      this.#team.warn(`A run's onEvent failed: ${messageOf(error)}`);
    }
    if (this.#listeners.size) this.#tell(event.runId, event);
  }

  /** Listens to one run, until the returned function is called. */
  listen(runId: string, listener: Listener): () => void {
    const listeners = this.#listeners.get(runId) ?? new Set();
    this.#listeners.set(runId, listeners.add(listener));
    this.#unwatch ??= this.#store.watch?.((id) => this.#tell(id));
    return () => {
      if (listeners.delete(listener) && !listeners.size) this.#listeners.delete(runId);
      if (this.#listeners.size) return;
      this.#unwatch?.();
      this.#unwatch = undefined;
    };
  }

  #tell(runId: string, event?: RunEvent): void {
    for (const listener of this.#listeners.get(runId) ?? []) listener(event);
  }
}
