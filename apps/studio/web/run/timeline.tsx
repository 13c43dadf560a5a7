import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { clip, counted, duration } from "../format.ts";
import { useWindowOf } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Details } from "./details.tsx";
import type { Feed } from "./feed.ts";
import { Following } from "./scrolling.ts";
import { ancestorsOf, gistOf, type Span, statusOf } from "./span.ts";
import type { Trace } from "./trace.ts";

const ROWS_AT_A_TIME = 300;
/** How much of an opened row is brought into view. */
const DETAILS_PX = 220;

export interface TimelineProps {
  feed: Feed;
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

/** It follows a run that it has seen under way, until the reader scrolls up or opens a row. */
export function Timeline({ trace, ...props }: TimelineProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const following = useRef<Following | undefined>(undefined);
  /** The row that gets the keyboard's focus once it is drawn. */
  const wanted = useRef<number | undefined>(undefined);
  const { rows } = trace;
  const own = rows.filter(({ isKept }) => !isKept);
  const start = own.reduce((time, span) => Math.min(time, span.start), Infinity);
  const length = own.reduce((time, span) => Math.max(time, span.end - start), 1);
  const focus = props.played ?? props.selected;
  if (props.feed.isLoaded && !props.feed.isOver) following.current ??= new Following();
  const follows = focus === undefined && following.current?.isOn;
  const { from, to, widen } = useWindowOf(
    follows ? rows.length - 1 : rows.findIndex(({ key }) => key === focus),
    ROWS_AT_A_TIME,
  );

  function goTo(index: number): void {
    if (index < 0 || index >= rows.length) return;
    if (index >= from && index < to) {
      return frame.current!.querySelectorAll<HTMLElement>(".row")[index - from].focus();
    }
    wanted.current = index;
    widen(index < from ? "before" : "after");
  }
  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const index = [...frame.current!.querySelectorAll(".row")].indexOf(event.target as Element);
    if (!step || index < 0) return;
    event.preventDefault();
    goTo(from + index + step);
  }

  useLayoutEffect(() => {
    if (wanted.current !== undefined) goTo(wanted.current);
    else if (follows) frame.current!.scrollTop = frame.current!.scrollHeight;
    wanted.current = undefined;
  });
  useLayoutEffect(() => bringIntoView(frame.current!, props.played !== undefined), [focus]);

  return (
    <div class="timeline" ref={frame} onScroll={() => following.current?.noteScroll(frame.current!)}>
      {from > 0 && (
        <button type="button" class="more" onClick={() => goTo(from - 1)}>
          Show earlier ({counted(from, "row")})
        </button>
      )}
      <ol aria-label="Timeline" onKeyDown={onKeyDown}>
        {rows.slice(from, to).map((span) => (
          <Row key={span.key} span={span} start={start} length={length} {...props} />
        ))}
      </ol>
      {rows.length > to && (
        <button type="button" class="more" onClick={() => goTo(to)}>
          Show more ({counted(rows.length - to, "row")} left)
        </button>
      )}
    </div>
  );
}

/** Scrolls to the row that playback has come to, or else to the open one. */
function bringIntoView(frame: HTMLElement, isPlaying: boolean): void {
  const row = frame.querySelector(isPlaying ? "[data-played=true]" : "[aria-expanded=true]");
  if (!row) return;
  const [inner, outer] = [row.getBoundingClientRect(), frame.getBoundingClientRect()];
  const room = isPlaying ? inner.height : Math.min(DETAILS_PX, outer.height);
  if (inner.top < outer.top) frame.scrollTop -= outer.top - inner.top;
  else if (inner.top + room > outer.bottom) frame.scrollTop += inner.top + room - outer.bottom;
}

function Row(props: { span: Span; start: number; length: number } & Omit<TimelineProps, "trace">): VNode {
  const { span, start, length } = props;
  const isOpen = span.key === props.selected;
  const status = statusOf(span);
  const share = (ms: number): string => `${100 * ms / length}%`;
  const { usage } = span;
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
          <span class={span.isStep ? "name strong" : "name"}>{span.name}</span>
          <span class={isUsual ? "unseen" : "tag toned"}>{status.replace("_", " ")}</span>
          {ordinal && <span class="tag">{ordinal}</span>}
          {span.isUndone && <span class="tag">undone</span>}
          <span class="gist">{clip(gistOf(span), 120)}</span>
        </span>
        <span class="figure tokens">{usage && counted(usage.inputTokens + usage.outputTokens, "token")}</span>
        <span class="track">
          {!span.isKept && (
            <span
              class={`bar ${span.isStep ? "whole" : span.kind}`}
              style={{ left: share(span.start - start), width: share(span.end - span.start) }}
            />
          )}
        </span>
        <span class="figure">{span.isKept ? "kept" : duration(span.end - span.start)}</span>
      </button>
      {isOpen && <Details feed={props.feed} span={span} onFork={props.onFork} />}
    </li>
  );
}
