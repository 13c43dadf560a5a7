import type { QueueWorker, Taker } from "../../../../core/contracts/store.ts";
import { sleep } from "../../../../core/util/time.ts";
import type { Turns } from "../../../queue/lanes.ts";
import type { HistoryCache } from "../history_cache.ts";
import type { Database } from "../script.ts";
import { claim, type Wanted } from "./claim.ts";
import { Held } from "./held.ts";
import { anyPending, lanesWithRuns } from "./pending.ts";

/** What each database does for the queue in its own way. */
export interface QueueBackend {
  readonly turns: Turns;
  /** How often workers look for what nobody has told them of. */
  readonly pollMs: number;
  /** Starts what goes on beside a worker, and gives the function that stops it. */
  attend?(worker: QueueWorker): Promise<() => Promise<void>>;
  /** Called at each poll of a worker that has a free slot. */
  onPoll?(worker: QueueWorker): Promise<void>;
}

const MOST_AT_ONCE = 32;
/** Looking through all lanes takes a worker at most one part in this many of its time. */
const SWEEP_SHARE = 50;
const LONGEST_SWEEP_GAP_MS = 10_000;
const CLOSE_MS = 1000;

/**
 * The queue of a SQL store. The runs' own rows say what is pending, and the turns only say whose is next. So a turn
 * is added after the commit, for many runs at once, and one that a crash loses is added again by a worker's sweep.
 */
export class SqlQueue {
  readonly #db: Database;
  readonly #backend: QueueBackend;
  readonly #cache: HistoryCache;
  readonly #workers = new Set<QueueWorker>();
  readonly #unsent = new Set<string>();
  /** Settles once every lane so far has been sent, or has failed to be. */
  #sent: Promise<void> = Promise.resolve();

  constructor(db: Database, backend: QueueBackend, cache: HistoryCache) {
    this.#db = db;
    this.#backend = backend;
    this.#cache = cache;
    db.onDue((lane) => this.#announce(lane));
  }

  async join(worker: QueueWorker): Promise<Taker> {
    const { pollMs, attend, onPoll } = this.#backend;
    const db = this.#db;
    const held = new Held(db, worker.limits);
    const stopAttending = await attend?.(worker);
    let [mustPoll, sweepAt] = [true, 0];
    const timer = setInterval(() => {
      mustPoll = true;
      worker.wake();
    }, pollMs);
    this.#workers.add(worker);

    const take: Taker["take"] = async (count, lease) => {
      await db.ready();
      const polls = mustPoll;
      mustPoll = false;
      if (polls) await onPoll?.(worker);
      // An idle worker only reads, and so takes no lock.
      if (polls && !await db.read(anyPending)) return { runs: [], more: false };
      // A brief worker would never be done if it met the runs that it has returned again.
      const returnedToo = polls && !(worker.isBrief && sweepAt);
      const released = (polls || worker.limits.length > 0) && await held.release({ returnedToo });
      if (polls && Date.now() >= sweepAt) sweepAt = await this.#sweep();
      const { runs, more } = await this.#take({ count, lease, limits: worker.limits });
      return { runs, more: more || released };
    };
    const leave = async (): Promise<void> => {
      clearInterval(timer);
      this.#workers.delete(worker);
      await Promise.all([stopAttending?.(), this.flush()]);
    };
    return { take, leave };
  }

  /** Gives the lanes that are still to be sent a moment. */
  async flush(): Promise<void> {
    const over = new AbortController();
    await Promise.race([this.#sent, sleep(CLOSE_MS, over.signal)]);
    over.abort();
  }

  async #take(wanted: Omit<Wanted, "lanes">): ReturnType<Taker["take"]> {
    const count = Math.min(wanted.count, MOST_AT_ONCE);
    await this.#sent;
    const lanes = await this.#backend.turns.take(count);
    if (!lanes.length) return { runs: [], more: false };
    const runs = await this.#db.write(() => claim({ ...wanted, count, lanes }, this.#cache), {
      single: !wanted.limits.length,
    });
    // A lane that has more runs wakes the workers as it is sent again. A limit may have got room just now.
    return { runs, more: lanes.length === count || wanted.limits.length > 0 };
  }

  /** Gives a turn to each lane that lacks one, and resolves to the time of the next sweep. */
  async #sweep(): Promise<number> {
    const start = Date.now();
    const lanes = await this.#db.read(lanesWithRuns);
    await this.#sent;
    if (lanes.length) await this.#backend.turns.add(lanes);
    return start + Math.min(SWEEP_SHARE * (Date.now() - start), LONGEST_SWEEP_GAP_MS);
  }

  #announce(lane: string): void {
    const isFirst = !this.#unsent.size;
    this.#unsent.add(lane);
    if (isFirst) this.#sent = this.#sent.then(() => this.#send());
  }

  async #send(): Promise<void> {
    const lanes = [...this.#unsent];
    this.#unsent.clear();
    await this.#backend.turns.add(lanes).catch(() => {});
    for (const worker of this.#workers) worker.wake();
  }
}
