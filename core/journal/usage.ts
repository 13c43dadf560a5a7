import type { Usage } from "../data/result.ts";
import type { Spent } from "./entries.ts";

export const NO_USAGE: Usage = Object.freeze({
  modelCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cachedTokens: 0,
  costUsd: 0,
});

export function addUsage(total: Usage, { usage: used, costUsd }: Spent, replies: number): Usage {
  const sum: { -readonly [Key in keyof Usage]: Usage[Key] } = {
    ...total,
    modelCalls: total.modelCalls + replies,
    inputTokens: total.inputTokens + used.inputTokens,
    outputTokens: total.outputTokens + used.outputTokens,
    cachedTokens: total.cachedTokens + used.cachedTokens,
    costUsd: costUsd === null || total.costUsd === null ? null : total.costUsd + costUsd,
  };
  for (const count of ["cacheWriteTokens", "reasoningTokens", "webSearches"] as const) {
    if (used[count]) sum[count] = (total[count] ?? 0) + used[count];
  }
  return sum;
}
