import type { Failure } from "../../core/data/errors.ts";
import type { Entry } from "./ledger.ts";
import type { BatchResult } from "./types.ts";

/** The result of an item whose run has given none: it has failed where there is an error, and is pending otherwise. */
export function blankResult({ runId, item, cost }: Entry, error: Failure | null): Omit<BatchResult, "id"> {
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
    toolsUsed: [],
    usage: { modelCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: runId ? cost : 0 },
    waiting: [],
    error,
  };
}
