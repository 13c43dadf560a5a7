import type { Entry, Letter, RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, StoreError } from "../../core/data/errors.ts";
import type { Answer } from "../../core/data/result.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import { JournalSummary } from "../../core/engine/summary.ts";
import { type Client, type Ending, NOBODY } from "./handle.ts";
import type { Carry, Runner } from "./runner.ts";
import { conflict, Takeover } from "./takeover.ts";

/** Answers a wait and carries the run on, or follows the process that does. */
export async function answer(
  runner: Runner,
  runId: string,
  given: Answer,
  carry: Carry,
  client: Client,
): Promise<Ending> {
  const takeover = new Takeover(runner, await runner.find(runId), carry, client);
  try {
    const { id, seq } = await deliver(runner, takeover, given, false);
    client.accept();
    for (;; await takeover.wait()) {
      const { status, result } = takeover.record;
      const left = result !== null && status !== "pending";
      const since = left ? await runner.store.entries(runId, seq) : [];
      const overtaken = since.some((entry) => resolves(entry, id) || entry.type === "run.cancelled");
      if (overtaken) return await takeover.stored(seq);
      const lease = await takeover.claim();
      if (lease) return await takeover.carryOn(lease);
    }
  } finally {
    takeover.discard();
  }
}

/** Answers a wait, and leaves the run to the workers. */
export async function answerInBackground(runner: Runner, runId: string, given: Answer): Promise<void> {
  const takeover = new Takeover(runner, await runner.find(runId), {}, NOBODY);
  await deliver(runner, takeover, given, true).finally(() => takeover.discard());
  if (takeover.record.status === "failed") await runner.store.enqueue(runId);
}

/** The store takes one letter for each wait, which is what makes an answer count once. */
async function deliver(
  { store, team, tenures }: Runner,
  takeover: Takeover,
  given: Answer,
  background: boolean,
): Promise<{ id: string; seq: number }> {
  const { record } = takeover;
  const entries = await store.entries(record.id);
  const letter = team.secrets.redactJson(letterOf(given, waitIn(record, entries, given.id)));
  const held = tenures.get(record.id);
  if (!held) await takeover.replayToHead();
  if (!await store.post(record.id, letter, background)) throw answeredBefore(record.id, letter.id);
  await held?.readLetters();
  return { id: letter.id, seq: entries.length };
}

function letterOf({ approved, reason, by }: Answer, id: string): Letter {
  if (typeof approved !== "boolean") {
    throw new ConfigurationError(
      `An answer's "approved" must be true or false, not ${JSON.stringify(approved)}.`,
    );
  }
  return {
    type: "answer",
    id,
    approved,
    ...(reason && { reason: String(reason) }),
    ...(by && { by: String(by) }),
  };
}

function waitIn({ id: runId, status }: RunRecord, entries: readonly Entry[], id: string | undefined): string {
  const open = [...new JournalSummary(entries).waits.keys()];
  if (id !== undefined && !open.includes(id)) {
    if (entries.some((entry) => resolves(entry, id))) throw answeredBefore(runId, id);
    const known = open.length ? ` Its waits are: ${open.join(", ")}.` : "";
    throw new StoreError(`The run "${runId}" has no wait "${id}".${known}`, { code: "not_found" });
  }
  if (!open.length || status === "completed" || status === "cancelled") {
    throw conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
  }
  if (id !== undefined || open.length === 1) return id ?? open[0];
  throw new ConfigurationError(
    `The run "${runId}" has ${open.length} waits. Name one of: ${open.join(", ")}.`,
  );
}

function resolves(entry: Entry, waitId: string): boolean {
  const { type, data } = entry as Recorded;
  return type === "approval.resolved" && data.id === waitId;
}

function answeredBefore(runId: string, waitId: string): StoreError {
  return conflict(
    `The wait "${waitId}" has been answered already. If the run "${runId}" stands still, resume it.`,
  );
}
