/**
 * Helps to test a team with no key: a scripted model, and the assertion that a recorded run still replays.
 * It also has the tests that a store must pass.
 *
 * @module
 */

import { readFile } from "node:fs/promises";
import { type CarryOptions, decodeText, type RunResult, type Troupe } from "../mod.ts";

export { type Script, type Scripted, scripted, type ScriptedReply, type ScriptedTurn } from "./scripted.ts";
export { type StoreCase, storeContract } from "./store_contract.ts";

/**
 * Replays the run that was exported to `file`, and resolves to its result. It rejects with a
 * `ReplayDivergenceError` where a prompt, a tool's schema or the route is no longer as recorded.
 */
export async function assertReplays(
  troupe: Troupe,
  file: string | URL,
  options?: Pick<CarryOptions, "tools">,
): Promise<RunResult> {
  return await troupe.replay(decodeText(await readFile(file)), options).result;
}
