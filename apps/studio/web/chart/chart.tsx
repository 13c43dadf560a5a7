import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Chart } from "../../../../mod.ts";
import { Icon } from "../parts/icon.tsx";
import { TextField } from "../parts/inputs.tsx";
import { Problem } from "../parts/notices.tsx";
import { type Span, statusOf } from "../run/span.ts";
import { type Arrow, curveThrough } from "./arrows.ts";
import { ChartBox, currentOf } from "./box.tsx";
import { crowdedAmong } from "./crowd.ts";
import { type Box, drawChart, measureLabel, SIZES } from "./layout.ts";
import type { Lights } from "./lights.ts";

const MARGIN = 12;
const ZOOM_STEP = 1.4;
/** In a window narrower than `below`, a row of steps stays legible only up to `widest`. */
const PHONE = { below: 600, widest: 460 };

export interface ChartProps {
  chart: Chart;
  lights: Lights;
  /** The key of the open span. */
  selected?: string;
  onSelect(span: Span): void;
}

/** A chart that cannot be laid out, such as one of thousands of steps, leaves the rest of the page working. */
export function ChartView(props: ChartProps): VNode {
  const [failure] = useErrorBoundary();
  if (!failure) return <Statechart {...props} />;
  return (
    <div class="chart">
      <Problem error={{ message: `This chart cannot be drawn: ${failure.message}` }} />
    </div>
  );
}

function Statechart({ chart, lights: { visits, taken }, selected, onSelect }: ChartProps): VNode {
  const widest = innerWidth < PHONE.below ? PHONE.widest : Infinity;
  const drawing = useMemo(() => drawChart(chart, widest), [chart, widest]);
  const crowded = useMemo(() => crowdedAmong(chart.edges), [chart]);
  const { boxes, arrows } = drawing;
  const [width, height] = [drawing.width + 2 * MARGIN, drawing.height + 2 * MARGIN];
  const frame = useRef<HTMLDivElement>(null);
  /** A scale, or else the style sheet chooses: all of it with `fit`, and otherwise as much as stays legible. */
  const [zoom, setZoom] = useState<number | "fit" | undefined>(undefined);
  const [search, setSearch] = useState({ words: "", turn: 0 });
  const words = search.words.trim().toLowerCase();
  const matches = words ? boxes.filter(({ node }) => node.name.toLowerCase().includes(words)) : [];
  const found = matches[search.turn % matches.length];
  // An agent that hands work off is at work too, so the step that began last is the one to watch.
  const withStatus = (...wanted: string[]): Box | undefined =>
    boxes.flatMap((box) => {
      const current = !box.isGroup && currentOf(visits.get(box.node.id) ?? []);
      return current && wanted.includes(statusOf(current)) ? [{ box, seq: current.seq ?? 0 }] : [];
    }).sort((a, b) => b.seq - a.seq)[0]?.box;
  const watched = found ?? withStatus("running", "waiting") ?? withStatus("failed", "in_doubt");

  // A chart that is larger than its frame keeps the step that was found, or is at work, in view.
  useLayoutEffect(() => {
    const { current: view } = frame;
    if (!watched || !found && view!.matches(":hover")) return;
    const [picture, outer] = [
      view!.firstElementChild!.getBoundingClientRect(),
      view!.getBoundingClientRect(),
    ];
    const scale = picture.width / width;
    const offset = (start: number, size: number, room: number): number =>
      start < 0 || start + size > room ? start - Math.max(0, room - size) / 2 : 0;
    view!.scrollBy(
      offset(picture.left - outer.left + (watched.x + MARGIN) * scale, watched.width * scale, outer.width),
      offset(picture.top - outer.top + (watched.y + MARGIN) * scale, watched.height * scale, outer.height),
    );
  }, [watched, zoom]);

  function zoomBy(factor: number): void {
    const scale = frame.current!.firstElementChild!.getBoundingClientRect().width / width;
    setZoom(Math.min(3, Math.max(0.02, scale * factor)));
  }
  const draw = (box: Box): VNode => (
    <ChartBox
      key={box.node.id}
      box={box}
      visits={visits.get(box.node.id) ?? []}
      isFound={box === found}
      {...{ selected, onSelect }}
    />
  );
  const tool = (icon: string, label: string, onClick: () => void): VNode => (
    <button type="button" class="plain" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );

  return (
    <div class="canvas">
      <div class="tools">
        <span class="quiet" aria-live="polite">
          {words && (found ? `${matches.indexOf(found) + 1} of ${matches.length}` : "No such step")}
        </span>
        <TextField
          label="Find a step"
          placeholder="Find a step"
          value={search.words}
          onChange={(words) => setSearch({ words, turn: 0 })}
          onEnter={() => setSearch({ ...search, turn: search.turn + 1 })}
        />
        {tool("minus", "Zoom out", () => zoomBy(1 / ZOOM_STEP))}
        {tool("plus", "Zoom in", () => zoomBy(ZOOM_STEP))}
        {tool("fit", "Fit the chart", () => setZoom("fit"))}
      </div>
      <div class="chart" ref={frame} role="group" aria-label="Statechart" tabIndex={0}>
        <svg
          viewBox={`${-MARGIN} ${-MARGIN} ${width} ${height}`}
          data-fit={zoom === "fit"}
          style={{
            "--width": `${width}px`,
            "--ratio": width / height,
            "width": typeof zoom === "number" ? `${width * zoom}px` : "",
          }}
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
          {arrows.map((arrow, index) => (
            <ChartArrow
              key={index}
              arrow={arrow}
              ledTo={taken.get(arrow.edge)}
              isFaint={crowded.has(arrow.edge) && !taken.has(arrow.edge)}
            />
          ))}
          {boxes.filter(({ isGroup }) => !isGroup).map(draw)}
        </svg>
      </div>
    </div>
  );
}

function ChartArrow(props: { arrow: Arrow; ledTo?: Span; isFaint: boolean }): VNode {
  const { arrow: { edge, points, label }, ledTo, isFaint } = props;
  const { lines, width, height } = measureLabel(edge.label ?? "");
  return (
    <g
      class={`arrow ${edge.type}`}
      data-taken={Boolean(ledTo)}
      data-faint={isFaint}
      data-live={ledTo && statusOf(ledTo) === "running"}
    >
      <title>{edge.label ?? edge.type}</title>
      <path d={curveThrough(points)} marker-end="url(#tip)" />
      {label && (
        <rect x={label.x - width / 2 - 3} y={label.y - height / 2} width={width + 6} height={height} rx={5} />
      )}
      {label &&
        lines.map((line, index) => (
          <text key={index} x={label.x} y={label.y - height / 2 + (index + 1) * SIZES.line}>{line}</text>
        ))}
    </g>
  );
}
