import { outputAllowance } from "../../core/team/models.ts";
import type { ModelUse } from "./models.ts";

/** An amount of model work. A part that has no known limit is infinite. */
export interface Work {
  readonly calls: number;
  readonly tokens: number;
  readonly dollars: number;
}

export const NONE: Work = { calls: 0, tokens: 0, dollars: 0 };
export const UNKNOWN: Work = { calls: Infinity, tokens: Infinity, dollars: Infinity };

function partwise(combine: (a: number, b: number) => number): (a: Work, b: Work) => Work {
  return (a, b) => ({
    calls: combine(a.calls, b.calls),
    tokens: combine(a.tokens, b.tokens),
    dollars: combine(a.dollars, b.dollars),
  });
}

export const plus = partwise((a, b) => a + b);
export const most = partwise(Math.max);
export const least = partwise(Math.min);
/** Nothing, however often it is repeated, is nothing. */
const product = partwise((a, b) => a === 0 || b === 0 ? 0 : a * b);

export function times(count: number, work: Work): Work {
  return product({ calls: count, tokens: count, dollars: count }, work);
}

export function same(a: Work, b: Work): boolean {
  return a.calls === b.calls && a.tokens === b.tokens && a.dollars === b.dollars;
}

/** The most that one call takes: a full window in, and the whole allowance out. */
export function oneCall({ model, info }: ModelUse): Work {
  const { cost, window } = info;
  if (!model) return { ...UNKNOWN, calls: 1 };
  const outputTokens = outputAllowance(model.settings, info);
  if (!cost) return { calls: 1, tokens: outputTokens, dollars: Infinity };
  const price = (inputTokens: number): number => {
    const usage = { inputTokens, outputTokens, cachedTokens: 0 };
    // Writing to a cache can cost more than plain input.
    return Math.max(cost(usage), cost({ ...usage, cacheWriteTokens: inputTokens }));
  };
  const inputIsFree = price(Number.MAX_SAFE_INTEGER) === price(0);
  return {
    calls: 1,
    tokens: outputTokens,
    dollars: window ? price(window) : inputIsFree ? price(0) : Infinity,
  };
}
