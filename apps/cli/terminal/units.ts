import type { Usage, UsageTotal } from "../../../mod.ts";

/** As in `12,345`. `toLocaleString` would load the locale data, which takes longer than a whole run. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** As in `1 tool` and `2 tools`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** As in `$1.25` and `$0.0031`. */
export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.0001) return "<$0.0001";
  return `$${amount.toFixed(amount === 0 || amount >= 1 ? 2 : 4)}`;
}

/** As in `$1.25`, or where some calls have no price, `$1.25 + unknown`. */
export function describeCost(
  { costUsd, knownCostUsd }: Pick<UsageTotal, "costUsd" | "knownCostUsd">,
): string {
  if (costUsd !== null) return dollars(costUsd);
  return knownCostUsd ? `${dollars(knownCostUsd)} + unknown` : "unknown";
}

/** As in `40ms`, `1.2s`, `3m 05s`, `2h 10m` and `4d`. */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const twoDigits = (count: number): string => String(Math.floor(count) % 60).padStart(2, "0");
  if (ms < 1000) return `${Math.max(0, Math.floor(ms))}ms`;
  if (seconds < 60) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${twoDigits(seconds)}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${twoDigits(seconds / 60)}m`;
  return `${Math.floor(seconds / 86_400)}d`;
}

/** A duration in its largest unit alone, as in `40s` and `3h`. */
export function age(ms: number): string {
  return ms < 59_000
    ? `${Math.max(0, Math.floor(ms / 1000))}s`
    : duration(Math.max(ms, 60_000)).split(" ")[0];
}

/** As in `2030-01-31 14:00:00 UTC`. */
export function utc(time: string): string {
  return `${time.slice(0, 19).replace("T", " ")} UTC`;
}

/** As in `2030-01-31 14:00:00 UTC (in 2h 10m)`. */
export function moment(time: string): string {
  const ahead = Date.parse(time) - Date.now();
  return `${utc(time)} (${ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`})`;
}

/** The cost is unknown where any part of it is. */
export function totalUsage(all: readonly Usage[]): Usage {
  const sum = (field: keyof Usage): number => all.reduce((total, usage) => total + (usage[field] ?? 0), 0);
  return {
    modelCalls: sum("modelCalls"),
    inputTokens: sum("inputTokens"),
    outputTokens: sum("outputTokens"),
    cachedTokens: sum("cachedTokens"),
    costUsd: all.some(({ costUsd }) => costUsd === null) ? null : sum("costUsd"),
  };
}

/** Calls, tokens and cost on one line. */
export function describeUsage(
  { modelCalls, inputTokens, outputTokens, cachedTokens, costUsd }: Usage,
): string {
  const cached = cachedTokens ? ` (${grouped(cachedTokens)} cached)` : "";
  return [
    counted(modelCalls, "model call"),
    `${counted(inputTokens, "token")} in${cached}, ${grouped(outputTokens)} out`,
    costUsd === null ? "cost unknown" : dollars(costUsd),
  ].join(" · ");
}
