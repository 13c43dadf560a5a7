import type { CallToolResult, Tool as ListedTool } from "@modelcontextprotocol/server";
import { type RunResult, toWire, type Wait } from "../../mod.ts";
import { answerIn } from "../answer.ts";

/** The main fields of a run's result. The others are as in the HTTP API. */
export const RESULT_SCHEMA: ListedTool["outputSchema"] = {
  type: "object",
  properties: {
    run_id: { type: "string" },
    status: { type: "string", description: "completed, waiting, failed or cancelled." },
    content: { type: "string", description: "The answer." },
    output: { description: "The answer as JSON, where its agent has an output schema." },
    variables: { type: "object", description: "The variables as the run left them." },
    waiting: { type: "array", items: { type: "object" }, description: "What the run is waiting for." },
  },
  required: ["run_id", "status", "content"],
};

/** Anything but a completed run is an error, so that no caller takes half a run for the answer. */
export function toToolResult(result: RunResult): CallToolResult {
  return {
    content: [{ type: "text", text: textFor(result) }],
    structuredContent: toWire(result) as Record<string, unknown>,
    isError: result.status !== "completed",
  };
}

/** The answer to a call that started no run. */
export function refusal(text: string): CallToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

function textFor(result: RunResult): string {
  const { runId, status, error, waiting } = result;
  if (status === "completed") return answerIn(result);
  if (status === "cancelled") return `The run ${runId} was cancelled.`;
  if (status !== "waiting") {
    return `The run ${runId} failed (${error?.code}): ${error?.message}`;
  }
  return [
    `The run ${runId} has not finished. It is waiting:`,
    ...waiting.map((wait) => `- ${wait.tool} ${JSON.stringify(wait.arguments)} ${needOf(wait, runId)}`),
    "Tell the user. Calling this tool again would start another run.",
  ].join("\n");
}

function needOf({ id, kind, question, of }: Wait, runId: string): string {
  const decide = `A person can run "troupe approve ${runId}" or "troupe deny ${runId}".`;
  const needs: Record<Wait["kind"], string> = {
    approval: `needs approval. ${decide}`,
    in_doubt: `was interrupted, and may have taken effect. ${decide}`,
    question: `asks ${
      of ? "an approver" : `a question: ${JSON.stringify(question)}`
    }. A person can run "troupe answer ${runId} --value TEXT".`,
    signal: `waits for a signal, which "troupe signal ${runId} NAME" sends.`,
    child: "is a child run that has not ended.",
    timer: "waits for a set time.",
  };
  return `${needs[kind]} (wait ${id})`;
}
