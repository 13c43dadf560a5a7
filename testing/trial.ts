// What evals and `explore` share: a run that has a store of its own, and time that passes at once.
import type { Letter, Store } from "../core/contracts/store.ts";
import type { RunResult, Wait } from "../core/data/result.ts";
import type { Recorded } from "../core/engine/entries.ts";
import type { Trial } from "../core/engine/trial.ts";
import type { Team } from "../core/team/team.ts";
import type { StoredRun } from "../library/runs/create_run.ts";
import type { ExecuteOptions } from "../library/runs/executions.ts";
import { adopt } from "../library/runs/fork.ts";
import { Runner } from "../library/runs/runner.ts";
import { memoryStore } from "../plugins/stores/memory.ts";

/** How a trial ended, and its record. */
export interface TrialRun {
  readonly result: RunResult;
  readonly entries: readonly Recorded[];
}

export async function runTrial(
  team: Team,
  stored: StoredRun,
  options: ExecuteOptions & { readonly trial: Trial },
  store: Store = memoryStore(),
): Promise<TrialRun> {
  const runner = new Runner(team, store, {});
  const { id } = stored.run;
  const watched = { signal: options.signal, onEvent(): void {} };
  const result = await runner.open(id, watched, (client) => adopt(runner, stored, options, client)).result;
  return { result, entries: await store.entries(id) as Recorded[] };
}

/** Jumps to the next time at which a wait ends. */
export class Clock {
  #now = 0;
  readonly #due = new Map<string, number>();

  /** The wait that ends first by itself, if any does. */
  next(waits: readonly Wait[]): Wait | undefined {
    const timed = waits.filter(({ expiresAt }) => expiresAt);
    for (const { id, expiresAt, requestedAt } of timed) {
      if (!this.#due.has(id)) {
        this.#due.set(id, this.#now + Date.parse(expiresAt!) - Date.parse(requestedAt!));
      }
    }
    return timed.sort((a, b) => this.#due.get(a.id)! - this.#due.get(b.id)!)[0];
  }

  expire({ id }: Wait): Letter {
    this.#now = this.#due.get(id)!;
    return { type: "expiry", id };
  }
}
