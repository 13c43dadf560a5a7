import type { AppendOptions, Entry, Lease, Release } from "../../core/contracts/store.ts";
import {
  blame,
  conflict,
  errorFrom,
  failureOf,
  type TroupeError,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";
import { Budget } from "../../core/engine/budget.ts";
import { type EntryData, isInHandoff, type Resumption, ROOT } from "../../core/engine/entries.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { isForAPerson } from "../../core/engine/inbox.ts";
import type { Owner, RunBudget } from "../../core/engine/scope.ts";
import { now } from "../../core/util/time.ts";
import { Timeout } from "../../core/util/timeout.ts";
import { cancellation, type Ending } from "./handle.ts";
import { sessionAfter } from "./session_record.ts";
import { Spending } from "./spending.ts";
import { timersFor } from "./timers.ts";

/** On what terms this process has a run. */
export interface LeaseOptions extends Pick<Owner, "background" | "expectBlocking"> {
  /** Set where the run had a record before this process took it. */
  readonly resumption?: Resumption;
  /** It is only to be ended so. */
  readonly halt?: Halt;
  /** A budget that it shares with other runs. */
  readonly budget?: Budget;
  publish(event: RunEvent): void;
}

type Pause = "waiting" | "pending";

const SLOW_WRITE_MS = 500;
/** How often to look again, where nothing will say that the run can pause. */
const POLL_MS = 100;

/** The letter that cancels a run is for one owner, so that it cannot hit a later resume. */
export function cancelLetterId(owner: string): string {
  return `cancel:${owner}`;
}

/** A run that this process owns: from the claim until it ends, waits or is handed back. `run` is all of its life. */
export class LeasedRun {
  readonly execution: Execution;
  readonly lease: Lease;
  readonly background: boolean;
  readonly #options: LeaseOptions;
  readonly #spending: Spending;
  #handingBack: "when idle" | "now" | undefined;
  #ending: Promise<Ending> | undefined;

  constructor(execution: Execution, lease: Lease, options: LeaseOptions) {
    this.execution = execution;
    this.lease = lease;
    this.background = options.background;
    this.#options = options;
    this.#spending = new Spending(execution, lease);
  }

  get lettersRead(): number {
    return this.execution.inbox.count;
  }

  /** Starts it, the first time. */
  run(): Promise<Ending> {
    return this.#ending ??= this.#run();
  }

  async #run(): Promise<Ending> {
    const { execution } = this;
    const { resumption, halt, publish, background, expectBlocking } = this.#options;
    execution.journal.open({
      write: (entries, options) => this.#write(entries, options),
      publish,
      onError: (error) => execution.halt({ status: "failed", error: blame("The store", error) }),
      isTrial: execution.trial !== undefined,
    }, resumption && this.#resumed(resumption));
    if (resumption?.undo) execution.beginUndo();
    if (halt) execution.halt(halt);
    if (resumption) await this.readLetters();
    const timeout = this.#limitTime();
    execution.goLive({ budgets: this.#budgets(), background, expectBlocking });
    if (this.#handingBack) execution.dispatcher.drain();

    const pause = await this.#untilEndOrPause();
    timeout?.cancel();
    execution.dispatcher.hold();
    const state = execution.reached();
    const error = pause ? null : execution.halted?.error ?? state.error;
    if (execution.halted || pause) await execution.journal.flush();
    const result = execution.secrets.redactJson(execution.resultOf(state, pause));
    if (pause !== "waiting") execution.discard();
    try {
      const timers = await this.#release(state, result);
      return { state, result, timers, error: errorOf(result, error) };
    } catch (cause) {
      execution.discard();
      return { state, ...await this.#abandon(result, blame("The store", cause)) };
    }
  }

  async #untilEndOrPause(): Promise<Pause | undefined> {
    const { execution } = this;
    const { dispatcher } = execution;
    while (!execution.end) {
      await execution.changed.sleep(this.#untilNextLook());
      if (execution.end || execution.halted) continue;
      if (this.#handingBack === "now" || (this.#handingBack && dispatcher.idle && dispatcher.open.size)) {
        return "pending";
      }
      if (!dispatcher.waiting.size) continue;
      await this.readLetters();
      if (execution.end || execution.halted || !this.#onlyWaits() || this.#keepsProcess()) continue;
      if (!execution.trial || !await this.#endWaitOnTrial()) return "waiting";
    }
  }

  async #endWaitOnTrial(): Promise<boolean> {
    const { id, store, trial, journal } = this.execution;
    const check = this.execution.check.bind(this.execution);
    const letter = await trial!.endWait([...journal.summary.waits.values()], check);
    if (!letter) return false;
    await store.post(id, letter);
    await this.readLetters();
    return true;
  }

  #onlyWaits(): boolean {
    const { idle, waiting } = this.execution.dispatcher;
    return idle && waiting.size > 0;
  }

  /** A user's machine that sets a time limit on a promise of its own is at work, and not waiting. */
  #keepsProcess(): boolean {
    const waiting = [...this.execution.dispatcher.waiting];
    return waiting.every(([, { kind }]) => kind === "timer") &&
      waiting.some(([{ effect }]) => effect.keepsProcess?.());
  }

  #untilNextLook(): number {
    if (this.#onlyWaits()) return POLL_MS;
    let soonest = Infinity;
    for (const { expiresAt } of this.execution.dispatcher.waiting.values()) {
      if (expiresAt) soonest = Math.min(soonest, Date.parse(expiresAt) - Date.now());
    }
    return soonest > 0 ? soonest : POLL_MS;
  }

  /** Acts on what other processes have left, and on the waits whose time is up. A failed read is tried again by the next. */
  async readLetters(): Promise<void> {
    const { id, store, inbox, dispatcher, journal } = this.execution;
    const readAt = Date.now();
    const from = inbox.count;
    try {
      for (const { wait } of journal.summary.waits.values()) {
        const isDue = wait.expiresAt && isForAPerson(wait) && Date.parse(wait.expiresAt) <= readAt;
        if (isDue) await store.post(id, { type: "expiry", id: wait.id });
      }
      const letters = store.lettersAfter
        ? await store.lettersAfter(id, from)
        : (await store.letters(id)).slice(from);
      inbox.receive(letters.slice(inbox.count - from), readAt);
      if (letters.some((letter) => letter.id === cancelLetterId(this.lease.owner))) this.cancel();
    } catch {
      return;
    }
    const willRead = (): boolean =>
      [...dispatcher.open.values()].some(({ effect, stage, site }) =>
        // The caller of a hand-off reads it once the callee has answered.
        (effect.steerable || isInHandoff(site.key)) && stage !== "recording"
      );
    if (inbox.messages.length && !this.execution.halted && willRead()) inbox.acknowledge();
    dispatcher.resolveWaits();
  }

  cancel(): void {
    this.execution.halt(cancellation());
  }

  /** Gives the run to another worker. "When idle" lets the effects in flight finish, so that no tool is left in doubt. */
  handBack(when: "when idle" | "now"): void {
    if (this.#handingBack !== "now") this.#handingBack = when;
    this.execution.dispatcher.drain();
    this.execution.changed.notify();
  }

  /** Whether it is on its way back to the workers, and so no longer this process's to cancel. */
  get isHandedBack(): boolean {
    return this.#handingBack === "now";
  }

  lose(): void {
    const message =
      `Another process has taken over the run ${this.lease.runId}, as this one was silent for too long.`;
    this.execution.halt({ status: "failed", error: conflict(message) });
  }

  #resumed(resumption: Resumption): EntryData<"run.resumed"> {
    const { name, retried } = this.execution;
    const detail = { ...resumption, ...retried.length > 0 && { retried } };
    this.execution.retried = [];
    return { type: "run.resumed", data: Object.keys(detail).length ? { name, detail } : { name } };
  }

  #budgets(): RunBudget[] {
    const { limits: { tokens, costUsd }, journal: { summary: { usage } } } = this.execution;
    const spent = { tokens: usage.inputTokens + usage.outputTokens, costUsd: usage.costUsd ?? 0 };
    const own = tokens === undefined && costUsd === undefined
      ? undefined
      : new Budget({ tokens, costUsd }, spent);
    return [own, this.#options.budget, this.#spending.hasBudgets ? this.#spending : undefined].filter((
      budget,
    ) => budget !== undefined);
  }

  #limitTime(): Timeout | undefined {
    const { limits: { timeoutMs }, journal, beforeUndo } = this.execution;
    if (timeoutMs === undefined || beforeUndo) return undefined;
    const message = `The run has taken its ${timeoutMs} ms. Resume it with a higher timeout_ms limit.`;
    const halt = (): void =>
      this.execution.halt({
        status: "failed",
        error: new WorkflowExecutionError(message, { code: "timeout" }),
      });
    const left = timeoutMs - journal.summary.activeMs;
    return left > 0 ? new Timeout(left, halt) : void halt();
  }

  /** An unsafe tool starts as soon as its synced write returns, by when a paused process may have lost the run. */
  async #write(entries: readonly Entry[], options: AppendOptions): Promise<void> {
    const { store } = this.execution;
    const sentAt = Date.now();
    await store.append(this.lease, entries, this.#spending.addTo(options, entries));
    if (options.sync && !options.release && Date.now() - sentAt > SLOW_WRITE_MS) {
      await store.append(this.lease, []);
    }
  }

  async #release(state: State, result: RunResult): Promise<AppendOptions["timers"]> {
    const { execution } = this;
    const { journal, inbox, team } = execution;
    const status = result.status as Release["status"];
    const session = await sessionAfter(execution, state, status, this.#options.resumption !== undefined);
    const timers = status === "waiting" ? timersFor(execution, result) : undefined;
    const entry = status === "pending" ? { type: "effect.released", data: {} } : {
      type: `run.${status}`,
      data: status === "waiting" ? journal.summary.packResult(result) : { result },
    };
    await journal.append(ROOT, entry as EntryData, {
      release: { status, result, session, lettersRead: inbox.count },
      timers,
    });
    if ((status === "completed" || status === "cancelled") && inbox.messages.length) {
      team.warn(`The run ${execution.id} ended before any agent could read a message that it was sent.`);
    }
    return timers;
  }

  /** The journal cannot be written. What it holds is whole, so the run can be resumed once the store is well. */
  async #abandon(reached: RunResult, error: TroupeError): Promise<Ending> {
    const { id: runId, journal, store, secrets } = this.execution;
    const failed = { status: "failed", stopReason: null, waiting: [], error: failureOf(error) } as const;
    const result: RunResult = secrets.redactJson({ ...reached, ...failed });
    const entry = {
      seq: journal.entries.length + 1,
      time: now(),
      key: ROOT.key,
      type: "run.failed",
    } as const;
    if (!this.background) {
      const release = { status: "failed", result, lettersRead: this.lettersRead } as const;
      await store.append(this.lease, [{ ...entry, data: { result } }], { release }).catch(() => {});
    }
    journal.stream({ ...entry, runId, path: ROOT.path, result });
    return { result, error };
  }
}

/** The live error has its class and its cause, but only the recorded one is sure to hold no credential. */
function errorOf({ error: recorded }: RunResult, live: TroupeError | null): TroupeError | undefined {
  return recorded ? live?.message === recorded.message ? live : errorFrom(recorded) : undefined;
}
