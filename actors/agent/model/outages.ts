// Nobody watches a run in the background, so it waits out an outage. It does that on a timer, and holds no worker.

import type { Provider } from "../../../core/contracts/provider.ts";
import { LLMProviderError, OUTAGES } from "../../../core/data/errors.ts";
import { Outage, outageDelayMs } from "../../../core/engine/outage.ts";
import type { WaitEntry } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../../core/engine/waits.ts";
import type { Model } from "../../../core/team/models.ts";
import { cached } from "../../../core/util/cached.ts";
import { timeAfter } from "../../../core/util/duration.ts";
import type { Reply } from "../context.ts";

/** The calls of one model and its fallbacks that have failed in a row, in this process. */
interface Streak {
  readonly count: number;
  readonly error: LLMProviderError;
  readonly at: number;
}

/** After this many, new calls wait without trying, as each try takes a worker's slot until it has failed. */
const FAILURES_IN_OUTAGE = 3;
const STREAK_MS = 60_000;

const streaksOf = cached((_provider: Provider) => new Map<string, Streak>());

/** Asks, and gives a wait in place of a failure that time may mend. */
export async function throughOutage(
  scope: Scope,
  models: readonly Model[],
  ask: () => Promise<Reply>,
): Promise<Reply | WaitEntry> {
  const { store, owner } = scope.run;
  // An agent with another fallback may get a reply, so its outage is not the same one.
  const model = { id: models.map(({ id }) => id).join(", "), provider: models[0].provider };
  const streaks = streaksOf(model.provider);
  const streak = streaks.get(model.id);
  const hasWaited = answeredWaits(scope).length > 0;
  const isDown = streak && streak.count >= FAILURES_IN_OUTAGE && Date.now() - streak.at < STREAK_MS;
  const early = isDown && owner.background && !hasWaited && waitOut(scope, model, streak.error);
  if (early) return early;
  try {
    const reply = await ask();
    streaks.delete(model.id);
    // Where this is lost, the next probe says it.
    if (hasWaited) await new Outage(store, model.id).end().catch(() => {});
    return reply;
  } catch (error) {
    if (!(error instanceof LLMProviderError && error.retryable && OUTAGES.includes(error.code))) throw error;
    // One request that always fails is no outage.
    const count = (streaks.get(model.id)?.count ?? 0) + (hasWaited ? 0 : 1);
    streaks.set(model.id, { count, error, at: Date.now() });
    const wait = owner.background && waitOut(scope, model, error);
    if (wait) return wait;
    throw error;
  }
}

/** The wait before the next try, unless the provider's `outageTimeout` is up. */
function waitOut(
  scope: Scope,
  { id, provider }: Pick<Model, "id" | "provider">,
  error: LLMProviderError,
): WaitEntry | undefined {
  const before = answeredWaits(scope);
  const failsAt = before[0]?.wait.failsAt ?? timeAfter(provider.outageTimeout ?? 0)!;
  const leftMs = Date.parse(failsAt) - Date.now();
  if (leftMs <= 0) return undefined;
  return waitFor(scope, {
    kind: "timer",
    tool: scope.path.at(-1)!,
    expiresAt: timeAfter(Math.min(leftMs, Math.max(outageDelayMs(before.length), error.retryAfterMs ?? 0))),
    reason: error.message,
    provider: provider.name,
    model: id,
    failsAt,
  });
}
