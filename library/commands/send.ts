import type { RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import { messageKey } from "../../core/journal/keys.ts";
import type { SendOptions, Sent } from "../api/options.ts";
import { checkId } from "../driver/create_run.ts";
import { nextRecord } from "../driver/drive.ts";
import { UNWATCHED } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";

/** Gives a run a message. It resolves once an agent is bound to read it, or the run's next owner will find it. */
export async function send(runner: Runner, runId: string, text: string, options: SendOptions): Promise<Sent> {
  if (typeof text !== "string" || !text.trim()) {
    throw new ConfigurationError("A message to a run must be text, and not empty.");
  }
  const { store, team } = runner;
  const { idempotencyKey } = options;
  const id = idempotencyKey === undefined
    ? crypto.randomUUID()
    : `message:${checkId(idempotencyKey, "idempotency key")}`;
  const command = { type: "message", id, message: team.secrets.redact(text) } as const;
  const refusal = ({ status }: RunRecord): Error =>
    conflict(`The run "${runId}" is ${status}, so no agent will read the message.`);

  // A message ends no wait, so it is the one command that neither claims a run nor queues it.
  let record = await runner.find(runId);
  const first = idempotencyKey && (await store.commands(runId, 0)).find((each) => each.id === id);
  if (first && first.type === "message" && first.message !== command.message) {
    throw conflict(`The run "${runId}" already has a message with this key, and other text.`);
  }
  let isTaken = false;
  while (!hasEnded(record) && !isTaken) {
    isTaken = await store.update(runId, { version: record.version, command }) !== "stale";
    await runner.leases.get(runId)?.readCommands();
    record = await runner.find(runId);
  }
  for (let seq = 0;; record = await nextRecord(runner, runId, UNWATCHED)) {
    const entries = await store.entries(runId, seq) as Recorded[];
    seq += entries.length;
    const receipt = entries.find(({ key }) => key === messageKey(id));
    if (receipt?.type === "message.received") return { readBy: receipt.data.readBy ?? null };
    if (!isTaken || record.status === "completed") throw refusal(record);
    if (!isOwned(record)) return { readBy: null };
  }
}
