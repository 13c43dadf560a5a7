import type { ModelInfo, ModelReply } from "../../core/contracts/provider.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Budget, Spend } from "../../core/engine/budget.ts";
import type { Live } from "../../core/engine/request.ts";

type Used = ModelReply["usage"];

/** Frees a reservation, and spends what each of the calls made under it used. */
export type Settle = (calls?: readonly Used[]) => void;

/** By how much a budget's calls have outgrown their estimates, as where a host adds a prompt of its own. */
const underestimates = new WeakMap<Budget, number>();

export function unpriced(modelId: string): ConfigurationError {
  return new ConfigurationError(
    `Cannot keep to a limit in dollars, as the price of ${modelId} is unknown. Give it under the provider's prices.`,
  );
}

/** Holds the most that a call may use in every budget. */
export async function reserve(
  budgets: readonly Budget[],
  modelId: string,
  cost: ModelInfo["cost"],
  foreseen: Pick<Used, "inputTokens" | "outputTokens">,
  live: Live,
): Promise<Settle> {
  if (!cost && budgets.some(({ limit }) => limit.costUsd !== undefined)) throw unpriced(modelId);
  const spend = (calls: readonly Used[]): Spend => ({
    tokens: calls.reduce((total, used) => total + used.inputTokens + used.outputTokens, 0),
    costUsd: calls.reduce((total, used) => total + (cost?.(used) ?? 0), 0),
  });
  const held = new Map<Budget, (used: Spend) => void>();
  const settle: Settle = (calls = []) => {
    const missed = calls.length ? calls[0].inputTokens - foreseen.inputTokens : 0;
    for (const [budget, release] of held) {
      if (missed > (underestimates.get(budget) ?? 0)) underestimates.set(budget, missed);
      release(spend(calls));
    }
  };
  try {
    for (const budget of budgets) {
      const inputTokens = foreseen.inputTokens + (underestimates.get(budget) ?? 0);
      const most = spend([{ ...foreseen, inputTokens, cachedTokens: 0 }]);
      held.set(budget, await budget.reserve(most, live.signal));
    }
  } catch (error) {
    settle();
    throw error;
  }
  return settle;
}
