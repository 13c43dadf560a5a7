import type { Failure } from "../../core/data/errors.ts";
import type { BatchResult } from "../api/batch.ts";
import type { LedgerItem } from "./ledger.ts";

/** The result of an item whose run has given none: it has failed where there is an error, and is pending otherwise. */
export function blankResult(listed: LedgerItem, error: Failure | null): Omit<BatchResult, "id"> {
  const { runId, item, cost } = listed;
  return {
    runId,
    sessionId: null,
    status: error ? "failed" : "pending",
    content: "",
    output: null,
    stopReason: null,
    stepCount: 0,
    messageCount: 0,
    variables: item.variables,
    toolsUsed: toolsUsedBy(listed),
    usage: { modelCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: runId ? cost : 0 },
    waiting: [],
    error,
  };
}

/** The tools that an item's last result names. They outlast its run, and so keep a rerun from repeating them. */
export function toolsUsedBy({ result }: LedgerItem): string[] {
  return JSON.parse(result ?? "{}").tools_used ?? [];
}
