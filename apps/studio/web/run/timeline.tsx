import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { clip, formatCost, formatDuration, formatTime, plural } from "../format.ts";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";
import { flatten, type Span, spendOf, statusOf } from "./span.ts";
import type { Trace } from "./trace.ts";

export const ROWS_AT_A_TIME = 300;

export interface TimelineProps {
  trace: Trace;
  /** The key of the open span. */
  selected?: string;
  onSelect(key: string | undefined): void;
  onFork(span: Span): void;
}

export function Timeline({ trace, ...props }: TimelineProps): VNode {
  const [limit, setLimit] = useState(ROWS_AT_A_TIME);
  const spans = [...trace.spans.values()].filter(({ parent }) => !parent).flatMap(flatten);
  const start = spans.reduce((time, span) => Math.min(time, span.start), Infinity);
  const length = spans.reduce((time, span) => Math.max(time, span.end - start), 1);
  const shown = spans.filter(({ key }, index) => index < limit || key === props.selected);
  return (
    <div class="timeline">
      <ol aria-label="Timeline" onKeyDown={moveBetweenRows}>
        {shown.map((span) => <Row key={span.key} span={span} start={start} length={length} {...props} />)}
      </ol>
      {spans.length > shown.length && (
        <button
          type="button"
          class="more"
          onClick={() => setLimit(limit + ROWS_AT_A_TIME)}
        >
          Show more ({plural(spans.length - shown.length, "row")} left)
        </button>
      )}
    </div>
  );
}

export function moveBetweenRows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest(".row")?.parentElement;
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")!.focus();
}

export function Row(
  props: { span: Span; start: number; length: number } & Omit<TimelineProps, "trace">,
): VNode {
  const { span, start, length } = props;
  const item = useRef<HTMLLIElement>(null);
  const isOpen = span.key === props.selected;
  const status = statusOf(span);
  const depth = Math.min(depthOf(span), 10);
  const share = (ms: number): string => `${100 * ms / length}%`;
  const { calls, tokens } = spendOf([span]);
  useEffect(() => void (isOpen && item.current!.scrollIntoView({ block: "nearest" })), [isOpen]);

  return (
    <li ref={item} data-status={status} style={{ "--depth": depth }}>
      <button
        type="button"
        class="row"
        aria-expanded={isOpen}
        onClick={() => props.onSelect(isOpen ? undefined : span.key)}
      >
        <span class="what">
          <Icon name={status === "completed" ? span.kind : status} />
          <span class={span.isStep ? "name strong" : "name"}>{span.name}</span>
          <span class="unseen">{status}</span>
          <span class="gist">{span.isStep ? span.kind : clip(gistOf(span), 120)}</span>
        </span>
        <span class="figure tokens">{calls > 0 && plural(tokens, "token")}</span>
        <span class="track">
          <span
            class={`bar ${span.isStep ? "whole" : span.kind}`}
            style={{ left: share(span.start - start), width: share(span.end - span.start) }}
          />
        </span>
        <span class="figure">{formatDuration(span.end - span.start)}</span>
      </button>
      {isOpen && <Details span={span} onFork={props.onFork} />}
    </li>
  );
}

export function depthOf({ parent }: Span): number {
  return parent ? depthOf(parent) + 1 : 0;
}

export function gistOf({ error, input, text, notes }: Span): string {
  return error ?? (input ? JSON.stringify(input) : text || (notes.at(-1) ?? ""));
}

export function Details({ span, onFork }: { span: Span; onFork(span: Span): void }): VNode {
  const inside = flatten(span);
  const { calls, tokens, cost } = spendOf(inside);
  const { usage } = span;
  const text = span.isStep ? inside.findLast((each) => each.isReply && each.text)?.text : span.text;
  const facts = [
    formatTime(span.start),
    usage && `${usage.input_tokens} tokens in (${usage.cached_tokens} cached), ${usage.output_tokens} out`,
    !usage && calls && `${plural(calls, "model call")}, ${plural(tokens, "token")}`,
    calls && formatCost(cost),
  ];
  return (
    <div class="details">
      {span.input && (
        <section>
          <h4>Arguments</h4>
          <Fields values={span.input} />
        </section>
      )}
      {span.thinking && (
        <section>
          <h4>Thinking</h4>
          <pre tabIndex={0}>{span.thinking}</pre>
        </section>
      )}
      {text && (
        <section>
          <h4>{span.isStep ? "Last reply" : span.kind === "model" ? "Reply" : "Result"}</h4>
          <pre tabIndex={0}>{text}</pre>
        </section>
      )}
      {span.notes.map((note, index) => <p key={index}>{note}</p>)}
      <Problem error={span.error ? { message: span.error } : null} />
      <footer>
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
        {span.seq && (
          <button type="button" onClick={() => onFork(span)}>
            <Icon name="fork" />Fork from here
          </button>
        )}
      </footer>
    </div>
  );
}
