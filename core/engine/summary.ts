import type { Entry } from "../contracts/store.ts";
import type { Citation, RunResult, TokenUsage, Usage, Wait } from "../data/result.ts";
import type { Limits } from "../team/definition.ts";
import type { Json, JsonObject } from "../util/json.ts";
import { applyPatch, diff, type Patch } from "../util/patch.ts";
import { type Declared, ENDINGS, type EntryData, pathOf, type Recorded, type Resumption } from "./entries.ts";

/** A call or a step that has started. */
export interface Started extends Declared {
  readonly name: string;
  readonly arguments: JsonObject;
  readonly callId: string | null;
  readonly time: string;
  /** The run that started it, where this one is a fork of that. */
  readonly runId?: string;
}

/** A wait, with what its effect kept for later. */
export interface OpenWait {
  readonly key: string;
  readonly wait: Wait;
  readonly kept?: Json;
}

export interface AnsweredWait extends OpenWait {
  readonly answer: EntryData<"approval.resolved">["data"];
}

/** How far an effect has come that has no outcome yet. */
export interface OpenEffect {
  /** Set from its start until it ends or waits. A new owner that finds it set knows that it was interrupted. */
  started?: Started;
  waiting?: OpenWait;
  answered: readonly AnsweredWait[];
  lastWaitId?: string;
  retries: number;
}

const NO_USAGE: Usage = Object.freeze({
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedTokens: 0,
  costUsd: 0,
});

/** What a journal adds up to. A live run and a reader of its record fold the same entries the same way. */
export class JournalSummary {
  usage: Usage = NO_USAGE;
  /** What a fork has used since it was made. */
  ownUsage: Usage | undefined;
  /** The limits that the run's start and its resumes set. */
  limits: Limits = {};
  /** The result with which an owner last left the run. */
  result: RunResult | undefined;
  /** The `seq` of the entry after which the run only takes back what it did. */
  undoFrom: number | undefined;
  /** The `seq` of the entry before which the record is another run's. */
  forkedAt = 0;
  undo: { readonly undone: readonly string[]; readonly notUndone: readonly string[] } | undefined;
  readonly toolsUsed: Set<string> = new Set();
  readonly citations: Map<string, Citation> = new Map();
  /** The effects that have started or waited, and have no outcome, by key. */
  readonly effects: Map<string, OpenEffect> = new Map();
  /** The waits that have no answer yet, by id. */
  readonly waits: Map<string, OpenWait> = new Map();
  /** The calls that may have taken effect though they gave no result, by their fingerprint. */
  readonly doubted: Map<string, Pick<Started, "time" | "runId"> & { readonly key: string }> = new Map();
  /** The keys of the failed effects that a resume tried again, and that have no later outcome. */
  readonly retried: Set<string> = new Set();
  /** The ids of the signals and messages that have been used. */
  readonly usedLetters: Set<string> = new Set();
  /** The keys of the messages that have been acknowledged. */
  readonly received: Set<string> = new Set();
  #endedMs = 0;
  #heldFrom: string | undefined;
  #latest = "";

  constructor(entries: readonly Entry[] = []) {
    for (const entry of entries) this.add(entry);
  }

  /** The time for which some process has held the run. */
  get activeMs(): number {
    return this.#endedMs + (this.#heldFrom ? Date.parse(this.#latest) - Date.parse(this.#heldFrom) : 0);
  }

  openWaits(): Wait[] {
    return Array.from(this.waits.values(), ({ wait }) => wait);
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
    if (ENDINGS.includes(entry.type)) return this.#addEnding(entry.data as { result: RunResult });
    this.#addToTotals(entry);
    this.#addToEffect(entry);
  }

  #stopClock(): void {
    this.#endedMs = this.activeMs;
    this.#heldFrom = undefined;
  }

  #addEnding(data: { result: RunResult } | { patch: Patch }): void {
    this.#stopClock();
    if (!("patch" in data)) return void (this.result = data.result);
    const patched = applyPatch(this.result as unknown as Json, data.patch) as unknown as RunResult;
    this.result = { ...patched, waiting: this.openWaits() };
  }

  #addToTotals({ type, data, seq, key }: Recorded): void {
    switch (type) {
      case "message.received":
        this.received.add(key);
        break;
      case "run.started":
        this.limits = { ...data.detail?.limits };
        break;
      case "run.resumed":
        this.#addResumption(data.detail ?? {}, seq);
        break;
      case "model.completed":
        this.#addUsage(data, 1);
        for (const citation of data.citations ?? []) this.citations.set(citation.url, citation);
        break;
      case "effect.spent":
        this.#addUsage(data, 0);
        break;
      case "effect.completed":
        for (const id of data.letters ?? []) this.usedLetters.add(id);
        break;
      case "undo.started": {
        const { undone = [], notUndone = [] } = this.undo ?? {};
        this.undo = { undone, notUndone: [...new Set([...notUndone, ...data.notUndone])] };
        break;
      }
      case "undo.completed":
        this.undo = { ...this.undo!, undone: [...this.undo!.undone, data.tool] };
    }
  }

  #addUsage({ usage, costUsd }: EntryData<"effect.spent">["data"], replies: number): void {
    this.usage = addUsage(this.usage, usage, costUsd, replies);
    this.ownUsage &&= addUsage(this.ownUsage, usage, costUsd, replies);
  }

  #addResumption({ limits, retried = [], fork, source, undo }: Resumption, seq: number): void {
    this.limits = { ...this.limits, ...limits };
    for (const key of retried) this.retried.add(key);
    if (undo) this.undoFrom ??= seq;
    if (!fork) return;
    // An answer counts once, so a fork asks again for those that its source had yet to act on.
    for (const effect of this.effects.values()) {
      const doubt = effect.answered.findLast(({ wait }) => wait.kind === "in_doubt")?.wait;
      if (doubt && !effect.waiting) {
        effect.started ??= {
          name: doubt.tool,
          arguments: doubt.arguments,
          callId: doubt.callId!,
          time: doubt.requestedAt!,
          unsafe: true,
        };
      }
      effect.answered = [];
      effect.started &&= { runId: source, ...effect.started };
    }
    for (const [fingerprint, call] of this.doubted) this.doubted.set(fingerprint, { runId: source, ...call });
    this.usedLetters.clear();
    this.result = undefined;
    this.forkedAt = seq;
    this.ownUsage = NO_USAGE;
  }

  #addToEffect({ type, data, key, time, hash }: Recorded): void {
    switch (type) {
      case "tool.started":
        this.toolsUsed.add(data.tool);
        this.#open(key).started = {
          name: data.tool,
          arguments: data.arguments,
          callId: data.callId,
          time,
          ...data.detail,
        };
        return;
      case "effect.started":
        this.#open(key).started = { ...data, arguments: {}, callId: null, time };
        return;
      case "approval.requested": {
        const { detail, callId = null, expiresAt = null, ...fields } = data;
        const wait = { ...fields, path: pathOf(key), callId, requestedAt: time, expiresAt };
        const waiting = { key, wait, kept: detail?.value };
        Object.assign(this.#open(key), { started: undefined, waiting, lastWaitId: wait.id });
        return void this.waits.set(wait.id, waiting);
      }
      case "approval.resolved": {
        const effect = this.#open(key);
        effect.answered = [...effect.answered, { ...effect.waiting!, answer: data }];
        effect.waiting = undefined;
        if (data.detail?.letter) this.usedLetters.add(data.detail.letter);
        return void this.waits.delete(data.id);
      }
      case "effect.retrying":
        this.#open(key).retries++;
        if (!data.inDoubt) this.#open(key).started = undefined;
        return;
      case "effect.failed": {
        const effect = this.effects.get(key);
        const started = data.inDoubt ? effect?.started : undefined;
        if (effect) Object.assign(effect, { started, answered: [], retries: 0 });
        return;
      }
      case "effect.withdrawn": {
        const { started, waiting, lastWaitId } = this.#open(key);
        if (started || waiting?.wait.kind === "in_doubt") this.#doubt(data.doubt, key, time);
        if (waiting) this.waits.delete(waiting.wait.id);
        return void this.effects.set(key, { answered: [], retries: 0, lastWaitId });
      }
      case "tool.completed":
        if (data.detail?.doubt) this.doubted.delete(data.detail.doubt);
        return void this.effects.delete(key);
      case "tool.failed":
        this.#doubt(data.detail?.doubt, key, time);
        // Any other code says that the run was stopped around the call, which is no outcome.
        if (data.error.code === "tool_failed") this.effects.delete(key);
        return;
      case "effect.completed":
        if (data.doubt) this.doubted.delete(data.doubt);
    }
    if (hash !== undefined) this.effects.delete(key);
  }

  #doubt(fingerprint: string | undefined, key: string, time: string): void {
    if (!fingerprint || this.doubted.has(fingerprint)) return;
    this.doubted.set(fingerprint, { key, time: this.effects.get(key)?.started?.time ?? time });
  }

  #open(key: string): OpenEffect {
    let effect = this.effects.get(key);
    if (!effect) this.effects.set(key, effect = { answered: [], retries: 0 });
    return effect;
  }
}

function addUsage(total: Usage, used: TokenUsage, costUsd: number | null, replies: number): Usage {
  const sum: { -readonly [Key in keyof Usage]: Usage[Key] } = {
    ...total,
    modelCalls: total.modelCalls + replies,
    inputTokens: total.inputTokens + used.inputTokens,
    outputTokens: total.outputTokens + used.outputTokens,
    cachedTokens: total.cachedTokens + used.cachedTokens,
    costUsd: costUsd === null || total.costUsd === null ? null : total.costUsd + costUsd,
  };
  for (const count of ["cacheWriteTokens", "reasoningTokens", "webSearches"] as const) {
    if (used[count]) sum[count] = (total[count] ?? 0) + used[count];
  }
  return sum;
}

/** The entries, with each ending's result written out in full. */
export function withWholeResults(entries: readonly Entry[]): Entry[] {
  const summary = new JournalSummary();
  return entries.map((entry) => {
    summary.add(entry);
    return "patch" in entry.data ? { ...entry, data: { result: summary.result } } : entry;
  });
}
