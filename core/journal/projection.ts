import type { Entry } from "../contracts/store.ts";
import { ATTACHMENT, joinMarks, type Marks, NO_MARKS } from "../data/marks.ts";
import type { Citation, RunResult, Usage, Wait } from "../data/result.ts";
import type { Limits } from "../team/rules.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../team/steps.ts";
import type { Json } from "../util/json.ts";
import { applyPatch, diff, type Patch } from "../util/patch.ts";
import { type ActionRecord, Actions } from "./actions.ts";
import {
  type ActionName,
  ENDINGS,
  type EntryData,
  isModelsCall,
  type LaterAction,
  type Recorded,
  type Resumption,
  type Spent,
} from "./entries.ts";
import { outerKeyOf, pathOf, SESSION_KEY } from "./keys.ts";
import { addUsage, NO_USAGE } from "./usage.ts";

/** A wait, with what its effect kept for later. */
export interface OpenWait {
  readonly key: string;
  /** The `seq` of the entry that opened it. */
  readonly seq: number;
  readonly wait: Wait;
  readonly kept?: Json;
}

export interface AnsweredWait extends OpenWait {
  readonly answer: EntryData<"wait.ended">["data"];
}

/** How far an effect has come that has no outcome yet. */
export interface OpenEffect {
  /** Its action has begun, and nothing has been heard of it since. */
  started?: boolean;
  waiting?: OpenWait;
  answered: readonly AnsweredWait[];
  lastWaitId?: string;
  /** Its attempts that have failed. */
  failures: number;
}

/** What a journal adds up to. A live run and every reader of its record fold the entries here, and nowhere else. */
export class Projection {
  readonly runId: string;
  readonly actions: Actions;
  usage: Usage = NO_USAGE;
  /** What a fork has used since it was made. */
  ownUsage: Usage | undefined;
  /** The limits that the run's start and its resumes set. */
  limits: Limits = {};
  /** The result with which an owner last left the run. */
  result: RunResult | undefined;
  /** The result that the run had before it began to take back what it did. */
  beforeUndo: RunResult | undefined;
  /** What a fork's source did after the cut, and what the turns that it replaces did. */
  later: readonly LaterAction[] = [];
  undo: { readonly undone: readonly string[]; readonly notUndone: readonly string[] } | undefined;
  /** How many undos the latest plan has left to do. */
  undosLeft: number | undefined;
  /** The text of each agent's reply. */
  readonly replies: string[] = [];
  readonly toolsUsed: Set<string> = new Set();
  readonly citations: Map<string, Citation> = new Map();
  /** The keys at which it has started child runs, by their ids. */
  readonly children: Map<string, string> = new Map();
  /** The children that its latest cancel reached, which a resume takes up again. */
  cancelledChildren: readonly string[] = [];
  /** The marks that effects have recorded, by key. */
  readonly marks: Map<string, Marks> = new Map();
  /** The keys of the effects that were given up. */
  readonly withdrawn: Set<string> = new Set();
  /** The payloads of published signals that another wait has taken, by the ids of the waits that were open too. */
  readonly alsoSignalled: Map<string, Json> = new Map();
  /** The keys of the `patched` lines that it has come to. */
  readonly patches: Set<string> = new Set();
  /** The hand-offs and transfers, by key. */
  readonly handoffs: Map<string, { readonly tool: string; succeeded: boolean }> = new Map();
  /** The effects that have started or waited, and have no outcome, by key. */
  readonly effects: Map<string, OpenEffect> = new Map();
  /** The waits that have not ended, by id. */
  readonly waits: Map<string, OpenWait> = new Map();
  readonly endedWaits: Set<string> = new Set();
  /** What the model calls in flight may use, by key. */
  readonly reserved: Map<string, Spent> = new Map();
  /** The keys of the failed effects that a resume tried again, and that have no later outcome. */
  readonly retried: Set<string> = new Set();
  /** The ids of the signals and messages that have been used. */
  readonly usedCommands: Set<string> = new Set();
  /** The messages that have been acknowledged, by key. */
  readonly received: Map<string, string> = new Map();
  #endedMs = 0;
  #heldFrom: string | undefined;
  #latest = "";

  constructor(runId: string, entries: readonly Entry[] = []) {
    this.runId = runId;
    this.actions = new Actions(runId);
    for (const entry of entries) this.add(entry);
  }

  /** The time for which some process has held the run. */
  get activeMs(): number {
    return this.#endedMs + (this.#heldFrom ? Date.parse(this.#latest) - Date.parse(this.#heldFrom) : 0);
  }

  openWaits(): Wait[] {
    return Array.from(this.waits.values(), ({ wait }) => wait);
  }

  /** The part of a result that the journal alone can tell. */
  totals(): Pick<RunResult, "toolsUsed" | "usage" | "ownUsage" | "citations" | "mayHaveActed" | "undone"> {
    const { toolsUsed, usage, ownUsage, citations, undo } = this;
    const unsettled = this.actions.unsettled().filter(({ runId, status }) => !runId && status !== "running");
    return {
      toolsUsed: [...toolsUsed],
      usage,
      ...ownUsage && { ownUsage },
      ...citations.size > 0 && { citations: [...citations.values()] },
      ...unsettled.length > 0 && { mayHaveActed: [...new Set(unsettled.map(labelOf))] },
      ...undo,
    };
  }

  /** A run may wait many times, so each result but the first is recorded as a change to the one before. */
  packResult(result: RunResult): { result: RunResult } | { patch: Patch } {
    return this.result
      ? { patch: diff({ ...this.result, waiting: [] }, { ...result, waiting: [] }) }
      : { result };
  }

  add(added: Entry): void {
    const entry = added as Recorded;
    if (entry.type === "run.resumed") this.#stopClock();
    this.#heldFrom ??= entry.time;
    this.#latest = entry.time;
    if (entry.hash !== undefined) this.retried.delete(entry.key);
    if (entry.type.startsWith("action.")) this.#addAction(entry);
    else if (entry.type.startsWith("wait.")) this.#addWait(entry);
    else if (ENDINGS.includes(entry.type)) this.#addEnding(entry.data as { result: RunResult });
    else this.#addOther(entry);
  }

  #stopClock(): void {
    this.#endedMs = this.activeMs;
    this.#heldFrom = undefined;
  }

  #addAction(entry: Recorded): void {
    const { type, data, key } = entry;
    if (type === "action.started") {
      this.actions.start(entry);
      this.#open(key).started = true;
      if (data.kind === "tool") this.toolsUsed.add(data.name);
    } else if (type === "action.completed") {
      this.actions.complete(entry);
      this.effects.delete(key);
      if (data.kind !== "undo") return;
      this.undo = { ...this.undo!, undone: [...this.undo!.undone, data.name] };
      this.undosLeft!--;
    } else if (type === "action.failed") {
      this.actions.fail(entry);
      if (data.goesOn) this.#open(key).failures++;
      else if (isModelsCall(data)) return void this.effects.delete(key);
      else this.#reset(key);
      this.#open(key).started = data.outcome === "unknown";
    } else if (type === "action.stopped") this.actions.fail(entry);
  }

  #addWait({ type, data, key, seq, time }: Recorded): void {
    const effect = this.#open(key);
    if (type === "wait.opened") {
      const { detail, callId = null, expiresAt = null, ...fields } = data;
      const wait = { ...fields, path: pathOf(key), callId, requestedAt: time, expiresAt } as Wait;
      const waiting = { key, seq, wait, kept: detail?.value };
      Object.assign(effect, { started: false, waiting, lastWaitId: wait.id });
      this.waits.set(wait.id, waiting);
      // An action that waits for a question or a child has yet to act.
      this.actions.leave(key, wait.kind === "question" || wait.kind === "child" ? "not_done" : "unknown");
    } else if (type === "wait.ended") {
      const { wait, kept } = effect.waiting!;
      effect.answered = [...effect.answered, { ...effect.waiting!, answer: data }];
      effect.waiting = undefined;
      this.waits.delete(data.id);
      this.endedWaits.add(data.id);
      if (data.detail?.attachments) this.#addMarks(key, ATTACHMENT);
      if (data.detail?.command) this.usedCommands.add(data.detail.command);
      for (const other of data.detail?.published ? this.waits.values() : []) {
        const isAlike = other.wait.signal === wait.signal && other.wait.signalKey === wait.signalKey;
        if (isAlike && !this.alsoSignalled.has(other.wait.id)) {
          this.alsoSignalled.set(other.wait.id, data.value ?? null);
        }
      }
      if (wait.undoing) this.actions.settle(kept as string, data);
    }
  }

  #addEnding(data: { result: RunResult } | { patch: Patch }): void {
    this.#stopClock();
    this.reserved.clear();
    if (!("patch" in data)) return void (this.result = data.result);
    const patched = applyPatch(this.result as unknown as Json, data.patch) as unknown as RunResult;
    this.result = { ...patched, waiting: this.openWaits() };
  }

  #addOther({ type, data, key, hash }: Recorded): void {
    switch (type) {
      case "run.started":
        this.limits = { ...data.detail?.limits };
        break;
      case "run.resumed":
        this.#addResumption(data.detail ?? {});
        break;
      case "message.received":
        this.received.set(key, data.message);
        break;
      case "model.completed":
        this.#addUsage(key, data, 1);
        if (data.purpose === "reply") this.replies.push(data.text);
        for (const citation of data.citations ?? []) this.citations.set(citation.url, citation);
        for (const { id } of data.detail?.messages ?? []) this.usedCommands.add(id);
        break;
      case "handoff.started": {
        const tool = (data.transfer ? TRANSFER_PREFIX : HANDOFF_PREFIX) + data.to;
        this.handoffs.set(key, { tool, succeeded: false });
        break;
      }
      case "handoff.completed":
        this.handoffs.get(key)!.succeeded ||= !data.error;
        break;
      case "undo.started": {
        const { undone = [], notUndone = [] } = this.undo ?? {};
        this.undo = { undone, notUndone: [...new Set([...notUndone, ...data.notUndone])] };
        this.undosLeft = data.undo.length;
        break;
      }
      case "effect.spawned":
        this.children.set(data.runId, key);
        break;
      case "effect.marked":
        this.#addMarks(key, data);
        break;
      case "effect.patched":
        this.patches.add(key);
        break;
      case "effect.reserved":
        this.reserved.set(key, data);
        break;
      case "effect.asked":
        this.reserved.delete(key);
        break;
      case "effect.spent":
        this.#addUsage(key, data, 0);
        break;
      case "effect.completed":
        for (const id of data.commands ?? []) this.usedCommands.add(id);
        if (key === SESSION_KEY) {
          const { doubts = [], later = [] } = data.result as {
            doubts?: ActionRecord[];
            later?: LaterAction[];
          };
          this.actions.inherit(doubts);
          this.later = later;
        }
        break;
      case "effect.cancelled":
        this.cancelledChildren = data.runIds;
        break;
      case "effect.failed":
        return this.#giveUp(key);
      case "effect.withdrawn":
        this.withdrawn.add(key);
        // A script that is not running has no open calls to withdraw with it.
        for (const open of this.waits.values()) if (outerKeyOf(open.key) === key) this.#reset(open.key);
        return this.#giveUp(key);
    }
    if (hash === undefined) return;
    this.effects.delete(key);
    this.reserved.delete(key);
  }

  #addMarks(key: string, marks: Marks): void {
    this.marks.set(key, joinMarks(this.marks.get(key) ?? NO_MARKS, marks));
  }

  #addUsage(key: string, spent: Spent, replies: number): void {
    this.reserved.delete(key);
    this.usage = addUsage(this.usage, spent, replies);
    this.ownUsage &&= addUsage(this.ownUsage, spent, replies);
  }

  #addResumption(
    { limits, retried = [], source, later = [], doubts = [], undo }: Resumption,
  ): void {
    this.limits = { ...this.limits, ...limits };
    this.actions.interrupt();
    for (const key of retried) this.retried.add(key);
    this.actions.inherit(doubts as unknown as ActionRecord[]);
    if (undo && !this.beforeUndo) [this.beforeUndo, this.undosLeft] = [this.result, undefined];
    if (source === undefined) return;
    // An answer counts once, so a fork asks again for those that its source had yet to act on.
    for (const effect of this.effects.values()) effect.answered = [];
    for (const { key, value } of later.filter(({ replaced }) => !replaced)) {
      const { waiting } = this.effects.get(key) ?? {};
      if (waiting?.wait.kind === "approval") {
        const { of: _user, ...forApprovers } = waiting.wait;
        Object.assign(waiting, { wait: { ...forApprovers, earlier: value } });
      }
    }
    this.actions.attributeTo(source);
    this.usedCommands.clear();
    this.children.clear();
    this.reserved.clear();
    this.later = later;
    this.result = undefined;
    this.ownUsage = NO_USAGE;
  }

  #giveUp(key: string): void {
    this.reserved.delete(key);
    this.actions.leave(key, "unknown");
    this.#reset(key);
  }

  /** An effect that is asked for again starts afresh, but for the ids of its waits, which must not recur. */
  #reset(key: string): void {
    const effect = this.effects.get(key);
    if (!effect) return;
    if (effect.waiting) this.waits.delete(effect.waiting.wait.id);
    this.effects.set(key, { answered: [], failures: 0, lastWaitId: effect.lastWaitId });
  }

  #open(key: string): OpenEffect {
    let effect = this.effects.get(key);
    if (!effect) this.effects.set(key, effect = { answered: [], failures: 0 });
    return effect;
  }
}

/** An action's name, as people are shown it. */
export function labelOf({ kind, name }: ActionName): string {
  return kind === "undo" ? `undo ${name}` : name;
}

/** The entries, with each ending's result written out in full. */
export function withWholeResults(runId: string, entries: readonly Entry[]): Entry[] {
  const projection = new Projection(runId);
  return entries.map((entry) => {
    projection.add(entry);
    return "patch" in entry.data ? { ...entry, data: { result: projection.result } } : entry;
  });
}
