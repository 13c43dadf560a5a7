import {
  type Context,
  context,
  type Span,
  type SpanContext,
  SpanStatusCode,
  trace,
  type Tracer,
} from "@opentelemetry/api";
import { HANDOFF_PREFIX } from "../../../core/team/steps.ts";
import { type Shape, step, toolCall } from "./conventions.ts";

/** The last part of a key: a step such as `/writer#1`, or something that a step does, such as `:model#2`. */
const LAST_PART = /([/:])([^/:#]+)#[^/:]*$/;

interface Origin {
  readonly startTime: Date;
  readonly parent: Context;
  readonly earlier?: SpanContext;
}

/** The open spans of one run, by key. A key holds those of all that is around it, so spans nest as keys do. */
export class SpanTree {
  readonly root: Span;
  readonly #tracer: Tracer;
  readonly #runId: string;
  readonly #open = new Map<string, Span>();

  constructor(tracer: Tracer, runId: string, { startTime, parent, earlier }: Origin) {
    this.#tracer = tracer;
    this.#runId = runId;
    const links = earlier ? [{ context: earlier }] : [];
    this.root = tracer.startSpan("run", { startTime, links, attributes: { "troupe.run.id": runId } }, parent);
  }

  /** The span at `key`, which is started where it is not open. */
  open(key: string, { name, kind, attributes }: Shape, startTime: Date): Span {
    let span = this.#open.get(key);
    if (span) return span;
    const parent = trace.setSpan(context.active(), this.around(key, startTime));
    const own = { ...attributes, "troupe.run.id": this.#runId, "troupe.key": key };
    this.#open.set(key, span = this.#tracer.startSpan(name, { kind, startTime, attributes: own }, parent));
    return span;
  }

  /** As `open`, where the span may have been started before its shape was known. */
  describe(key: string, shape: Shape, startTime: Date): Span {
    return this.open(key, shape, startTime).updateName(shape.name)
      .setAttributes(shape.attributes);
  }

  /** The span at `key`, or else the nearest around it. */
  nearest(key: string, time: Date): Span {
    return this.#open.get(key) ?? this.around(key, time);
  }

  /**
   * The span around `key`. Those that are missing are started, as a resumed run does not report the steps that it
   * is already in, and a call can begin before its step's event is out.
   */
  around(key: string, time: Date): Span {
    const [inner, innerMark, innerName] = LAST_PART.exec(key) ?? [key];
    const outer = key.slice(0, -inner.length);
    if (!outer) return this.root;
    const [, mark, name] = LAST_PART.exec(outer) ?? [];
    if (mark === "/") {
      const isAgent = innerMark === ":" &&
        ["model", "call", "adapter"].includes(innerName);
      return isAgent
        ? this.describe(outer, step("agent", name), time)
        : this.open(outer, step("", name), time);
    }
    const isHandoff = name === "call" && innerMark === "/";
    return isHandoff
      ? this.open(outer, toolCall(HANDOFF_PREFIX + innerName), time)
      : this.nearest(outer, time);
  }

  end(key: string, time: Date, error?: SpanError): void {
    const span = this.#open.get(key);
    if (!span) return;
    if (error) fail(span, error);
    this.#open.delete(key);
    span.end(time);
  }

  endAll(time: Date): void {
    for (const key of [...this.#open.keys()].reverse()) this.end(key, time);
    this.root.end(time);
  }
}

export interface SpanError {
  readonly code: string;
  readonly message?: string;
}

export function fail(span: Span, { code, message = code }: SpanError): void {
  span.setAttribute("error.type", code).setStatus({ code: SpanStatusCode.ERROR, message });
}
