import type { VNode } from "preact";
import { clip, shorten } from "../format.ts";
import { Icon } from "../parts/icon.tsx";
import { ancestorsOf, type Span, type SpanStatus, statusOf } from "../run/span.ts";
import { type Box, captionOf, SIZES } from "./layout.ts";

/** Of a node's visits, the one that its colour shows: one that is open, a failed item of a map, or else the last. */
export function currentOf(visits: readonly Span[]): Span | undefined {
  const withStatus = (status: SpanStatus): Span | undefined =>
    visits.find((span) => statusOf(span) === status);
  const isFailedItem = (span: Span): boolean =>
    ["failed", "in_doubt"].includes(span.status) && ancestorsOf(span).some(({ kind }) => kind === "map");
  return withStatus("running") ?? withStatus("waiting") ?? visits.find(isFailedItem) ?? visits.at(-1);
}

interface BoxProps {
  box: Box;
  visits: readonly Span[];
  /** The search has found it. */
  isFound: boolean;
  /** The key of the open span. */
  selected?: string;
  onSelect(span: Span): void;
}

export function ChartBox(props: BoxProps): VNode {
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
  const name = shorten(node.name, SIZES.longest);
  const caption = !isGroup && current && activityOf(current) || captionOf(node);
  const open = (): void => current && props.onSelect(current);
  return (
    <g
      class={isGroup ? "group" : "step"}
      transform={`translate(${x} ${y})`}
      data-status={status}
      data-found={props.isFound}
      role={current ? "button" : "img"}
      tabindex={current && 0}
      aria-label={`${node.name}: ${status?.replace("_", " ") ?? "not reached"}`}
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
            <tspan class="caption" dx={8}>{clip(caption, SIZES.longest + 4)}</tspan>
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
function activityOf(span: Span): string | undefined {
  const status = statusOf(span);
  if (status === "waiting") return "waiting";
  if (status !== "running" || span.kind !== "agent") return undefined;
  const call = span.children.findLast((child) => child.status === "running");
  return call?.kind === "tool" ? call.name : call?.kind === "handoff" ? "handing off" : "thinking";
}
