import { type RunEvent, textOf, type Wait } from "../../../mod.ts";
import { counted } from "../terminal/units.ts";
import { describeCall, describeWait } from "../watch/describe.ts";

/** One line of a trace: a step, a call or a note. */
export interface Span {
  readonly label: string;
  readonly kind: "step" | "call" | "note";
  /** The event that ended it, or else the one that began it. */
  seq: number;
  detail: string;
  state: "open" | "waiting" | "done" | "failed";
  durationMs?: number;
  /** What its own model call used. */
  spend?: Spend;
  readonly children: Span[];
}

export interface Spend {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly costUsd: number | null;
}

/** Arranges a run's recorded events by their keys, which nest as the steps do. */
export function traceOf(events: readonly RunEvent[]): Span[] {
  const roots: Span[] = [];
  const opened = new Map<string, { span: Span; time: string }>();
  const requests = new Map<string, { span: Span; kind: Wait["kind"] }>();
  let undo: Span | undefined;

  function add({ key, seq = 0 }: RunEvent, fields: Pick<Span, "label" | "kind"> & Partial<Span>): Span {
    const span: Span = { seq, detail: "", state: "done", children: [], ...fields };
    let parent = key;
    do parent = parent.replace(/[/:]?[^/:]*$/, ""); while (parent && !opened.has(parent));
    (opened.get(parent)?.span.children ?? roots).push(span);
    return span;
  }

  function open(event: RunEvent, kind: Span["kind"], label: string, detail = ""): void {
    // A step that failed is entered again when its run is resumed.
    const again = kind === "step" && opened.get(event.key);
    if (again) {
      again.span.state = "open";
    } else {
      opened.set(event.key, { span: add(event, { kind, label, detail, state: "open" }), time: event.time });
    }
  }

  function close(event: RunEvent, label: string, fields: Partial<Span>): void {
    if (!opened.has(event.key)) open(event, "call", label);
    const { span, time } = opened.get(event.key)!;
    Object.assign(span, {
      seq: event.seq,
      state: "done",
      durationMs: Date.parse(event.time) - Date.parse(time),
    }, fields);
  }

  for (const event of events) {
    const name = event.path.at(-1) ?? "";
    switch (event.type) {
      case "step.started":
        open(event, "step", name, event.kind === "agent" ? "" : event.kind);
        break;
      case "step.completed":
      case "step.failed":
        close(event, name, { state: event.type === "step.failed" ? "failed" : "done" });
        break;
      case "model.completed": {
        const { model, purpose, text, toolCalls, usage, costUsd, durationMs } = event;
        const said = text || (toolCalls.length ? `asks for ${counted(toolCalls.length, "call")}` : "");
        const label = purpose === "reply" ? model : `${model} (${purpose})`;
        add(event, { kind: "call", label, detail: said, durationMs, spend: { ...usage, costUsd } });
        break;
      }
      case "model.retrying":
        add(event, { kind: "call", label: event.model, detail: event.error.message, state: "failed" });
        break;
      case "tool.started":
        open(event, "call", describeCall(event.tool, event.arguments));
        break;
      case "tool.completed":
        close(event, event.tool, { detail: textOf(event.content), durationMs: event.durationMs });
        break;
      case "tool.failed":
        close(event, event.tool, {
          detail: event.inDoubt ? "may have taken effect" : event.error.message,
          state: "failed",
          durationMs: event.durationMs,
        });
        break;
      case "handoff.started":
        open(event, "call", `${event.transfer ? "transfers to" : "asks"} ${event.to}`, event.query);
        break;
      case "handoff.completed":
        close(event, event.to, event.error ? { state: "failed", detail: event.error.message } : {});
        break;
      case "approval.requested": {
        const span = add(event, { kind: "note", label: describeWait(event), state: "waiting" });
        requests.set(event.id, { span, kind: event.kind });
        break;
      }
      case "approval.resolved": {
        const { span, kind } = requests.get(event.id) ?? {};
        if (span) Object.assign(span, { seq: event.seq, detail: verdictOf(kind!, event), state: "done" });
        break;
      }
      case "message.received":
        add(event, { kind: "note", label: "message", detail: event.message });
        break;
      case "undo.started": {
        const detail = event.notUndone.length ? `not undone: ${event.notUndone.join(", ")}` : "";
        undo = add(event, { kind: "step", label: "undo", detail });
        break;
      }
      case "undo.completed":
        undo?.children.push({
          kind: "call",
          label: event.tool,
          seq: event.seq,
          detail: "undone",
          state: "done",
          children: [],
        });
        break;
      case "context.compacted":
        add(event, { kind: "note", label: "history compacted" });
    }
  }
  return roots;
}

function verdictOf(kind: Wait["kind"], resolved: RunEvent & { type: "approval.resolved" }): string {
  const { approved, expired, by, reason, value, arguments: args } = resolved;
  if (expired) return kind === "timer" ? "fired" : "expired";
  const verbs = {
    approval: approved ? args ? "edited and approved" : "approved" : "denied",
    in_doubt: approved ? value === undefined ? "run again" : "settled as done" : "settled as not done",
    question: approved ? "answered" : "declined",
    signal: "came",
    child: "ended",
    timer: "fired",
  };
  const given = args ?? value ?? undefined;
  const details = [given !== undefined && JSON.stringify(given), reason].filter(Boolean).join(", ");
  return `${verbs[kind]}${by ? ` by ${by}` : ""}${details && `: ${details}`}`;
}
