import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clip, formatDuration, plural } from "../format.ts";
import { useWindowOf } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Details } from "./details.tsx";
import { ancestorsOf, gistOf, type Span, spendOf, statusOf } from "./span.ts";
import type { Trace } from "./trace.ts";

const ROWS_AT_A_TIME = 300;
/** How much of an opened row is brought into view. */
const DETAILS_PX = 220;

export interface TimelineProps {
  runId: string;
  trace: Trace;
  /** Such as "pass 2", for the steps that have one. */
  ordinals?: ReadonlyMap<Span, string>;
  /** The key of the open span. */
  selected?: string;
  /** The key of the span that playback has come to. */
  played?: string;
  onSelect(key: string | undefined): void;
  onFork(span: Span): void;
}

export function Timeline({ trace, ...props }: TimelineProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const { rows } = trace;
  const own = rows.filter(({ isKept }) => !isKept);
  const start = own.reduce((time, span) => Math.min(time, span.start), Infinity);
  const length = own.reduce((time, span) => Math.max(time, span.end - start), 1);
  const focus = props.played ?? props.selected;
  const { from, to, widen } = useWindowOf(rows.findIndex(({ key }) => key === focus), ROWS_AT_A_TIME);

  useLayoutEffect(() => {
    const row = frame.current!.querySelector(props.played ? "[data-played=true]" : "[aria-expanded=true]");
    if (!row) return;
    const [inner, outer] = [row.getBoundingClientRect(), frame.current!.getBoundingClientRect()];
    const room = props.played ? inner.height : Math.min(DETAILS_PX, outer.height);
    if (inner.top < outer.top) frame.current!.scrollTop -= outer.top - inner.top;
    else if (inner.top + room > outer.bottom) frame.current!.scrollTop += inner.top + room - outer.bottom;
  }, [focus]);

  return (
    <div class="timeline" ref={frame}>
      {from > 0 && (
        <button type="button" class="more" onClick={() => widen("before")}>
          Show earlier ({plural(from, "row")})
        </button>
      )}
      <ol aria-label="Timeline" onKeyDown={moveBetweenRows}>
        {rows.slice(from, to).map((span) => (
          <Row key={span.key} span={span} start={start} length={length} {...props} />
        ))}
      </ol>
      {rows.length > to && (
        <button type="button" class="more" onClick={() => widen("after")}>
          Show more ({plural(rows.length - to, "row")} left)
        </button>
      )}
    </div>
  );
}

function moveBetweenRows(event: KeyboardEvent): void {
  const row = (event.target as Element).closest(".row")?.parentElement;
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")!.focus();
}

function Row(props: { span: Span; start: number; length: number } & Omit<TimelineProps, "trace">): VNode {
  const { span, start, length } = props;
  const isOpen = span.key === props.selected;
  const status = statusOf(span);
  const share = (ms: number): string => `${100 * ms / length}%`;
  const { calls, tokens } = spendOf([span]);
  const isUsual = status === "completed" || status === "running";
  const ordinal = props.ordinals?.get(span);
  return (
    <li
      data-status={status}
      data-kept={span.isKept}
      data-played={span.key === props.played}
      style={{ "--depth": Math.min(ancestorsOf(span).length, 10) }}
    >
      <button
        type="button"
        class="row"
        aria-expanded={isOpen}
        onClick={() => props.onSelect(isOpen ? undefined : span.key)}
      >
        <span class="what">
          <Icon name={status === "completed" ? span.kind : status} />
          <span class={span.isStep ? "name strong" : "name"} title={span.name}>{span.name}</span>
          <span class={isUsual ? "unseen" : "tag toned"}>{status.replace("_", " ")}</span>
          {ordinal && <span class="tag">{ordinal}</span>}
          {span.isUndone && <span class="tag">undone</span>}
          <span class="gist">{clip(gistOf(span), 120)}</span>
        </span>
        <span class="figure tokens">{calls > 0 && plural(tokens, "token")}</span>
        <span class="track">
          {!span.isKept && (
            <span
              class={`bar ${span.isStep ? "whole" : span.kind}`}
              style={{ left: share(span.start - start), width: share(span.end - span.start) }}
            />
          )}
        </span>
        <span class="figure">{span.isKept ? "kept" : formatDuration(span.end - span.start)}</span>
      </button>
      {isOpen && <Details runId={props.runId} span={span} onFork={props.onFork} />}
    </li>
  );
}
