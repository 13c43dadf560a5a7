import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useMemo, useRef } from "preact/hooks";
import type { Chart } from "../../../../mod.ts";
import { clip } from "../format.ts";
import { Problem } from "../parts/notices.tsx";
import { type Span, statusOf } from "../run/span.ts";
import type { Trace } from "../run/trace.ts";
import { type Arrow, curveThrough } from "./arrows.ts";
import { ChartBox } from "./box.tsx";
import { type Box, drawChart, SIZES, widthOf } from "./layout.ts";
import { lightsOf } from "./lights.ts";

export interface ChartProps {
  chart: Chart;
  trace: Trace;
  /** The key of the open span. */
  selected?: string;
  onSelect(span: Span): void;
}

/** A chart that cannot be laid out, such as one of thousands of steps, leaves the rest of the page working. */
export function ChartView(props: ChartProps): VNode {
  const [failure] = useErrorBoundary();
  return failure
    ? (
      <div class="chart">
        <Problem error={{ message: `This chart cannot be drawn: ${failure.message}` }} />
      </div>
    )
    : <Statechart {...props} />;
}

export function Statechart({ chart, trace, selected, onSelect }: ChartProps): VNode {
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
