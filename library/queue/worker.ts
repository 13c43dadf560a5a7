import type { ConcurrencyLimit, Taker } from "../../core/contracts/store.ts";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import { stayListed } from "../../core/engine/presence.ts";
import { Notifier } from "../../core/util/notifier.ts";
import { LONGEST_DELAY_MS, sleep, yieldToEventLoop } from "../../core/util/time.ts";
import type { WorkOptions } from "../api/queue.ts";
import { type Held, UNWATCHED } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import { choresOf, Routine } from "./chores.ts";
import { describeWorker } from "./identity.ts";
import { Intake, type Taken } from "./intake.ts";
import type { Submit } from "./schedules.ts";

/** After this many owners have died in a row, a run goes on alone, so that no other shares its next death. */
const SUSPECT_DEATHS = 2;
/** How long such a run waits for the others to end. One of them may be waiting for it, as for its `once` key. */
const ALONE_MS = 10_000;
/** Each of a worker's last calls to a silent store would take its whole timeout, and none of them is needed. */
const TIDYING_MS = 5000;

/** Takes runs from the queue into its free slots, and does the chores. */
export class Worker {
  readonly #runner: Runner;
  readonly #concurrency: number;
  readonly #graceMs: number;
  readonly #limits: readonly ConcurrencyLimit[];
  readonly #intake: Intake;
  readonly #ended = new AbortController();
  readonly #stopped: AbortSignal;
  readonly #notifier = new Notifier();
  /** What fills its slots, with each run's id. */
  readonly #working = new Map<Promise<void>, string>();
  readonly #held = new Set<Held>();
  /** The runs that it has carried, where it drains. */
  #worked: Set<string> | undefined;
  #mayFindRuns = true;
  #hasSuspect = false;
  /** No run has started since it last did the chores with nothing else to do. */
  #isCaughtUp = false;

  constructor(runner: Runner, { concurrency = 10, graceMs = 10_000, signal }: WorkOptions) {
    if (!Number.isInteger(concurrency) || concurrency < 1) {
      throw new ConfigurationError(
        `A worker's concurrency must be a whole number from 1 up, not ${concurrency}.`,
      );
    }
    if (!(graceMs >= 0)) {
      throw new ConfigurationError(`A worker's graceMs must be 0 or more, not ${graceMs}.`);
    }
    this.#runner = runner;
    this.#concurrency = concurrency;
    this.#graceMs = graceMs;
    this.#limits = runner.team.settings.concurrency ?? [];
    this.#intake = new Intake(runner, this.#report);
    this.#stopped = AbortSignal.any([this.#ended.signal, runner.closing, ...signal ? [signal] : []]);
  }

  /** As `work`, but it also ends once nothing is due. It resolves to the number of runs that it worked on. */
  async drain(submit: Submit): Promise<number> {
    const worked = this.#worked = new Set();
    await this.work(submit);
    return worked.size;
  }

  /** Resolves once it has been stopped, and has handed its runs back. `submit` queues the runs of schedules. */
  async work(submit: Submit): Promise<void> {
    const { store, leases } = this.#runner;
    const stopped = this.#stopped;
    const routines = (await choresOf(this.#runner, submit, stopped))
      .map((chore) => new Routine(chore, stopped, this.#report));
    const taker = await store.coordinator.join({
      limits: this.#limits,
      isBrief: this.#worked !== undefined,
      wake: this.#wake,
      has: (runId) => leases.get(runId) !== undefined || [...this.#working.values()].includes(runId),
      onError: this.#report,
    });
    const repeating = routines.map((routine) => routine.repeat());
    const listed = stayListed(store, describeWorker(this.#concurrency), stopped);
    let grace: ReturnType<typeof setTimeout> | undefined;
    const stop = (): void => {
      this.#handBack("when idle");
      grace = setTimeout(() => this.#handBack("now"), Math.min(this.#graceMs, LONGEST_DELAY_MS));
      this.#notifier.notify();
    };
    stopped.addEventListener("abort", stop, { once: true });
    try {
      await this.#takeRuns(taker, routines);
    } finally {
      this.#ended.abort();
      await Promise.all(this.#working.keys());
      clearTimeout(grace);
      await atMost(TIDYING_MS, Promise.all([...repeating, listed]).then(() => taker.leave()));
    }
  }

  async #takeRuns(taker: Taker, routines: readonly Routine[]): Promise<void> {
    for (; !this.#stopped.aborted; await yieldToEventLoop()) {
      const free = this.#hasSuspect ? 0 : this.#concurrency - this.#working.size;
      if (free && this.#mayFindRuns) await this.#take(taker, free).catch(this.#report);
      else if (!this.#worked || this.#working.size) await this.#notifier.sleep(Infinity);
      else if (this.#isCaughtUp) return;
      else {
        await Promise.all(routines.map((routine) => routine.catchUp()));
        this.#isCaughtUp = this.#mayFindRuns = true;
      }
    }
  }

  async #take(taker: Taker, count: number): Promise<void> {
    const { store, leaseMs } = this.#runner;
    this.#mayFindRuns = false;
    const at = Date.now();
    const { runs: claimed, more } = await taker.take(count, {
      owner: store.coordinator.newOwner(),
      ttlMs: leaseMs,
    });
    this.#mayFindRuns ||= more;
    const runs = claimed.map((run) => ({ ...run, at }));
    const suspect = runs.find(({ record }) => record.attempts > SUSPECT_DEATHS);
    if (!suspect) return runs.forEach((run) => this.#start(run, Promise.resolve()));
    await Promise.all(
      runs.filter((run) => run !== suspect).map(({ record }) => this.#intake.giveBack(record)),
    );
    this.#hasSuspect = true;
    this.#start(suspect, atMost(ALONE_MS, Promise.all(this.#working.keys())), () => this.#hasSuspect = false);
  }

  #start(run: Taken, before: Promise<unknown>, onEnd?: () => void): void {
    const job: Promise<void> = this.#carry(run, before).catch(this.#report).then(() => {
      this.#working.delete(job);
      onEnd?.();
      // It may have made room under a limit.
      this.#mayFindRuns ||= this.#limits.length > 0;
      this.#notifier.notify();
    });
    this.#working.set(job, run.record.id);
  }

  async #carry(taken: Taken, before: Promise<unknown>): Promise<void> {
    const claim = await this.#intake.admit(taken, before.then(() => !this.#stopped.aborted));
    if (!claim) return;
    this.#worked?.add(taken.record.id);
    this.#isCaughtUp = false;
    let run: Held | undefined;
    const accept = (_runId: string, held?: Held): void => {
      this.#held.add(run = held!);
      if (this.#stopped.aborted) run.handBack("when idle");
    };
    await this.#runner.hold(claim, {}, { ...UNWATCHED, accept }).finally(() => this.#held.delete(run!));
  }

  #handBack(when: Parameters<Held["handBack"]>[0]): void {
    for (const run of this.#held) run.handBack(when);
  }

  readonly #wake = (): void => {
    this.#mayFindRuns = true;
    this.#notifier.notify();
  };

  readonly #report = (error: unknown): void => {
    if (!this.#stopped.aborted) this.#runner.team.warn(`${messageOf(error)} The worker will keep trying.`);
  };
}

async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const done = new AbortController();
  await Promise.race([work, sleep(ms, done.signal)]).finally(() => done.abort());
}
