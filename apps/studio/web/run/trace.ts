import type { RunEvent, RunResult, RunStatus, Wait } from "../../../../mod.ts";
import { hasEnded } from "../../../statuses.ts";
import { ancestorsOf, changesBy, flatten, type Resolution, type Span, statusOf } from "./span.ts";

/** A wait, and what became of it. */
export interface WaitRecord {
  readonly wait: Wait;
  /** Missing for a call in doubt that no process has asked about yet. */
  readonly span?: Span;
  answer?: Resolution;
  /** The run ended, or went on, without an answer. */
  isDropped?: boolean;
}

/** The kinds of step whose children run side by side. */
const CONCURRENT: readonly string[] = ["parallel", "dag", "map"];
const MODEL_FAILURE = /^(provider_|stream_interrupted$)/;
const UNDO_SUFFIX = /:undo#\d+$/;

/** A run's events, folded into a tree of spans. */
export class Trace {
  /** The recorded events, from which an earlier moment can be rebuilt. */
  readonly events: RunEvent[] = [];
  /** In the order in which they began. */
  readonly spans: Span[] = [];
  readonly waits: Map<string, WaitRecord> = new Map();
  /** For a fork: the `seq` of the last entry that is its parent's. */
  readonly forkedAt: number;
  status: RunStatus = "pending";
  result?: RunResult;
  /** When the run failed, each time since it last did anything else. */
  failures: string[] = [];
  readonly #byKey = new Map<string, Span>();
  /** How the spans that a resume took up again had ended. An undo leaves them so. */
  readonly #revived = new Map<Span, Partial<Span>>();

  constructor(events: readonly RunEvent[] = [], forkedAt = 0) {
    this.forkedAt = forkedAt;
    for (const event of events) this.add(event);
  }

  /** Each span, followed by those inside it. */
  get rows(): Span[] {
    return this.spans.filter(({ parent }) => !parent).flatMap(flatten);
  }

  find(key: string): Span | undefined {
    return this.#byKey.get(key);
  }

  add(event: RunEvent): void {
    if (event.seq !== undefined) this.events.push(event);
    if (event.type === "run.started") this.status = "running";
    else if (event.type === "run.resumed") this.#resume(event);
    else if ("result" in event) this.#settle(event.result, event.time);
    else this.#addToSpan(event);
  }

  /** No process has the run, though its record does not say so. */
  interrupt(waits: readonly Wait[]): void {
    for (const span of this.spans.filter((span) => statusOf(span) === "running")) span.status = "interrupted";
    for (const wait of waits) if (!this.waits.has(wait.id)) this.waits.set(wait.id, { wait });
  }

  /** Marks the work that has stopped, and that the server says may have taken effect. */
  doubt(keys: readonly string[]): void {
    for (const span of keys.map((key) => this.find(key))) {
      if (span && ["interrupted", "cancelled", "failed"].includes(span.status)) span.status = "in_doubt";
    }
  }

  forgetStreamed(): void {
    for (const span of this.spans) {
      if (span.kind === "model" && span.status === "running") span.text = span.thinking = "";
    }
  }

  #addToSpan(event: RunEvent): void {
    if (event.type === "step.failed") this.#failModelCall(event);
    if (event.type === "undo.started" && !event.path.length) this.#restoreRevived();
    const span = this.#spanOf(event);
    Object.assign(span, changesBy(event, span));
    this.#revived.delete(span);
    if (event.type === "undo.completed") {
      Object.assign(this.find(event.key.replace(UNDO_SUFFIX, "")) ?? {}, { isUndone: true });
    } else if (event.type === "approval.requested") {
      this.waits.set(event.id, { wait: { ...event, requestedAt: event.time }, span });
    } else if (event.type === "approval.resolved") {
      Object.assign(this.waits.get(event.id) ?? {}, { answer: event });
    }
  }

  /** A model call that fails has no event of its own: its agent fails with the provider's error. */
  #failModelCall(event: RunEvent & { type: "step.failed" }): void {
    const { children = [] } = this.find(event.key) ?? {};
    if (event.kind !== "agent" || event.error.code === "cancelled") return;
    let call = children.find(({ kind, status }) => kind === "model" && status === "running");
    if (!call) {
      const isCallees = children.some(({ kind, status }) => kind === "handoff" && status !== "completed");
      if (isCallees || !MODEL_FAILURE.test(event.error.code)) return;
      call = this.#spanOf({ ...event, key: `${event.key}:failed#${event.seq}` });
    }
    Object.assign(call, { status: "failed", error: event.error.message, lastSeq: event.seq });
  }

  #resume({ seq, time }: RunEvent): void {
    this.status = "running";
    this.result = undefined;
    if (this.forkedAt && seq === this.forkedAt + 1) this.#startFork(Date.parse(time));
    // Each span comes after its parent, so the parent's turn is over by then.
    for (const span of this.spans) {
      if (span.kind === "model") this.#abandon(span, seq!);
      else if (this.#goesOn(span)) {
        this.#revived.set(span, { status: span.status, error: span.error });
        Object.assign(span, { status: "running", error: undefined });
      }
    }
    for (const record of this.waits.values()) {
      if (record.answer || !record.span || !this.#revived.has(record.span)) continue;
      record.span.status = "waiting";
      record.isDropped = false;
    }
  }

  #startFork(now: number): void {
    for (const span of this.spans) {
      span.isKept = span.status !== "running" && span.status !== "waiting";
      if (!span.isKept) span.start = span.end = now;
    }
    this.failures = [];
  }

  /** A reply that was cut off keeps its row, and the next attempt gets a new one. One that waits out an outage goes on. */
  #abandon(call: Span, seq: number): void {
    if (call.status === "completed" || call.status === "waiting" || this.find(call.key) !== call) return;
    this.#byKey.delete(call.key);
    call.key = `${call.key}@${seq}`;
    if (call.status === "running") call.status = "interrupted";
  }

  /** A resume takes up what stopped the run, and not a failure that the run had got past. */
  #goesOn(span: Span): boolean {
    const { status, parent } = span;
    if (status === "interrupted") return true;
    if (!["failed", "cancelled", "in_doubt"].includes(status)) return false;
    if (!parent) return true;
    if (parent.status !== "running") return false;
    if (CONCURRENT.includes(parent.kind)) return true;
    if (span.kind === "tool" && status === "failed") return false;
    const followers = parent.children.slice(parent.children.indexOf(span) + 1);
    return !followers.some((next) => span.isStep ? next.isStep : next.kind === "model");
  }

  #restoreRevived(): void {
    for (const [span, before] of this.#revived) Object.assign(span, before);
    this.#revived.clear();
  }

  #settle(result: RunResult, time: string): void {
    this.status = result.status;
    this.result = result;
    this.failures = result.status === "failed" ? [...this.failures, time] : [];
    const open = new Set(result.status === "cancelled" ? [] : result.waiting.map(({ id }) => id));
    for (const [id, record] of this.waits) {
      record.isDropped = !record.answer && !open.has(id);
      if (record.isDropped && record.span?.status === "waiting") record.span.status = "cancelled";
    }
    if (!hasEnded(result.status)) return;
    this.#restoreRevived();
    for (const span of this.spans) {
      if (span.status === "running" || span.status === "waiting") span.status = "cancelled";
    }
  }

  #spanOf({ key, path, time, seq, type }: RunEvent): Span {
    const now = Date.parse(time);
    let span = this.find(key);
    if (!span) {
      // An undo is shown when it happens, and not inside what it takes back.
      const parent = type === "undo.completed"
        ? this.spans.findLast(({ name, isStep }) => name === "undo" && !isStep)
        : this.#around(key);
      const blank = { kind: "model", name: "model", text: "", children: [], notes: [] };
      span = { ...blank, key, path, parent, status: "running", start: now, end: now };
      this.#byKey.set(key, span);
      this.spans.push(span);
      parent?.children.push(span);
    }
    span.seq ??= seq;
    span.lastSeq = seq ?? span.lastSeq;
    for (const each of [span, ...ancestorsOf(span)]) {
      each.end = Math.max(each.end, now);
      if (each.status === "interrupted") each.status = "running";
    }
    return span;
  }

  #around(key: string): Span | undefined {
    const outer = key.slice(0, Math.max(0, key.lastIndexOf("/"), key.lastIndexOf(":")));
    return outer ? this.find(outer) ?? this.#around(outer) : undefined;
  }
}
