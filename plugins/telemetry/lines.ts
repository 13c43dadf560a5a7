import type { Failure } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult, TokenUsage } from "../../core/data/result.ts";

type Fields = Record<string, unknown>;

/** What the log says about an event. */
export interface Line {
  readonly level: "debug" | "info" | "warning" | "error";
  readonly message: string;
  readonly fields?: Fields;
}

const LONGEST_ERROR = 500;

/** Fields are picked one by one, so that no text of a conversation can slip into a log. */
export function lineOf(event: RunEvent): Line | undefined {
  const step = event.path.at(-1);
  switch (event.type) {
    case "run.started":
      return line("info", `Run of ${event.name} started`, {
        name: event.name,
        session_id: event.sessionId,
        user_id: event.userId,
      });
    case "run.resumed":
      return line("info", `Run of ${event.name} resumed`, { name: event.name });
    case "run.completed":
      return line("info", "Run completed", totals(event.result));
    case "run.waiting":
      return line("info", "Run is waiting", totals(event.result));
    case "run.cancelled":
      return line("info", "Run was cancelled", totals(event.result));
    case "run.failed":
      return line("error", "Run failed", { ...totals(event.result), ...failure(event.result.error) });
    case "step.started":
      return line("debug", `Step ${step} started`, { kind: event.kind });
    case "step.completed":
      return line("debug", `Step ${step} completed`, { kind: event.kind });
    case "step.failed":
      return line("debug", `Step ${step} failed`, { kind: event.kind, ...failure(event.error) });
    case "model.completed":
      return line("debug", `Model ${event.model} replied`, {
        model: event.model,
        purpose: event.purpose,
        stop_reason: event.stopReason,
        ...tokens(event.usage),
        cost_usd: event.costUsd,
        duration_ms: event.durationMs,
      });
    case "model.retrying":
      return line(
        "warning",
        `Model ${event.model} failed, and another attempt follows`,
        { model: event.model, delay_ms: event.delayMs, ...failure(event.error) },
      );
    case "tool.started":
      return line("debug", `Tool ${event.tool} started`, { tool: event.tool });
    case "tool.completed":
      return line("debug", `Tool ${event.tool} completed`, {
        tool: event.tool,
        duration_ms: event.durationMs,
      });
    case "tool.failed":
      return line("warning", `Tool ${event.tool} failed`, {
        tool: event.tool,
        duration_ms: event.durationMs,
        in_doubt: event.inDoubt,
        ...failure(event.error),
      });
    case "handoff.started":
      return line("debug", `${event.from} handed off to ${event.to}`, { transfer: event.transfer });
    case "handoff.completed":
      return line(event.error ? "warning" : "debug", `Hand-off to ${event.to} ended`, failure(event.error));
    case "approval.requested":
      return line("info", `Tool ${event.tool} needs a person`, { wait_id: event.id, kind: event.kind });
    case "approval.resolved":
      return line(
        "info",
        `Tool ${event.tool} was ${event.approved ? "approved" : "denied"}`,
        { wait_id: event.id, approved: event.approved, by: event.by },
      );
    case "context.compacted":
      return line("debug", "History was shortened", { summarised: event.summarised, stubbed: event.stubbed });
    default:
      return undefined;
  }
}

function line(level: Line["level"], message: string, fields?: Fields): Line {
  return { level, message, fields };
}

function tokens({ inputTokens, outputTokens }: TokenUsage): Fields {
  return { input_tokens: inputTokens, output_tokens: outputTokens };
}

function totals({ stepCount, usage, mayHaveActed }: RunResult): Fields {
  return {
    steps: stepCount,
    model_calls: usage.modelCalls,
    ...tokens(usage),
    cost_usd: usage.costUsd,
    may_have_acted: mayHaveActed,
  };
}

function failure(error: Failure | null): Fields {
  return error ? { error_code: error.code, error: error.message.slice(0, LONGEST_ERROR) } : {};
}
