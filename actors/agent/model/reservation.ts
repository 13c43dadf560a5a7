import type { ModelInfo, ModelRequest, ReplyUsage } from "../../../core/contracts/provider.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import type { Settlement, Spend } from "../../../core/engine/budget.ts";
import type { Abort } from "../../../core/engine/request.ts";
import type { RunBudget, Scope } from "../../../core/engine/scope.ts";

/** What one model call holds in every budget of its run. */
export interface Reservation {
  /** The most output that the budgets leave room for. */
  readonly maxTokens: number;
  /** The most hosted searches that a limit in dollars leaves room for. */
  readonly maxSearches?: number;
  /** Frees what is held, and spends what each of the calls made under it used. */
  settle(calls?: readonly ReplyUsage[]): void;
  /** Settles an attempt that failed, and holds as much again for the next. */
  renew(calls: readonly ReplyUsage[]): Promise<void>;
}

/** How much of something a call may use. It shrinks towards `least` where less is left. */
interface Allowance {
  readonly most: number;
  readonly least: number;
}

const NO_SEARCHES: Allowance = { most: 0, least: 0 };
/** Where the search has no `max_uses`. */
const USUAL_SEARCHES: Allowance = { most: 10, least: 1 };

/** The estimate takes four bytes for a token, and no tokeniser makes more than one token of a byte. */
const WORST_CASE = 4;

/** By how much a budget's calls have outgrown their estimates, as where a host adds a prompt of its own. */
const underestimates = new WeakMap<RunBudget, number>();

export function unpriced(modelId: string): ConfigurationError {
  return new ConfigurationError(
    `Cannot keep to a limit in dollars, as the price of ${modelId} is unknown. Give it under the provider's prices.`,
  );
}

/** The searches that a vendor may make, and charge for, in a reply with these tools. */
function searchAllowance(tools: ModelRequest["tools"]): Allowance {
  const search = tools.find(({ hosted }) => hosted)?.hosted;
  if (!search) return NO_SEARCHES;
  const uses = Number(search.settings?.max_uses);
  return uses > 0 ? { most: uses, least: uses } : USUAL_SEARCHES;
}

/** Holds the most that a call may use: its input, its output and the fees of its searches. */
export async function reserve(
  { run: { owner: { budgets } } }: Scope,
  modelId: string,
  cost: ModelInfo["cost"],
  estimate: number,
  allowance: Allowance,
  abort: Abort,
  { tools, settings }: Pick<ModelRequest, "tools" | "settings"> = { tools: [], settings: {} },
): Promise<Reservation> {
  const searches = searchAllowance(tools);
  const { service_tier, cache_control } = settings.extraParams ?? {};
  const serviceTier = typeof service_tier === "string" ? service_tier : undefined;
  const limitsDollars = budgets.some(({ limit }) => limit.costUsd !== undefined);
  if (!cost && limitsDollars) throw unpriced(modelId);
  const held = new Map<RunBudget, Settlement>();
  let maxTokens = allowance.most;
  let maxSearches = searches.most;
  let isOver = false;

  const spendOf = (calls: readonly ReplyUsage[]): Spend => ({
    tokens: calls.reduce((total, used) => total + used.inputTokens + used.outputTokens, 0),
    costUsd: calls.reduce((total, used) => total + (used.costUsd ?? cost?.(used) ?? 0), 0),
  });
  const likely = (
    inputTokens: number,
    outputTokens: number,
    webSearches: number,
    more?: Partial<ReplyUsage>,
  ): Spend => spendOf([{ inputTokens, outputTokens, cachedTokens: 0, webSearches, serviceTier, ...more }]);
  /** Writing to a cache can cost more than plain input. */
  const atMost = (inputTokens: number, outputTokens: number, webSearches: number): Spend => {
    const plain = likely(inputTokens, outputTokens, webSearches);
    const cached = likely(inputTokens, outputTokens, webSearches, {
      cacheWriteTokens: inputTokens,
      hourCacheWriteTokens: Object(cache_control).ttl === "1h" ? inputTokens : 0,
    });
    return cached.costUsd > plain.costUsd ? cached : plain;
  };

  function release(calls: readonly ReplyUsage[] = []): void {
    const missed = calls.length ? calls[0].inputTokens - estimate : 0;
    for (const [budget, settle] of held) {
      if (missed > (underestimates.get(budget) ?? 0)) underestimates.set(budget, missed);
      settle(spendOf(calls));
    }
    held.clear();
  }

  async function holdIn(budget: RunBudget, least: number, fewest: number): Promise<void> {
    const missed = underestimates.get(budget) ?? 0;
    const input = Math.max(estimate * WORST_CASE, estimate + missed);
    const most = atMost(input, maxTokens, maxSearches);
    const smallest = budget.strict ? atMost(input, least, fewest) : likely(estimate + missed, least, fewest);
    const settle = await budget.reserve(most, abort.signal, smallest);
    // The calls that it waited for may have shown that the estimate is too low.
    if (!budget.strict && (underestimates.get(budget) ?? 0) > missed) {
      settle();
      return await holdIn(budget, least, fewest);
    }
    held.set(budget, settle);
    const room = settle.held ?? most;
    while (maxSearches > fewest && atMost(input, least, maxSearches).costUsd > room.costUsd) maxSearches--;
    const [fixed, whole] = [atMost(input, 0, maxSearches), atMost(input, maxTokens, maxSearches)];
    maxTokens = Math.max(least, outputWithin(room, fixed, whole, maxTokens));
  }

  async function hold(least: number, fewest: number): Promise<void> {
    try {
      for (const budget of budgets) await holdIn(budget, least, fewest);
    } catch (error) {
      release();
      throw error;
    }
    if (isOver) release();
  }

  await hold(allowance.least, searches.least);
  return {
    maxTokens,
    maxSearches: limitsDollars && maxSearches ? maxSearches : undefined,
    settle(calls): void {
      isOver = true;
      release(calls);
    },
    renew(calls): Promise<void> {
      release(calls);
      const holding = hold(maxTokens, maxSearches);
      // A provider that retries by itself may not wait for this.
      holding.catch(() => {});
      return holding;
    },
  };
}

/** The output that `held` covers, given what the call takes with none, and with `tokens` of output. */
function outputWithin(held: Spend, input: Spend, whole: Spend, tokens: number): number {
  const share = (unit: keyof Spend): number =>
    held[unit] >= whole[unit] ? 1 : (held[unit] - input[unit]) / (whole[unit] - input[unit]);
  return Math.floor(tokens * Math.min(share("tokens"), share("costUsd")));
}
