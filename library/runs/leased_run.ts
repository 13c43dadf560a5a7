import { stubbed } from "../../actors/agent/conversation.ts";
import { Timeout } from "../../core/util/timeout.ts";
import type { AppendOptions, Entry, Lease, Release } from "../../core/contracts/store.ts";
import {
  blame,
  errorFrom,
  StoreError,
  type TroupeError,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { type EntryData, failureOf } from "../../core/engine/entries.ts";
import { ROOT } from "../../core/engine/journal.ts";
import type { State } from "../../core/data/state.ts";
import { now } from "../../core/util/time.ts";
import { cancellation, type Ending } from "./handle.ts";

export interface Terms {
  /** Whether a worker will take the run up again if this process lets go. */
  readonly background?: boolean;
  /** Whether the run had a record before this process took it. */
  readonly resumed?: boolean;
}

const SLOW_WRITE_MS = 500;

/** The letter that cancels a run is for one owner, so that it cannot hit a later resume. */
export function cancelLetterId(owner: string): string {
  return `cancel:${owner}`;
}

/** The time for which this process owns a run: from the claim until it ends, waits or is handed back. */
export class LeasedRun {
  readonly execution: Execution;
  readonly lease: Lease;
  readonly background: boolean;
  readonly ending: Promise<Ending>;
  lettersRead = 0;
  readonly #terms: Terms;
  #handingBack = false;

  constructor(execution: Execution, lease: Lease, terms: Terms) {
    this.execution = execution;
    this.lease = lease;
    this.background = terms.background ?? false;
    this.#terms = terms;
    this.ending = this.#serve();
  }

  /** Acts on the answers and cancels that other processes have left. A failed read is tried again by the next. */
  async readLetters(): Promise<void> {
    const { execution } = this;
    const letters = await execution.store.letters(execution.id).catch(() => []);
    if (execution.halted) return;
    for (const letter of letters.slice(this.lettersRead)) {
      if (letter.type === "answer") execution.dispatcher.answer(letter.id, letter);
      else if (letter.id === cancelLetterId(this.lease.owner)) execution.halt(cancellation());
    }
    this.lettersRead = Math.max(this.lettersRead, letters.length);
  }

  /** Lets the effects in flight finish, so that no tool is left in doubt, and gives the run to another worker. */
  handBack(): void {
    this.#handingBack = true;
    this.execution.dispatcher.drain();
  }

  lose(): void {
    const message =
      `Another process has taken over the run ${this.lease.runId}, as this one was silent for too long.`;
    this.execution.halt({ status: "failed", error: new StoreError(message, { code: "conflict" }) });
  }

  async #serve(): Promise<Ending> {
    const { execution } = this;
    const onError = (error: unknown): void =>
      execution.halt({ status: "failed", error: blame("The store", error) });
    const first = this.#terms.resumed ? execution.resumption() : undefined;
    execution.journal.open((entries, options) => this.#write(entries, options), onError, first);
    if (this.#terms.resumed) await this.readLetters();
    const alarm = this.#limitTime();
    execution.onIdle = () => void this.#pause();
    execution.goLive();
    const state = await execution.ended;
    alarm?.cancel();
    const result = execution.resultOf(state);
    const error = execution.halted && "error" in execution.halted ? execution.halted.error : state.error;
    // A user's machine that has thrown may have left children running.
    if (execution.dispatcher.open.size) execution.halt(cancellation());
    try {
      const recorded = await this.#release(state, result);
      return { state, result: recorded, error: errorOf(recorded, error) };
    } catch (cause) {
      return { state, ...await this.#abandon(result, blame("The store", cause)) };
    }
  }

  /** An unsafe tool starts as soon as its synced write returns, by when a paused process may have lost the run. */
  async #write(entries: readonly Entry[], options: AppendOptions): Promise<void> {
    const { store } = this.execution;
    const sentAt = Date.now();
    await store.append(this.lease, entries, options);
    if (options.sync && !options.release && Date.now() - sentAt > SLOW_WRITE_MS) {
      await store.append(this.lease, []);
    }
  }

  async #pause(): Promise<void> {
    const { execution } = this;
    if (!execution.dispatcher.open.size) return;
    if (this.#handingBack) return execution.halt({ status: "pending" });
    await this.readLetters();
    if (execution.dispatcher.idle && execution.dispatcher.open.size) execution.halt({ status: "waiting" });
  }

  #limitTime(): Timeout | undefined {
    const { limits: { timeoutMs }, journal } = this.execution;
    if (timeoutMs === undefined) return undefined;
    const message = `The run has taken its ${timeoutMs} ms. Resume it with a higher timeout_ms limit.`;
    const halt = (): void =>
      this.execution.halt({
        status: "failed",
        error: new WorkflowExecutionError(message, { code: "timeout" }),
      });
    const left = timeoutMs - journal.summary.activeMs;
    return left > 0 ? new Timeout(left, halt) : void halt();
  }

  async #release(state: State, unsafe: RunResult): Promise<RunResult> {
    const { journal, team, pausing } = this.execution;
    const result = team.secrets.redactJson(unsafe);
    const status = result.status as Release["status"];
    const session = pausing ? undefined : await this.#sessionAfter(state);
    const fact: EntryData = status === "pending"
      ? { type: "effect.released", data: {} }
      : { type: `run.${status}`, data: { result } };
    await journal.append(ROOT, fact, { release: { status, result, session, lettersRead: this.lettersRead } });
    return result;
  }

  async #sessionAfter(state: State): Promise<Release["session"]> {
    const { id: lastRunId, sessionId: id, userId, history, store, team } = this.execution;
    // A run that ended before it had read its session must not overwrite it.
    if (id === null || !history) return undefined;
    // A user's machine adds messages that have not been through the journal.
    const messages = team.secrets.redactJson(state.messages);
    const { summary, keptFrom, stubbedBefore } = state.compaction;
    const before = new Set(history.messages.map((message) => message.id));
    const added = messages.filter((message) => !before.has(message.id));
    const stored = this.#terms.resumed && await store.session({ id, userId });
    // Where the session went on without this run, its late end joins the transcript and leaves the context alone.
    if (stored && ![lastRunId, history.lastRunId].includes(stored.lastRunId)) {
      return { record: stored, added };
    }
    const kept = messages
      .map((message, index) => index < stubbedBefore ? stubbed(message) : message)
      .filter(({ role }, index) => index >= keptFrom || role === "system");
    return { record: { id, userId, lastRunId, summary, messages: kept, updatedAt: now() }, added };
  }

  /** The journal cannot be written. What it holds is whole, so the run can be resumed once the store is well. */
  async #abandon(reached: RunResult, error: TroupeError): Promise<Ending> {
    const { id: runId, journal, store, team } = this.execution;
    const failed = { status: "failed", stopReason: null, waiting: [], error: failureOf(error) } as const;
    const result: RunResult = team.secrets.redactJson({ ...reached, ...failed });
    const place = {
      seq: journal.entries.length + 1,
      time: now(),
      key: ROOT.key,
      type: "run.failed",
    } as const;
    if (!this.background) {
      const release = { status: "failed", result, lettersRead: this.lettersRead } as const;
      await store.append(this.lease, [{ ...place, data: { result } }], { release }).catch(() => {});
    }
    journal.stream({ ...place, runId, path: ROOT.path, result });
    return { result, error };
  }
}

/** The live error has its class and its cause, but only the recorded one is sure to hold no credential. */
function errorOf({ error: recorded }: RunResult, live: TroupeError | null): TroupeError | undefined {
  return recorded ? live?.message === recorded.message ? live : errorFrom(recorded) : undefined;
}
