import type { RunStatus } from "../../../../mod.ts";
import type { WireEvent, WireResult, WireWait } from "../wire.ts";
import { changesBy, type Span } from "./span.ts";

/** A run's events, folded into a tree of spans. */
export class Trace {
  /** The recorded events, from which an earlier moment can be rebuilt. */
  readonly events: WireEvent[] = [];
  /** In the order in which they began. */
  readonly spans = new Map<string, Span>();
  readonly waits = new Map<string, WireWait>();
  status: RunStatus = "pending";
  result?: WireResult;

  constructor(events: readonly WireEvent[] = []) {
    for (const event of events) this.add(event);
  }

  get isOver(): boolean {
    return ["completed", "failed", "cancelled"].includes(this.status);
  }

  add(event: WireEvent): void {
    if (event.seq !== undefined) this.events.push(event);
    if (event.type === "run.started" || event.type === "run.resumed") {
      [this.status, this.result] = ["running", undefined];
    } else if ("result" in event) this.#settle(event.result);
    else {
      const span = this.#spanOf(event);
      Object.assign(span, changesBy(event, span));
    }
    if (event.type === "approval.requested") this.waits.set(event.id, event);
    if (event.type === "approval.resolved") this.waits.delete(event.id);
  }

  #settle(result: WireResult): void {
    [this.status, this.result] = [result.status, result];
    this.waits.clear();
    for (const wait of result.waiting) this.waits.set(wait.id, wait);
    for (const span of this.isOver ? this.spans.values() : []) {
      if (span.status === "running" || span.status === "waiting") span.status = "cancelled";
    }
  }

  #spanOf({ key, path, time, seq }: WireEvent): Span {
    const now = Date.parse(time);
    let span = this.spans.get(key);
    if (!span) {
      const parent = this.#around(key);
      const blank = { kind: "model", name: "model", text: "", children: [], notes: [] };
      span = { ...blank, key, path, parent, status: "running", start: now, end: now };
      this.spans.set(key, span);
      parent?.children.push(span);
    }
    span.seq ??= seq;
    for (let each: Span | undefined = span; each; each = each.parent) {
      each.end = Math.max(each.end, now);
      // A resumed run carries on inside steps that had ended badly.
      if (each !== span && seq && this.status === "running" && each.status !== "completed") {
        Object.assign(each, { status: "running", error: undefined });
      }
    }
    return span;
  }

  #around(key: string): Span | undefined {
    const outer = key.slice(0, Math.max(0, key.lastIndexOf("/"), key.lastIndexOf(":")));
    return outer ? this.spans.get(outer) ?? this.#around(outer) : undefined;
  }
}
