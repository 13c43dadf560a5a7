// deno-lint-ignore-file verbatim-module-syntax -- it misses that JSX calls h
/** @jsx h @jsxRuntime classic */
import { h, type VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { Chart, RunStatus } from "../../../../mod.ts";
import { clip } from "../format.ts";
import { Icon } from "../parts/icon.tsx";
import { type Span, statusOf } from "../run/span.ts";
import type { Trace } from "../run/trace.ts";
import { type Arrow, curveThrough } from "./arrows.ts";
import { type Box, captionOf, drawChart, SIZES, widthOf } from "./layout.ts";
import { lightsOf } from "./lights.ts";

export interface ChartProps {
  chart: Chart;
  trace: Trace;
  /** The key of the open span. */
  selected?: string;
  onSelect(span: Span): void;
}

export function ChartView({ chart, trace, selected, onSelect }: ChartProps): VNode {
  const { width, height, boxes, arrows } = useMemo(() => drawChart(chart), [chart]);
  const { visits, taken } = lightsOf(chart, trace);
  const frame = useRef<HTMLDivElement>(null);
  const draw = (box: Box): VNode => (
    <ChartBox
      key={box.node.id}
      box={box}
      visits={visits.get(box.node.id) ?? []}
      {...{ selected, onSelect }}
    />
  );

  // A chart that is larger than its frame keeps the step at work in view.
  useEffect(() => {
    const step = frame.current!.querySelector(".step[data-status=running], .step[data-status=waiting]");
    if (!step) return;
    const [inner, outer] = [step.getBoundingClientRect(), frame.current!.getBoundingClientRect()];
    const by = (before: number, after: number): number =>
      before < 0 ? before - 40 : after > 0 ? after + 40 : 0;
    frame.current!.scrollBy(
      by(inner.left - outer.left, inner.right - outer.right),
      by(inner.top - outer.top, inner.bottom - outer.bottom),
    );
  }, [trace.events.length]);

  return (
    <div class="chart" ref={frame} role="group" aria-label="Statechart" tabIndex={0}>
      <svg
        viewBox={`-12 -12 ${width + 24} ${height + 24}`}
        style={{ "--width": `${width + 24}px`, "--ratio": (width + 24) / (height + 24) }}
      >
        <marker
          id="tip"
          viewBox="0 0 8 8"
          refX="7"
          refY="4"
          markerWidth="8"
          markerHeight="8"
          markerUnits="userSpaceOnUse"
          orient="auto"
        >
          <path d="M0 .5 8 4 0 7.5z" />
        </marker>
        {boxes.filter(({ isGroup }) => isGroup).map(draw)}
        {arrows.map((arrow, index) => <ChartArrow key={index} arrow={arrow} ledTo={taken.get(arrow.edge)} />)}
        {boxes.filter(({ isGroup }) => !isGroup).map(draw)}
      </svg>
    </div>
  );
}

/** Of a node's visits, the one that its colour shows: one that is open, or else the last. */
export function currentOf(visits: readonly Span[]): Span | undefined {
  const withStatus = (status: RunStatus): Span | undefined =>
    visits.find((span) => statusOf(span) === status);
  return withStatus("running") ?? withStatus("waiting") ?? visits.at(-1);
}

export function ChartBox(
  props: { box: Box; visits: readonly Span[] } & Omit<ChartProps, "chart" | "trace">,
): VNode {
  const { box: { node, x, y, width, height, isGroup }, visits } = props;
  if (node.type === "start" || node.type === "end") {
    return (
      <circle
        class={`point ${node.type}`}
        data-taken={visits.length > 0}
        cx={x + width / 2}
        cy={y + height / 2}
        r={6.5}
      />
    );
  }
  const current = currentOf(visits);
  const status = current && statusOf(current);
  const name = clip(node.name, SIZES.longest);
  const caption = !isGroup && current && activityOf(current) || captionOf(node);
  const open = (): void => current && props.onSelect(current);
  return (
    <g
      class={isGroup ? "group" : "step"}
      transform={`translate(${x} ${y})`}
      data-status={status}
      role={current ? "button" : "img"}
      tabindex={current && 0}
      aria-label={`${node.name}: ${status ?? "not reached"}`}
      aria-current={visits.some(({ key }) => key === props.selected)}
      onClick={open}
      onKeyDown={(event) => [" ", "Enter"].includes(event.key) && (event.preventDefault(), open())}
    >
      <title>{node.name} ({captionOf(node)})</title>
      <rect width={width} height={height} rx={isGroup ? 14 : 10} />
      {!isGroup && <Icon name={status ?? node.type} x={13} y={19} />}
      {isGroup
        ? (
          <text x={16} y={23}>
            {name}
            <tspan class="caption" dx={8}>{clip(caption, SIZES.longest + 10)}</tspan>
          </text>
        )
        : (
          <text x={38} y={24}>
            {name}
            <tspan class="caption" x={38} dy={16}>{clip(caption, Math.floor((width - 46) / 5.8))}</tspan>
          </text>
        )}
      {visits.length > 1 && <text class="count" x={width - 7} y={14}>×{visits.length}</text>}
    </g>
  );
}

/** The state that an agent at work is in. */
export function activityOf(span: Span): string | undefined {
  const status = statusOf(span);
  if (status === "waiting") return "waiting";
  if (status !== "running" || span.kind !== "agent") return undefined;
  const call = span.children.findLast((child) => child.status === "running");
  return call?.kind === "tool" ? call.name : call?.kind === "handoff" ? "handing off" : "thinking";
}

export function ChartArrow({ arrow: { edge, points, label }, ledTo }: { arrow: Arrow; ledTo?: Span }): VNode {
  const width = widthOf(edge.label ?? "") * 0.9;
  return (
    <g
      class={`arrow ${edge.type}`}
      data-taken={Boolean(ledTo)}
      data-live={ledTo && statusOf(ledTo) === "running"}
    >
      <title>{edge.label ?? edge.type}</title>
      <path d={curveThrough(points)} marker-end="url(#tip)" />
      {label && <rect x={label.x - width / 2 - 3} y={label.y - 9} width={width + 6} height={18} rx={5} />}
      {label && <text x={label.x} y={label.y + 3.5}>{clip(edge.label!, SIZES.longest)}</text>}
    </g>
  );
}
