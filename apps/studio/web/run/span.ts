import type { RunStatus, TokenUsage } from "../../../../mod.ts";
import { formatDuration, plainText } from "../format.ts";
import type { Wire, WireEvent } from "../wire.ts";

/** One thing that happened in a run: a step, or a call that a step made. */
export interface Span {
  readonly key: string;
  readonly path: readonly string[];
  readonly parent?: Span;
  readonly children: Span[];
  /** A step's kind, or `model`, `tool`, `handoff` or `summary`. */
  kind: string;
  name: string;
  status: RunStatus;
  /** The `seq` of its first recorded event. */
  seq?: number;
  start: number;
  end: number;
  /** What it produced. */
  text: string;
  thinking?: string;
  input?: object;
  error?: string;
  /** Approvals and retries. */
  notes: readonly string[];
  isStep?: boolean;
  isReply?: boolean;
  usage?: Wire<TokenUsage>;
  cost?: number | null;
}

/** What an event says about the span with its key. */
export function changesBy(event: WireEvent, span: Span): Partial<Span> {
  const noting = (note: string): Partial<Span> => ({ notes: [...span.notes, note] });
  switch (event.type) {
    case "step.started":
      return { kind: event.kind, name: event.path.at(-1), isStep: true, status: "running", error: undefined };
    case "step.completed":
      return { status: "completed", error: undefined };
    case "step.failed":
      return {
        status: event.error.code === "cancelled" ? "cancelled" : "failed",
        error: event.error.message,
      };
    case "text.delta":
      return {
        status: "running",
        isReply: true,
        text: (span.status === "running" ? span.text : "") + event.text,
      };
    case "thinking.delta":
      return { status: "running", thinking: (span.thinking ?? "") + event.text };
    case "model.retrying": {
      const note = `${event.error.message} Trying again in ${formatDuration(event.delay_ms)}.`;
      return { name: event.model, text: "", thinking: "", ...noting(note) };
    }
    case "model.completed": {
      const { model: name, text, thinking, usage, cost_usd: cost, tool_calls: calls } = event;
      const start = Date.parse(event.time) - event.duration_ms;
      const asked = calls.length > 0 && noting(`Asked for ${calls.map((call) => call.name).join(", ")}.`);
      return {
        name,
        text,
        thinking,
        usage,
        cost,
        start,
        status: "completed",
        isReply: event.purpose === "reply",
        ...asked,
      };
    }
    case "tool.started":
      return { kind: "tool", name: event.tool, input: event.arguments, status: "running" };
    case "tool.progress":
      return { text: typeof event.value === "string" ? event.value : JSON.stringify(event.value) };
    case "tool.completed":
      return { kind: "tool", name: event.tool, text: plainText(event.content), status: "completed" };
    case "tool.failed":
      return { kind: "tool", name: event.tool, error: event.error.message, status: "failed" };
    case "handoff.started":
      return {
        kind: "handoff",
        name: `${event.transfer ? "transfer" : "hand off"} to ${event.to}`,
        input: { query: event.query },
      };
    case "handoff.completed":
      return {
        text: event.content,
        error: event.error?.message,
        status: event.error ? "failed" : "completed",
      };
    case "approval.requested":
      return { kind: "tool", name: event.tool, input: event.arguments, status: "waiting" };
    case "approval.resolved": {
      const { approved, by, reason } = event;
      const verdict = `${approved ? "Approved" : "Denied"}${by ? ` by ${by}` : ""}`;
      return { status: "running", ...noting(reason ? `${verdict}: ${reason}` : `${verdict}.`) };
    }
    case "context.compacted":
      return span.isStep
        ? noting(
          `Shortened the history: ${event.summarised} messages summarised, ${event.stubbed} results cut.`,
        )
        : { kind: "summary", name: "history shortened", text: event.summary ?? "", status: "completed" };
    default:
      return {};
  }
}

/** A step is waiting when all that is open inside it waits for a person. */
export function statusOf(span: Span): RunStatus {
  if (span.status !== "running") return span.status;
  const open = span.children.map(statusOf).filter((status) => status === "running" || status === "waiting");
  return open.length > 0 && !open.includes("running") ? "waiting" : "running";
}

/** The tokens and cost of some spans' own model calls. The cost is null where any price is unknown. */
export function spendOf(spans: readonly Span[]): { calls: number; tokens: number; cost: number | null } {
  const calls = spans.filter(({ usage }) => usage);
  return {
    calls: calls.length,
    tokens: calls.reduce((sum, { usage }) => sum + usage!.input_tokens + usage!.output_tokens, 0),
    cost: calls.some(({ cost }) => cost === null) ? null : calls.reduce((sum, { cost }) => sum + cost!, 0),
  };
}

/** A span, and then all that happened inside it. */
export function flatten(span: Span): Span[] {
  return [span, ...span.children.flatMap(flatten)];
}
