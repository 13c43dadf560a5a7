import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { messageKey } from "../../core/engine/inbox.ts";
import { nextLook } from "./acquire.ts";
import { NOBODY } from "./handle.ts";
import type { Runner } from "./runner.ts";
import { hasEnded, isOwned } from "./status.ts";

/** Gives a run a message. It resolves once an agent is bound to read it, or the run's next owner will find it. */
export async function send(runner: Runner, runId: string, message: string): Promise<void> {
  if (typeof message !== "string" || !message.trim()) {
    throw new ConfigurationError("A message to a run must be text, and not empty.");
  }
  const { store, team } = runner;
  const id = crypto.randomUUID();
  let record = await runner.find(runId);
  if (!hasEnded(record)) {
    await store.post(runId, { type: "message", id, message: team.secrets.redact(message) });
    await runner.leases.get(runId)?.readLetters();
    record = await runner.find(runId);
  }
  for (let seq = 0;; record = await nextLook(runner, runId, NOBODY)) {
    const entries = await store.entries(runId, seq);
    seq += entries.length;
    if (entries.some(({ key }) => key === messageKey(id))) return;
    if (hasEnded(record)) {
      throw conflict(`The run "${runId}" is ${record.status}, so no agent will read the message.`);
    }
    if (!isOwned(record)) return;
  }
}
