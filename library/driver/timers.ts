import type { Timer } from "../../core/contracts/store.ts";
import { hasEnded, type RunResult, type Wait } from "../../core/data/result.ts";
import type { RunContext } from "../../core/engine/scope.ts";

/** What a timer's name starts with. An expiry's goes on with the id of its wait. */
export const EXPIRY = "expiry:";
/** Goes on with the JSON of an `OutageTimer`, so that a worker can put it off without reading its run. */
export const OUTAGE = "outage:";
export const NOTICE = "notice:";
/** Stands for telling a run's parent of its end, until that is done. */
export const TELL_PARENT = "parent";

/** The process that pauses a run tells of it at once. Only where that one dies does a worker, this much later. */
export const NOTICE_DELAY_MS = 5000;

/** A run that is about to pause tells of all its waits at once. One that works on tells of each after this long. */
const TELL_AFTER_MS = 500;

/** The times are in epoch milliseconds. */
export type OutageTimer = readonly [waitId: string, model: string, since: number, failsAt: number];

type NewTimer = Pick<Timer, "name" | "at">;

/** The timers that one owner sets for a run's waits: to end them, and to tell the plugins of them. */
export class WaitTimers {
  readonly #run: RunContext;
  /** The ids of the waits with which the run last paused. */
  readonly #known: ReadonlySet<string>;
  readonly #told = new Set<string>();
  readonly #isHeard: boolean;

  constructor(run: RunContext) {
    const { result } = run.journal.projection;
    this.#run = run;
    this.#known = new Set(result?.status === "waiting" ? result.waiting.map(({ id }) => id) : []);
    this.#isHeard = !run.harness && run.team.plugins.some(({ onWaiting }) => onWaiting);
  }

  /** When a run that is still at work should tell of its waits. */
  noticeDueAt(): number {
    const [oldest] = this.#untold();
    return oldest ? Date.parse(oldest.requestedAt!) + TELL_AFTER_MS : Infinity;
  }

  /** The timer for a notice of all that is open now. */
  notice(): NewTimer {
    for (const { id } of this.#untold()) this.#told.add(id);
    return this.#notice();
  }

  atPause(waiting: readonly Wait[]): NewTimer[] {
    const expiries = expiriesOf(waiting.filter(({ id }) => !this.#known.has(id)));
    return this.#untold().length ? [...expiries, this.#notice()] : expiries;
  }

  atEnd(result: RunResult): NewTimer[] | undefined {
    return this.#run.input.parent && hasEnded(result)
      ? [{ name: TELL_PARENT, at: Date.now() + NOTICE_DELAY_MS }]
      : undefined;
  }

  #notice(): NewTimer {
    return { name: NOTICE + this.#run.journal.entries.length, at: Date.now() + NOTICE_DELAY_MS };
  }

  #untold(): Wait[] {
    const open = this.#isHeard ? this.#run.journal.projection.openWaits() : [];
    return open.filter(({ id, provider }) => !provider && !this.#known.has(id) && !this.#told.has(id));
  }
}

export function expiriesOf(waits: readonly Wait[]): NewTimer[] {
  return waits.flatMap((wait) =>
    wait.expiresAt ? [{ name: timerName(wait), at: Date.parse(wait.expiresAt) }] : []
  );
}

function timerName({ id, model, requestedAt, failsAt }: Wait): string {
  if (!model) return EXPIRY + id;
  return OUTAGE +
    JSON.stringify([id, model, Date.parse(requestedAt!), Date.parse(failsAt!)] satisfies OutageTimer);
}
