// All that knows the journals and commands of formats 1 and 2. Stores, exports and snapshots all come through here.

import type { Untyped } from "../contracts/action.ts";
import type { Command } from "../contracts/command.ts";
import type { Entry } from "../contracts/store.ts";
import type { RunStatus } from "../data/result.ts";
import { ActionUpgrade } from "./actions.ts";
import { format1In, withOldRequests, withRetries } from "./format_1.ts";
import type { OldEntry } from "./old_entry.ts";

/** The format that this release writes. */
export const FORMAT = 3;

/** A run's journal as this release reads it, given the format that it was written in. */
export function entriesIn(format: number, runId: string, entries: readonly Entry[]): readonly Entry[] {
  return format < FORMAT ? upgradeEntries(runId, entries) : entries;
}

/** Upgrades a whole journal. Each entry keeps its `seq` and its key, and each action its idempotency key. */
export function upgradeEntries(runId: string, entries: readonly Entry[]): Entry[] {
  const old = entries as readonly OldEntry[];
  const isFormat1 = format1In(old);
  const actions = new ActionUpgrade(runId, old);
  return withRetries(withOldRequests(old, isFormat1), isFormat1)
    .map((entry) => actions.upgrade(entry, isFormat1(entry)) ?? upgradeOther(entry));
}

/** Upgrades a run's commands. */
export function upgradeCommands(commands: readonly object[], status: RunStatus): Command[] {
  return (commands as readonly Command[]).map((command) => {
    if (command.type !== "undo") return command;
    // An undo was stored before its run was claimed, so on a run that is not under way it is one that was refused.
    const isUnderWay = status === "pending" || status === "running";
    return {
      ...command,
      type: isUnderWay ? "undo" : "resume",
      seq: Number(command.id.slice("undo:".length)),
    };
  });
}

function upgradeOther(entry: OldEntry): Entry {
  const { type, key, data } = entry;
  const { letter, acts } = data.detail ?? {};
  switch (type) {
    case "run.started":
      return { ...entry, data: { ...data, detail: { ...data.detail, unmarked: true } } };
    case "approval.requested":
      return { ...entry, type: "wait.opened" };
    case "approval.resolved":
      return { ...entry, type: "wait.ended", data: letter ? { ...data, detail: { command: letter } } : data };
    case "undo.started":
      return {
        ...entry,
        data: { ...data, detail: { actions: acts.map(({ key, name }: Untyped) => ({ key, name })) } },
      };
    case "effect.completed":
      if (data.letters) {
        const messages = data.letters.map((id: string, index: number) => ({
          id,
          message: data.result.messages[index],
        }));
        return { ...entry, data: { result: { messages }, commands: data.letters } };
      }
      // An agent that stopped short completed all the same, and its run may have gone on from there.
      if (/:prepare#\d+$/.test(key)) {
        return { ...entry, data: { result: { ...data.result, allowIncomplete: true } } };
      }
  }
  return entry;
}
