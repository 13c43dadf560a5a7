// Tools, steps and undos each had entries of their own, and doubts went by a fingerprint.

import type { Untyped } from "../contracts/action.ts";
import type { Entry } from "../contracts/store.ts";
import { fingerprintOf } from "../engine/action.ts";
import type { ActionName, EntryData, SafetyLevel } from "../journal/entries.ts";
import { idempotencyKeyOf, pathOf, UNDO_SUFFIX } from "../journal/keys.ts";
import type { OldEntry } from "./old_entry.ts";

/** The keys of Troupe's own effects. Any other outcome is that of a user's code. */
const OWN_EFFECT = /:(session|prepare|model|decision|output|wait|xstate\.after|signal\.[\w-]+)#\d+$/;

/** An attempt that has started. */
interface Attempt {
  readonly name: ActionName;
  readonly safety: SafetyLevel;
  /** The key that its idempotency key came from. */
  readonly origin: string;
  /** A person has denied its doubt since. */
  isDenied?: boolean;
}

/** Turns the entries of one journal's actions into those of format 3. It must be given every entry, in order. */
export class ActionUpgrade {
  readonly #attempts = new Map<string, Attempt>();
  /** The key of the latest attempt under each idempotency key, by the key that it came from. */
  readonly #latest = new Map<string, string>();
  /** The keys that the idempotency keys of the calls in doubt came from, by their fingerprint. */
  readonly #doubts = new Map<string, string>();
  /** The entries that begin a fork, which has idempotency keys of its own. */
  readonly #forks: readonly OldEntry[];
  readonly #runId: string;

  constructor(runId: string, entries: readonly OldEntry[]) {
    this.#runId = runId;
    this.#forks = entries.filter(({ type, data }) => type === "run.resumed" && data.detail?.fork);
  }

  /** Gives nothing for an entry that is no action's. */
  upgrade(entry: OldEntry, isFormat1: boolean): Entry | undefined {
    const upgraded = this.#convert(entry, isFormat1);
    return upgraded && { ...entry, type: upgraded.type, data: JSON.parse(JSON.stringify(upgraded.data)) };
  }

  #convert(entry: OldEntry, isFormat1: boolean): EntryData | undefined {
    const { type, key, data } = entry;
    const attempt = this.#attempts.get(key);
    switch (type) {
      case "tool.started": {
        // Format 1 kept the idempotency key of an equal call in doubt, and did not say so.
        const keyOf = this.#doubts.get(fingerprintOf(data.tool, data.arguments));
        return this.#start(entry, toolIn(data), { keyOf, ...data.detail });
      }
      case "effect.started": {
        const isUndo = UNDO_SUFFIX.test(key);
        const name = isUndo
          ? { kind: "undo", name: data.name.slice("undo ".length) } as const
          : stepIn(data.name);
        return this.#start(
          entry,
          name,
          isUndo ? { ...data, keyOf: key.replace(UNDO_SUFFIX, ":undo") } : data,
        );
      }
      case "tool.completed": {
        const { doubt, ...rest } = changesIn(data);
        const result = { content: data.content, ...rest };
        return this.#complete(entry, { ...toolIn(data), result, durationMs: data.durationMs }, doubt);
      }
      case "undo.completed":
        return this.#complete(entry, { kind: "undo", name: data.tool, result: null });
      case "effect.completed":
        if (data.act) return this.#complete(entry, { ...stepIn(data.act), result: data.result }, data.doubt);
        return OWN_EFFECT.test(key) ? undefined : unnamedCompletion(entry, isFormat1);
      case "tool.failed":
        return this.#failTool(entry, attempt);
      case "effect.failed":
      case "effect.retrying": {
        if (!attempt) return undefined;
        const { name, isDenied } = attempt;
        const outcome = isDenied ? "not_done" : data.inDoubt ? "unknown" : "threw";
        const goesOn = type === "effect.retrying" || undefined;
        return {
          type: "action.failed",
          data: { ...name, error: data.error, outcome, settled: isDenied || undefined, goesOn },
        };
      }
      case "effect.withdrawn":
        if (attempt) this.#doubts.set(data.doubt, attempt.origin);
        return undefined;
      case "approval.resolved":
        if (attempt) attempt.isDenied = !data.approved;
    }
  }

  #start({ key, seq, data }: OldEntry, name: ActionName, { unsafe, readOnly, keyOf }: Untyped): EntryData {
    const safety = unsafe ? "unsafe" : readOnly ? "readOnly" : "idempotent";
    const origin = keyOf ?? key;
    const earlier = this.#latest.get(origin);
    const runId = this.#forks.find((fork) => fork.seq > seq)?.data.detail.source ?? this.#runId;
    this.#latest.set(origin, key);
    this.#attempts.set(key, { name, safety, origin });
    return {
      type: "action.started",
      data: {
        ...name,
        safety,
        arguments: data.arguments,
        idempotencyKey: keyOf && idempotencyKeyOf(runId, keyOf),
        repeats: earlier,
        // Unsafe work ran again only once a person had said so, or after a throw, which then meant "not done".
        settled: earlier !== undefined && unsafe || undefined,
      },
    };
  }

  #complete({ key }: OldEntry, data: EntryData<"action.completed">["data"], doubt = ""): EntryData {
    const attempt = this.#attempts.get(key);
    // One that never started has the result that a person gave for an equal call.
    const repeats = attempt ? undefined : this.#latest.get(this.#doubts.get(doubt) ?? key);
    this.#doubts.delete(doubt);
    return {
      type: "action.completed",
      data: { ...data, repeats, passive: attempt?.safety === "readOnly" || undefined },
    };
  }

  /** A denial left a tool's call in doubt, so it does not settle it here. */
  #failTool({ data }: OldEntry, attempt: Attempt | undefined): EntryData {
    const { error, inDoubt, durationMs } = data;
    if (error.code !== "tool_failed") {
      return { type: "action.stopped", data: { ...toolIn(data), error, outcome: inDoubt && "unknown" } };
    }
    const { doubt, ...result } = changesIn(data);
    if (doubt && attempt) this.#doubts.set(doubt, attempt.origin);
    const mayHaveActed = attempt && attempt.safety !== "readOnly";
    // Format 1 marked a timeout only by its fingerprint.
    const isUnknown = inDoubt || (doubt && attempt?.safety === "unsafe");
    const outcome = isUnknown ? "unknown" : mayHaveActed ? "threw" : "not_done";
    const unflagged = !inDoubt || undefined;
    return {
      type: "action.failed",
      data: { ...toolIn(data), error, outcome, result, durationMs, unflagged },
    };
  }
}

function toolIn({ tool, callId }: Untyped): ActionName {
  return { kind: "tool", name: tool, callId };
}

function stepIn(name: string): ActionName {
  return { kind: "step", name };
}

function changesIn({ detail: { arguments: edited, ...rest } = {} }: Untyped): Untyped {
  return { ...rest, edits: edited && [{ arguments: edited }] };
}

/** Format 2 named all but read-only work and adapters, and format 1 named none. */
function unnamedCompletion({ key, data: { result } }: OldEntry, isFormat1: boolean): EntryData {
  const effect = /:([^:/]+)#\d+$/.exec(key)?.[1];
  const isAdapter = effect === "adapter";
  const name = isAdapter ? pathOf(key).at(-1)! : effect ?? pathOf(key).at(-1)!;
  const passive = !isFormat1 && !isAdapter || undefined;
  return { type: "action.completed", data: { kind: isAdapter ? "adapter" : "step", name, result, passive } };
}
