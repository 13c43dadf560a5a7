import type { Execution } from "../../core/engine/execution.ts";
import type { Client, Ending } from "./handle.ts";
import type { Carry, Runner } from "./runner.ts";
import { conflict, isOwned, Takeover } from "./takeover.ts";

export interface Resumption extends Carry {
  /** Waits for a live owner to let go, instead of giving up. */
  readonly patient?: boolean;
}

/** Carries a stored run on. A dead owner's lease is waited out: a live one gives itself away by renewing it. */
export async function resume(
  runner: Runner,
  runId: string,
  options: Resumption,
  client: Client,
): Promise<Ending> {
  const takeover = new Takeover(runner, await runner.find(runId), options, client);
  const first = takeover.record.lease;
  const lastEvent = async (): Promise<Ending> =>
    takeover.stored((await runner.store.entries(runId)).length - 1);
  if (takeover.record.status === "completed") return await lastEvent();
  try {
    const rehearsal = await takeover.replayToHead();
    if (takeover.record.status === "waiting" && !options.limits && await isUnanswered(rehearsal)) {
      return await lastEvent();
    }
    for (;; await takeover.wait()) {
      const { record } = takeover;
      if (record.status === "completed") return await lastEvent();
      const alive = runner.tenures.get(runId) || record.lease?.expiresAt !== first?.expiresAt;
      if (isOwned(record) && alive && !options.patient) {
        throw conflict(`The run "${runId}" is running in a live process. Let it end, or cancel it.`);
      }
      const lease = await takeover.claim();
      if (lease) return await takeover.carryOn(lease);
    }
  } finally {
    takeover.discard();
  }
}

async function isUnanswered({ id, store, journal, onlyWaits }: Execution): Promise<boolean> {
  return onlyWaits && !(await store.letters(id)).some((letter) => journal.summary.waits.has(letter.id));
}
