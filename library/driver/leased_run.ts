import type { Command } from "../../core/contracts/command.ts";
import type { AppendOptions, Entry, Lease, Release, Store } from "../../core/contracts/store.ts";
import {
  blame,
  conflict,
  errorFrom,
  failureOf,
  isStoreAway,
  type TroupeError,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult, Wait } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";
import type { Budget } from "../../core/engine/budget.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { Halt, OtherRuns, Owner } from "../../core/engine/scope.ts";
import { hasExpired, isForAPerson, needsPerson } from "../../core/engine/wait_kinds.ts";
import { type EntryData, ROOT, type Site } from "../../core/journal/entries.ts";
import { isInHandoff, pathOf, stepKeyOf } from "../../core/journal/keys.ts";
import { now } from "../../core/util/time.ts";
import { Timeout } from "../../core/util/timeout.ts";
import { cancellation, type Ending } from "./handle.ts";
import { sessionAfter } from "./session_record.ts";
import { Spending } from "./spending.ts";
import { parkedOn } from "./status.ts";
import { NOTICE, WaitTimers } from "./timers.ts";

/** A run that this process has claimed, with its machines at the end of its record. */
export interface Claim {
  readonly lease: Lease;
  readonly execution: Execution;
  readonly background: boolean;
  /** What its children inherit. */
  readonly priority?: number;
  /** All the commands that it had a moment ago, which spares the first read. */
  readonly read?: { readonly commands: readonly Command[]; readonly at: number };
  /** Its record needs no entry to say that it was taken up. */
  readonly isNew?: boolean;
  /** It is only to be ended so. */
  readonly halt?: Halt;
}

/** What a run does with other runs, and what its owner does with its children and its parent. */
export interface Relatives extends OtherRuns {
  /** Whether this process is working one of its children. */
  readonly isAtWork: boolean;
  takeUp(): Promise<void>;
  /** Gives the ids of those that had not ended. */
  cancelChildren(): Promise<string[]>;
  tellParent(): Promise<void>;
}

/** What the runner adds to a run that it has claimed. */
export interface LeaseOptions extends Pick<Owner, "expectBlocking"> {
  /** A budget that it shares with other runs. */
  readonly budget?: Budget;
  readonly relatives: Relatives;
  publish(event: RunEvent): void;
  /** Has the plugins told of its waits. A timer of this name stands for that until they have been. */
  notify(timer: string): void;
}

type Pause = "waiting" | "pending";

const SLOW_WRITE_MS = 500;
/** How often to look again, where nothing will say that the run can pause. */
const POLL_MS = 100;

/** The command that cancels a run is for one owner, so that it cannot hit a later resume. */
export function cancelCommandId(owner: string): string {
  return `cancel:${owner}`;
}

/** A run that this process owns: from the claim until it ends, waits or is handed back. `run` is all of its life. */
export class LeasedRun {
  readonly execution: Execution;
  readonly lease: Lease;
  readonly background: boolean;
  readonly #claim: Claim;
  readonly #options: LeaseOptions;
  readonly #timers: WaitTimers;
  readonly #spending: Spending;
  #handingBack: "when idle" | "now" | undefined;
  #ending: Promise<Ending> | undefined;

  constructor(claim: Claim, options: LeaseOptions) {
    ({ execution: this.execution, lease: this.lease, background: this.background } = this.#claim = claim);
    this.#options = options;
    this.#spending = new Spending(claim.execution, claim.lease);
    this.#timers = new WaitTimers(claim.execution);
  }

  get commandsRead(): number {
    return this.execution.inbox.count;
  }

  /** Starts it, the first time. */
  run(): Promise<Ending> {
    return this.#ending ??= this.#run();
  }

  async #run(): Promise<Ending> {
    const { execution, background } = this;
    const { expectBlocking, budget, relatives } = this.#options;
    const { hasResumption } = execution;
    this.#openJournal();
    const budgets = this.#spending.open(budget);
    // Effects read the projection, which has the doubts and the retries of a resume only once that is stored.
    if (hasResumption) await execution.journal.flush();
    const { isNew, read } = this.#claim;
    if (read && !this.#expiredAt(Date.now()).length) this.#receive(read.commands, 0, read.at);
    else if (!isNew) await this.readCommands();
    if (!execution.halted && !execution.beforeUndo) {
      await relatives.takeUp().catch((error) =>
        isStoreAway(error)
          ? execution.journal.fail(error)
          : execution.halt({ status: "failed", error: blame("The store", error) })
      );
    }
    const timeout = this.#limitTime();
    try {
      for (;;) {
        execution.goLive({ budgets, background, expectBlocking, others: relatives });
        if (this.#handingBack) execution.dispatcher.drain();
        const pause = await this.#untilEndOrPause();
        execution.dispatcher.hold();
        const ending = await this.#leave(pause);
        if (ending) return ending;
      }
    } finally {
      timeout?.cancel();
    }
  }

  #openJournal(): void {
    const { execution } = this;
    const { isNew, halt } = this.#claim;
    const { undo, ...rest } = execution.takeResumption();
    const detail = { ...rest, ...undo && !halt && { undo } };
    const data = Object.keys(detail).length ? { name: execution.name, detail } : { name: execution.name };
    execution.journal.open({
      write: (entries, options) => this.#write(entries, options),
      publish: this.#options.publish,
      onError: (error) => execution.halt({ status: "failed", error: blame("The store", error) }),
      isTest: execution.harness !== undefined,
    }, isNew ? undefined : { type: "run.resumed", data });
    if (detail.undo) execution.beginUndo();
    if (halt) execution.halt(halt);
  }

  async #untilEndOrPause(): Promise<Pause | undefined> {
    const { execution } = this;
    const { dispatcher } = execution;
    while (!execution.end) {
      await execution.changed.sleep(this.#untilNextCheck());
      if (execution.end || execution.halted) continue;
      if (this.#handingBack === "now" || (this.#handingBack && dispatcher.idle && dispatcher.open.size)) {
        return "pending";
      }
      if (!dispatcher.waiting.size) continue;
      await this.readCommands();
      if (execution.end || execution.halted) continue;
      if (!this.#onlyWaits() || this.#keepsProcess()) await this.#tellOfWaits();
      else if (!execution.harness || !await this.#endWaitInTest()) return "waiting";
    }
  }

  /** Gives the run up. It gives nothing where a command has come that a waiting run must act on first. */
  async #leave(pause: Pause | undefined): Promise<Ending | undefined> {
    const { execution } = this;
    if (pause === "waiting" && !this.#onlyWaits()) return undefined;
    // What this process reads from now on is not acted on, so a run that waits must not count it as read.
    const actedOn = pause === "waiting" ? execution.inbox.count : undefined;
    const state = execution.reached();
    const error = pause ? null : execution.halted?.error ?? state.error;
    if (execution.halted || pause) await execution.journal.flush();
    const result = execution.secrets.redactJson(execution.resultOf(state, pause));
    if (pause !== "waiting") execution.discard();
    try {
      if (execution.dispatcher.followUps.size) await Promise.all(execution.dispatcher.followUps);
      if (result.status === "cancelled" && execution.journal.projection.children.size) {
        const runIds = await this.#options.relatives.cancelChildren();
        await execution.journal.append(ROOT, { type: "effect.cancelled", data: { runIds } });
      }
      while (!await this.#release(state, result, actedOn)) {
        await this.#read();
        if (pause === "waiting") return undefined;
      }
      return { state, result, error: result.error ? errorFrom(result.error, error) : undefined };
    } catch (cause) {
      execution.discard();
      return { state, ...await this.#abandon(state, result, blame("The store", cause)) };
    }
  }

  /** Another branch may work for long, and a wait must not expire unseen meanwhile. */
  async #tellOfWaits(): Promise<void> {
    if (this.#timers.noticeDueAt() > Date.now()) return;
    const notice = this.#timers.notice();
    // Where the store is away, the run's own next write says so.
    await this.execution.store.append(this.lease, [], { timers: [notice] }).catch(() => {});
    this.#options.notify(notice.name);
  }

  async #endWaitInTest(): Promise<boolean> {
    const { id, store, harness, journal } = this.execution;
    const check = this.execution.check.bind(this.execution);
    const command = await harness!.endWait([...journal.projection.waits.values()], check);
    if (!command) return false;
    await post(store, id, command);
    await this.readCommands();
    return true;
  }

  #onlyWaits(): boolean {
    const { idle, waiting } = this.execution.dispatcher;
    return idle && waiting.size > 0;
  }

  /** A user's machine that sets a time limit on a promise of its own is at work, and not waiting. */
  #keepsProcess(): boolean {
    if (this.#options.relatives.isAtWork) return true;
    const waiting = [...this.execution.dispatcher.waiting];
    return waiting.every(([, { kind }]) => kind === "timer") &&
      waiting.some(([{ effect }]) => effect.keepsProcess?.());
  }

  #untilNextCheck(): number {
    if (this.#onlyWaits()) return POLL_MS;
    let soonest = this.#timers.noticeDueAt();
    for (const { expiresAt } of this.execution.dispatcher.waiting.values()) {
      if (expiresAt) soonest = Math.min(soonest, Date.parse(expiresAt));
    }
    return soonest > Date.now() ? soonest - Date.now() : POLL_MS;
  }

  /** Acts on what other processes have left, and on the waits whose time is up. A failed read is tried again by the next. */
  readCommands(): Promise<void> {
    return this.#read().catch(() => {});
  }

  async #read(): Promise<void> {
    const { id, store, inbox } = this.execution;
    const readAt = Date.now();
    const from = inbox.count;
    for (const wait of this.#expiredAt(readAt)) await post(store, id, { type: "expiry", id: wait.id });
    this.#receive(await store.commands(id, from), from, readAt);
  }

  /** The waits that only a command can end, and whose time is up. */
  #expiredAt(time: number): Wait[] {
    return Array.from(this.execution.journal.projection.waits.values(), ({ wait }) => wait)
      .filter((wait) => hasExpired(wait, time) && isForAPerson(wait));
  }

  /** `commands` are those after the first `from`. */
  #receive(commands: readonly Command[], from: number, readAt: number): void {
    const { inbox, dispatcher } = this.execution;
    inbox.receive(commands.slice(inbox.count - from), readAt);
    if (commands.some((command) => command.id === cancelCommandId(this.lease.owner))) this.cancel();
    const reader = inbox.messages.length > 0 && !this.execution.halted && this.#nextReader();
    if (reader) inbox.acknowledge(reader);
    dispatcher.resolveWaits();
  }

  /** An agent that is bound to read a message which comes now. The caller of a hand-off does once its callee answers. */
  #nextReader(): Site | undefined {
    const request = [...this.execution.dispatcher.open.values()].find(({ effect, stage, site }) =>
      (effect.steerable || isInHandoff(site.key)) && stage !== "recording"
    );
    const key = request && stepKeyOf(request.site.key.replace(/(?<=:call#\d+)\/.*/, ""));
    return key === undefined ? undefined : { key, path: pathOf(key) };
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

  #limitTime(): Timeout | undefined {
    const { limits: { timeoutMs }, journal, beforeUndo } = this.execution;
    if (timeoutMs === undefined || beforeUndo) return undefined;
    const message = `The run has taken its ${timeoutMs} ms. Resume it with a higher timeout_ms limit.`;
    const halt = (): void =>
      this.execution.halt({
        status: "failed",
        error: new WorkflowExecutionError(message, { code: "timeout" }),
      });
    const left = timeoutMs - journal.projection.activeMs;
    return left > 0 ? new Timeout(left, halt) : void halt();
  }

  /** An unsafe tool starts as soon as its synced write returns, by when a paused process may have lost the run. */
  async #write(entries: readonly Entry[], options: AppendOptions): Promise<boolean> {
    const { store } = this.execution;
    const sentAt = Date.now();
    const isWritten = await this.#spending.append(entries, options);
    if (options.sync && !options.release && Date.now() - sentAt > SLOW_WRITE_MS) {
      await store.append(this.lease, []);
    }
    return isWritten;
  }

  /** The store refuses it where a command has come that this owner has not read. */
  async #release(state: State, result: RunResult, actedOn: number | undefined): Promise<boolean> {
    const { execution } = this;
    const { journal, inbox, team } = execution;
    const status = result.status as Release["status"];
    // Its next owner or its session gets the messages that are left. Only a completed run turns them away.
    if (status !== "completed") inbox.acknowledge();
    const commandsRead = actedOn ?? inbox.count;
    const session = await sessionAfter(execution, state, status, !this.#claim.isNew);
    const timers = status === "waiting" ? this.#timers.atPause(result.waiting) : this.#timers.atEnd(result);
    const entry = status === "pending" ? { type: "effect.released", data: {} } : {
      type: `run.${status}`,
      data: status === "waiting" ? journal.projection.packResult(result) : { result },
    };
    const release = {
      status,
      result,
      session,
      commandsRead,
      needsPerson: needsPerson(result),
      provider: parkedOn(result),
    };
    if (!await journal.release(entry as EntryData, { release, timers })) return false;
    const notice = timers?.find(({ name }) => name.startsWith(NOTICE));
    if (notice) this.#options.notify(notice.name);
    if ((status === "completed" || status === "cancelled") && inbox.messages.length) {
      team.warn(`The run ${execution.id} ended before any agent could read a message that it was sent.`);
    }
    return true;
  }

  /** The journal cannot be written. What it holds is whole, so the run can be resumed once the store is well. */
  async #abandon(state: State, reached: RunResult, error: TroupeError): Promise<Ending> {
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
      await sessionAfter(this.execution, state, "failed", !this.#claim.isNew).then((session) =>
        store.append(this.lease, [{ ...entry, data: { result } }], {
          release: { status: "failed", result, session },
        })
      ).catch(() => {});
    }
    journal.stream({ ...entry, runId, path: ROOT.path, result });
    return { result, error };
  }
}

/** Adds a command to a run whatever its state, unless it has one with that id. */
async function post(store: Store, runId: string, command: Command): Promise<void> {
  for (let record; (record = await store.get(runId));) {
    if (await store.update(runId, { version: record.version, command }) !== "stale") return;
  }
}
