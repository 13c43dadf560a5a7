import { StoreError } from "../../core/data/errors.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import { isInside } from "../../core/journal/keys.ts";
import { laterActions } from "../../core/journal/later.ts";
import { Projection } from "../../core/journal/projection.ts";
import type { ForkPoint } from "../api/runs.ts";
import type { Runner } from "../driver/runner.ts";
import { entriesOf } from "./inspect.ts";

/** Work beside it that ended before it had done anything is kept too. */
export async function forkPointAt(runner: Runner, runId: string, seq: number): Promise<ForkPoint> {
  const entries = await entriesOf(runner, runId);
  if (seq < 2 || seq > entries.length) {
    throw new StoreError(`The run "${runId}" has no step or call at ${seq}.`, { code: "not_found" });
  }
  const { key } = entries[seq - 1];
  let at = seq - 1;
  for (const entry of entries.slice(at).filter((entry) => !isPreparation(entry))) {
    if (isInside(entry.key, key)) break;
    if (entry.type.endsWith(".completed")) at = entry.seq;
  }
  const later = laterActions(new Projection(runId, entries.slice(0, at)), new Projection(runId, entries));
  return { at, mayRepeat: [...new Set(later.map(({ name }) => name))] };
}

/** What is recorded as a step starts, before it does anything. */
function isPreparation({ type, key }: Recorded): boolean {
  return type === "step.started" || type === "effect.prompt" || /:prepare#\d+$/.test(key);
}
