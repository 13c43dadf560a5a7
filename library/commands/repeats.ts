import type { KeyOptions } from "../api/options.ts";
import { checkId } from "../driver/create_run.ts";
import type { Runner } from "../driver/runner.ts";

/** Sends an answer, a resume or an undo, unless the run has taken one with the same key. */
export async function unlessRepeated(
  { store }: Runner,
  runId: string,
  { idempotencyKey: key }: KeyOptions,
  send: () => Promise<unknown>,
): Promise<void> {
  if (key === undefined) return void await send();
  checkId(key, "idempotency key");
  const isRepeat = async (): Promise<boolean> =>
    (await store.commands(runId, 0)).some(({ type, origin }) => origin?.key === key && type !== "signal");
  if (await isRepeat()) return;
  try {
    await send();
  } catch (error) {
    // Its twin may have got in meanwhile.
    if (!await isRepeat()) throw error;
  }
}
