import type { Coordinator, QueueWorker, RunRecord, Store, Taker } from "../../core/contracts/store.ts";
import { laneOf, priorityOf } from "./lanes.ts";
import { Room } from "./room.ts";

const POLL_MS = 500;
const MOST_LISTED = 100_000;

type Polled = Pick<Store, "list" | "update">;

/**
 * A coordinator for any store. Workers ask it twice a second for the runs that are due, and there are no hints.
 * Each process keeps its own turns, and two that claim at the same instant can pass a concurrency limit.
 */
export function polling(store: Pick<Store, "list" | "update">): Coordinator {
  return new Poller(store).coordinator;
}

/** Gives this process's workers the runs that it finds due, and those that are announced. */
export class Poller {
  readonly coordinator: Coordinator = {
    join: (worker) => Promise.resolve(this.#join(worker)),
    newOwner: () => crypto.randomUUID(),
    watch: () => () => {},
    keep: () => {},
    drop: () => {},
  };
  readonly #store: Polled;
  readonly #workers = new Set<QueueWorker>();
  /** In the order of their turns. A run in one may have moved on, which its version shows. */
  readonly #lanes = new Map<string, RunRecord[]>();
  #taking: Promise<unknown> = Promise.resolve();

  constructor(store: Polled) {
    this.#store = store;
  }

  announce(run: RunRecord): void {
    if (this.#workers.size) this.#add(run);
    for (const worker of this.#workers) worker.wake();
  }

  #join(worker: QueueWorker): Taker {
    let mustPoll = true;
    const timer = setInterval(() => {
      mustPoll = true;
      worker.wake();
    }, POLL_MS);
    this.#workers.add(worker);
    return {
      take: (_count, lease) => {
        // One at a time, so that each sees what the last has claimed.
        const taking = this.#taking.then(async () => {
          if (mustPoll) await this.#poll();
          mustPoll = false;
          const record = await this.#claimNext(worker, lease);
          return { runs: record ? [{ record }] : [], more: record !== undefined };
        });
        this.#taking = taking.catch(() => {});
        return taking;
      },
      leave: () => {
        clearInterval(timer);
        this.#workers.delete(worker);
        return Promise.resolve();
      },
    };
  }

  async #poll(): Promise<void> {
    // What is announced meanwhile is kept, and so is each lane's turn.
    for (const runs of this.#lanes.values()) runs.length = 0;
    for (const run of await this.#store.list({ due: true, limit: MOST_LISTED })) this.#add(run);
    for (const [lane, runs] of this.#lanes) if (!runs.length) this.#lanes.delete(lane);
  }

  #add(run: RunRecord): void {
    const lane = laneOf(run);
    const runs = this.#lanes.get(lane) ?? [];
    this.#lanes.set(lane, runs);
    const place = hasBegun(run) ? runs.findIndex((other) => !hasBegun(other)) : -1;
    runs.splice(place < 0 ? runs.length : place, 0, run);
  }

  async #claimNext(worker: QueueWorker, to: Parameters<Taker["take"]>[1]): Promise<RunRecord | undefined> {
    const { limits } = worker;
    const running = limits.length ? await this.#store.list({ status: "running", limit: MOST_LISTED }) : [];
    const room = new Room(limits, running.filter(({ background, lease }) => background && !lease!.expired));
    const fits = (run: RunRecord): boolean => !room.holdsBack(run) && !(run.lease && worker.has(run.id));
    for (let run; (run = this.#next(fits));) {
      const claimed = await this.#store.update(run.id, { version: run.version, to }).catch((error) => {
        if (error.code !== "not_found") throw error;
      });
      if (typeof claimed === "object") return claimed;
    }
  }

  /** Removes the first run that fits from the first lane that has one, and sends that lane to the back. */
  #next(fits: (run: RunRecord) => boolean): RunRecord | undefined {
    let best: string | undefined;
    for (const [lane, runs] of this.#lanes) {
      if ((best === undefined || priorityOf(lane) > priorityOf(best)) && runs.some(fits)) best = lane;
    }
    if (best === undefined) return undefined;
    const runs = this.#lanes.get(best)!;
    const [run] = runs.splice(runs.findIndex(fits), 1);
    this.#lanes.delete(best);
    if (runs.length) this.#lanes.set(best, runs);
    return run;
  }
}

function hasBegun({ result, attempts, parent }: RunRecord): boolean {
  return result !== null || attempts > 0 || parent?.started === true;
}
