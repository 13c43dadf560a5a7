import type { Failure } from "../data/errors.ts";
import type { Answer } from "../data/result.ts";
import type { Json } from "../util/json.ts";
import type { ActionInput, ActionName, Outcome, Recorded, Repeat, SafetyLevel } from "./entries.ts";
import { idempotencyKeyOf, isInside, UNDO_SUFFIX } from "./keys.ts";

/** What is known of an action, from its latest attempt. */
export interface ActionRecord extends ActionName, ActionInput {
  readonly key: string;
  readonly safety: SafetyLevel;
  readonly startedAt: string;
  /** The `seq` of its start. */
  readonly seq: number;
  /** Left out where it comes from `key`. */
  readonly idempotencyKey?: string;
  readonly tools?: readonly string[];
  readonly once?: string;
  /** Set where it is another run's: a fork's source, or an earlier turn of the session. */
  runId?: string;
  status: "running" | "done" | Outcome;
  /** What an earlier attempt under the same idempotency key left open. */
  readonly before?: Pick<ActionRecord, "seq" | "error" | "fingerprint"> & { readonly status: Outcome };
  /** The `seq` of that attempt, where this one did nothing. */
  openSince?: number;
  fingerprint?: string;
  error?: Failure;
  /** As it was recorded. */
  result?: unknown;
  /** What a person said that it gave, as it was about to be undone. */
  value?: Json;
  /** The key of the action that took its place. */
  replacedBy?: string;
  /** The key of the undo that took it back. */
  undoneBy?: string;
}

type Of<Type> = Extract<Recorded, { readonly type: Type }>;

/** Whether it may have taken effect, though it gave no result. */
export function isUnsettled({ status, safety, replacedBy }: ActionRecord): boolean {
  return status !== "done" && status !== "not_done" && safety !== "readOnly" && replacedBy === undefined;
}

const LONGEST_ARGUMENTS = 300;

/** One line for a model to read. */
export function describeAction({ name, asked, arguments: args = {}, kind, status }: ActionRecord): string {
  const input = JSON.stringify(kind === "tool" ? asked?.arguments ?? args : {}).slice(0, LONGEST_ARGUMENTS);
  return `- ${name} ${input.toWellFormed()}${status === "done" ? "" : " (its outcome is unknown)"}`;
}

/** Whether an earlier turn of the session left it. */
export function isFromSession({ key }: ActionRecord): boolean {
  return key.startsWith("@");
}

/** The part of a projection that says what a run has done to the world, and what it may have done. */
export class Actions {
  readonly #runId: string;
  /** By key, in the order in which they ended. */
  readonly #records = new Map<string, ActionRecord>();
  /** The unsettled ones, by name. */
  readonly #unsettled = new Map<string, Set<ActionRecord>>();
  readonly #running = new Set<ActionRecord>();

  constructor(runId: string) {
    this.#runId = runId;
  }

  at(key: string): ActionRecord | undefined {
    return this.#records.get(key);
  }

  /** The key of the action that has an attempt's outcome: its own, or that of the last to take its place. */
  successorOf(key: string): string {
    const { replacedBy = key } = this.#records.get(key) ?? {};
    return replacedBy === key ? key : this.successorOf(replacedBy);
  }

  all(): ActionRecord[] {
    return [...this.#records.values()];
  }

  unsettled(): ActionRecord[] {
    return [...this.#unsettled.values()].flatMap((records) => [...records]);
  }

  unsettledNamed(name: string): Iterable<ActionRecord> {
    return this.#unsettled.get(name) ?? [];
  }

  /** What has changed something under a key, or has an unknown outcome, and has not been undone or repeated. */
  standingUnder(outer: string): ActionRecord[] {
    return this.all().filter(({ key, kind, safety, status, undoneBy, replacedBy }) =>
      kind !== "undo" && safety !== "readOnly" && status !== "not_done" && status !== "threw" &&
      !undoneBy && !replacedBy && isInside(key, outer)
    );
  }

  idempotencyKeyOf({ idempotencyKey, runId = this.#runId, key }: ActionRecord): string {
    return idempotencyKey ?? idempotencyKeyOf(runId, key);
  }

  /** An action as the session's later runs get it, under a key that none of theirs has. */
  forSession(record: ActionRecord): ActionRecord {
    if (record.runId !== undefined) return record;
    const status = record.status === "running" ? "unknown" : record.status;
    const idempotencyKey = this.idempotencyKeyOf(record);
    return {
      ...record,
      key: `@${this.#runId}${record.key}`,
      runId: this.#runId,
      seq: 0,
      before: undefined,
      openSince: undefined,
      status,
      idempotencyKey,
    };
  }

  /** Takes in the doubts that earlier turns left in the session. */
  inherit(doubts: readonly ActionRecord[]): void {
    for (const doubt of doubts) this.#put({ ...doubt });
  }

  /** Everything so far is the work of a fork's source. */
  attributeTo(source: string): void {
    for (const record of this.#records.values()) record.runId ??= source;
  }

  /** Another process has the run, so whatever was running will never be heard of. */
  interrupt(): void {
    for (const record of this.#running) this.#end(record, "unknown");
  }

  start({ key, time, seq, data }: Of<"action.started">): void {
    const { repeats: _repeats, settled, ...fields } = data;
    const earlier = this.#replace(key, data);
    const before = earlier && (!settled || data.idempotencyKey !== undefined)
      ? {
        status: earlier.status as Outcome,
        seq: earlier.openSince ?? earlier.seq,
        error: earlier.error,
        fingerprint: earlier.fingerprint,
      }
      : undefined;
    this.#put({ ...fields, key, seq, startedAt: time, status: "running", before });
  }

  complete({ key, time, seq, data }: Of<"action.completed">): void {
    const { kind, name, callId, result, passive } = data;
    const earlier = this.#replace(key, data);
    const own = this.#records.get(key);
    const undone = kind === "undo" && this.#records.get(key.replace(UNDO_SUFFIX, ""));
    if (undone) undone.undoneBy = key;
    if (passive && kind !== "tool" && !own) return;
    const attempt = earlier ?? own ?? { kind, name, startedAt: time, seq, safety: "unsafe" };
    const safety = passive ? "readOnly" : attempt.safety;
    this.#put({ ...attempt, key, callId, safety, status: "done", result, replacedBy: undefined });
  }

  fail({ key, type, data }: Of<"action.failed" | "action.stopped">): void {
    const { repeats = key, settled } = type === "action.failed" ? data : {} as Repeat;
    const record = this.#records.get(repeats);
    if (!record || record.status === "done") return;
    if (settled) return this.settle(record.key, { approved: false });
    record.fingerprint ??= data.fingerprint;
    if (record.status !== "running" || !data.outcome) return;
    if (type === "action.failed") record.error = data.error;
    this.#end(record, data.outcome);
  }

  /** Ends an attempt that has no entry for its end. */
  leave(key: string, outcome: Outcome): void {
    const record = this.#records.get(key);
    if (record?.status === "running") this.#end(record, outcome);
  }

  /** Takes a person's word: a denial says that it did not happen, and a value that it did. */
  settle(key: string, { approved, value }: Pick<Answer, "approved" | "value">): void {
    const record = this.#records.get(key);
    if (!record || (approved && value === undefined)) return;
    Object.assign(record, { status: approved ? "done" : "not_done", value });
    this.#index(record);
  }

  /** An attempt that did nothing leaves open what the one before it left open. */
  #end(record: ActionRecord, outcome: Outcome): void {
    const { seq: openSince, fingerprint = record.fingerprint, ...left } = record.before ?? {};
    record.status = record.before?.status === "unknown" ? "unknown" : outcome;
    if (outcome === "not_done") Object.assign(record, left, { openSince, fingerprint });
    this.#index(record);
  }

  /** Closes the unsettled attempt that an entry repeats, and gives it. */
  #replace(key: string, { repeats = key }: Repeat): ActionRecord | undefined {
    const earlier = this.#records.get(repeats);
    if (!earlier || !isUnsettled(earlier)) return undefined;
    earlier.replacedBy = key;
    this.#index(earlier);
    return earlier;
  }

  #put(record: ActionRecord): void {
    const old = this.#records.get(record.key);
    if (old) {
      this.#records.delete(old.key);
      this.#running.delete(old);
      this.#unsettled.get(old.name)?.delete(old);
    }
    this.#records.set(record.key, record);
    this.#index(record);
  }

  #index(record: ActionRecord): void {
    if (record.status === "running") this.#running.add(record);
    else this.#running.delete(record);
    const named = this.#unsettled.get(record.name);
    if (isUnsettled(record)) this.#unsettled.set(record.name, (named ?? new Set()).add(record));
    else named?.delete(record);
  }
}
