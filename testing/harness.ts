// What evals and `explore` share: a run that has a store of its own, and time that passes at once.
import type { Command, RunRecord, Store } from "../core/contracts/store.ts";
import type { RunResult, Wait } from "../core/data/result.ts";
import type { Harness } from "../core/engine/harness.ts";
import type { Recorded } from "../core/journal/entries.ts";
import type { Team } from "../core/team/team.ts";
import { Family } from "../library/commands/family.ts";
import { add } from "../library/commands/start.ts";
import { direct } from "../library/commands/submit.ts";
import type { StoredRun } from "../library/driver/create_run.ts";
import type { ExecuteOptions } from "../library/driver/executions.ts";
import { Runner } from "../library/driver/runner.ts";
import { memoryStore } from "../plugins/stores/memory.ts";

/** How a test ended, and its record. */
export interface TestRun {
  readonly result: RunResult;
  readonly entries: readonly Recorded[];
  /** The runs that it started, and that those did, oldest first. */
  readonly children: readonly ChildRecord[];
}

export interface ChildRecord {
  readonly run: RunRecord;
  readonly entries: readonly Recorded[];
}

export async function runInHarness(
  team: Team,
  stored: StoredRun,
  options: ExecuteOptions & { readonly harness: Harness },
  store: Store = memoryStore({ keepRuns: Infinity }),
): Promise<TestRun> {
  const runner = new Runner(team, store, { model: options.model }, Family);
  const { id } = stored.run;
  const unwatched = { ...options, onEvent(): void {} };
  const result = await direct(runner, id, unwatched, (sender) => add(runner, stored, sender)).result;
  // No child may outlive the test.
  await runner.close();
  const entriesOf = async (runId: string): Promise<Recorded[]> => await store.entries(runId) as Recorded[];
  const others = (await store.list({ limit: Infinity })).filter((run) => run.id !== id).reverse();
  const children = await Promise.all(others.map(async (run) => ({ run, entries: await entriesOf(run.id) })));
  return { result, entries: await entriesOf(id), children };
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

  expire({ id }: Wait): Command {
    this.#now = this.#due.get(id)!;
    return { type: "expiry", id };
  }
}
