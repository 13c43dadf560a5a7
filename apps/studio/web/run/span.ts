import type { RecordedEvents, RunEvent, RunStatus, Usage, Wait } from "../../../../mod.ts";
import { duration, formatTime, plainText, textOfJson, totalUsage } from "../format.ts";

/** `in_doubt` is work that may have taken effect. `interrupted` is work whose process has gone. */
export type SpanStatus = RunStatus | "in_doubt" | "interrupted";

/** How a wait ended. */
export type Resolution = RecordedEvents["approval.resolved"];

/** One thing that happened in a run: a step, or a call that a step made. */
export interface Span {
  key: string;
  readonly path: readonly string[];
  readonly parent?: Span;
  readonly children: Span[];
  /** A step's kind, a wait's, or `model`, `tool`, `handoff`, `summary`, `message` or `undo`. */
  kind: string;
  name: string;
  status: SpanStatus;
  /** The `seq` of its first recorded event, and of its last. */
  seq?: number;
  lastSeq?: number;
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
  /** A fork has it from its parent. */
  isKept?: boolean;
  isUndone?: boolean;
  /** Of a model call that has replied. */
  usage?: Usage;
  /** Of one that has not: why each attempt so far has failed. */
  retries?: readonly string[];
}

/** What an event says about the span with its key. */
export function changesBy(event: RunEvent, span: Span): Partial<Span> {
  const noting = (note: string): Partial<Span> => ({ notes: [...span.notes, note] });
  switch (event.type) {
    case "step.started":
      return { kind: event.kind, name: stepName(span), isStep: true, status: "running", error: undefined };
    case "step.completed":
      return { status: "completed", error: undefined };
    case "step.failed":
      return { status: statusAfter(event.error), error: event.error.message };
    case "text.delta":
      return { status: "running", isReply: true, text: span.text + event.text };
    case "thinking.delta":
      return { status: "running", thinking: (span.thinking ?? "") + event.text };
    case "model.retrying": {
      const note = `${event.error.message} Trying again in ${duration(event.delayMs)}.`;
      return {
        name: event.model,
        text: "",
        thinking: "",
        retries: [...span.retries ?? [], event.error.message],
        ...noting(note),
      };
    }
    case "model.completed": {
      const { model: name, text, thinking, costUsd, toolCalls: calls } = event;
      const usage = { ...event.usage, modelCalls: 1, costUsd };
      const start = Date.parse(event.time) - event.durationMs;
      const asked = calls.length > 0 && noting(`Asked for ${calls.map((call) => call.name).join(", ")}.`);
      const isReply = event.purpose === "reply";
      return { name, text, thinking, usage, start, status: "completed", isReply, ...asked };
    }
    case "tool.started":
      return { kind: "tool", name: event.tool, input: event.arguments, status: "running", error: undefined };
    case "tool.progress":
      return { text: textOfJson(event.value) };
    case "tool.completed": {
      const text = plainText(event.content);
      return { kind: "tool", name: event.tool, text, status: "completed", error: undefined };
    }
    case "tool.failed": {
      const status = event.inDoubt ? "in_doubt" : statusAfter(event.error);
      return { kind: "tool", name: event.tool, error: event.error.message, status };
    }
    case "handoff.started": {
      const name = `${event.transfer ? "transfer" : "hand off"} to ${event.to}`;
      return { kind: "handoff", name, input: { query: event.query } };
    }
    case "handoff.completed": {
      const status = event.error ? statusAfter(event.error) : "completed";
      return { text: event.content, error: event.error?.message, status };
    }
    case "approval.requested":
      return { ...!span.isStep && changesByWait(event), status: "waiting", error: undefined };
    case "approval.resolved": {
      if (span.kind === "model") return { status: "running" };
      // No later event ends these.
      const status = !["timer", "signal", "child", "question"].includes(span.kind) ? "running" : "completed";
      return { status, ...noting(verdictOf(event, span.kind)) };
    }
    case "message.received":
      return { kind: "message", name: "message", text: event.message, status: "completed" };
    case "undo.started": {
      const left = event.notUndone.length > 0 && noting(`Has no undo: ${event.notUndone.join(", ")}.`);
      const text = event.undo.length ? `To take back: ${event.undo.join(", ")}.` : "Nothing to take back.";
      return { kind: "undo", name: "undo", text, status: "completed", ...left };
    }
    case "undo.completed":
      return { kind: "undo", name: `undo ${event.tool}`, status: "completed" };
    case "context.compacted": {
      const note = `Shortened the history: ${event.summarised} summarised, ${event.stubbed} results cut.`;
      if (span.isStep) return noting(note);
      return { kind: "summary", name: "history shortened", text: event.summary ?? "", status: "completed" };
    }
    default:
      return {};
  }
}

function statusAfter({ code }: { code: string }): SpanStatus {
  return code === "cancelled" ? "cancelled" : "failed";
}

/** A DAG's step has its own name in the key, before that of what it runs. */
function stepName({ path, parent }: Span): string {
  return path[parent?.isStep ? parent.path.length : path.length - 1];
}

function changesByWait(wait: Wait): Partial<Span> {
  const call = { kind: "tool", name: wait.tool, input: wait.arguments };
  switch (wait.kind) {
    case "approval":
    case "in_doubt":
      return call;
    case "question":
      return wait.callId ? call : { kind: "question", name: "question", text: wait.question };
    case "signal":
      return { kind: "signal", name: `signal ${wait.signal}`, text: wait.signalKey ?? "" };
    case "child":
      return wait.callId ? call : { kind: "child", name: `child ${wait.tool}`, text: wait.childId };
    case "timer":
      return wait.provider
        ? { kind: "model", name: wait.model!, text: "", notes: [wait.reason!] }
        : { kind: "timer", name: "timer", text: `Until ${formatTime(wait.expiresAt!)}` };
  }
}

/** How a wait of some kind ended, as a sentence. */
export function verdictOf(answer: Resolution, kind: string): string {
  const by = answer.by ? ` by ${answer.by}` : "";
  const value = answer.value === undefined ? undefined : textOfJson(answer.value);
  if (kind === "timer") return "The time came.";
  if (kind === "child") return "The child run ended.";
  if (answer.expired) return "It expired.";
  if (kind === "signal") return `The signal came${value === undefined ? "." : `: ${value}`}`;
  if (value !== undefined) return `Answered${by}: ${value}`;
  if (answer.arguments) return `Approved${by}, with ${JSON.stringify(answer.arguments)}`;
  const verdict = `${answer.approved ? "Approved" : "Denied"}${by}`;
  return answer.reason ? `${verdict}: ${answer.reason}` : `${verdict}.`;
}

/** A step is waiting when all that is open inside it waits. */
export function statusOf(span: Span): SpanStatus {
  if (span.status !== "running") return span.status;
  const open = span.children.map(statusOf).filter((status) => status === "running" || status === "waiting");
  return open.length > 0 && !open.includes("running") ? "waiting" : "running";
}

/** The sum of some calls, for a part of a run. The whole run's is the server's. */
export function usageOf(calls: readonly { usage?: Usage }[]): Usage {
  return totalUsage(calls.flatMap(({ usage }) => usage ?? []));
}

/** A span, and then all that happened inside it. */
export function flatten(span: Span): Span[] {
  return [span, ...span.children.flatMap(flatten)];
}

export function ancestorsOf({ parent }: Span): Span[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** What a row says beside its name. */
export function gistOf({ isStep, kind, name, path, error, input, text, notes }: Span): string {
  if (isStep) return name === path.at(-1) ? kind : `${kind} ${path.at(-1)}`;
  return error ?? (input ? JSON.stringify(input) : text || (notes.at(-1) ?? ""));
}
