import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Chart } from "../../../../mod.ts";
import { get } from "../api.ts";
import { ChartView } from "../chart/chart.tsx";
import { joinTwinEdges, lightsOf } from "../chart/lights.ts";
import { useLoaded } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Empty, Refusal } from "../parts/notices.tsx";
import type { Member } from "../team.ts";
import { visitor } from "../visitor.ts";
import { Children } from "./children.tsx";
import type { Feed } from "./feed.ts";
import { ForkDialog } from "./fork.tsx";
import { Scrubber } from "./scrubber.tsx";
import { type Span, usageOf } from "./span.ts";
import { Timeline } from "./timeline.tsx";
import { Toolbar } from "./toolbar.tsx";
import { Trace } from "./trace.ts";

const NO_RUN: Trace = new Trace();

/** A run on its chart and its timeline. Give it the run's id as its key. One that has left the team has no chart. */
export function Stage({ member, feed }: { member?: Member; feed?: Feed }): VNode {
  const live = feed?.trace ?? NO_RUN;
  const { events, forkedAt } = live;
  // It is kept as text, so that it is laid out again only where a reload has changed it.
  const { value: drawn, error } = useLoaded(
    member?.path ?? "",
    async () => member && visitor().operator ? JSON.stringify(await get<Chart>(`${member.path}/chart`)) : "",
    true,
  );
  const chart = useMemo(() => drawn ? joinTwinEdges(JSON.parse(drawn)) : undefined, [drawn]);
  const [selected, setSelected] = useState<string | undefined>(undefined);
  const [moment, setMoment] = useState<number | undefined>(undefined);
  const [forking, setForking] = useState<Span | undefined>(undefined);
  const [showsChart, setShowsChart] = useState(true);
  const trace = useMemo(() => moment ? new Trace(events.slice(0, moment), forkedAt) : live, [moment, live]);
  const lights = chart && lightsOf(chart, trace);
  const { charges = [], children = [] } = feed?.detail ?? {};
  const past = moment
    ? { status: trace.status, usage: usageOf(charges.filter(({ seq }) => seq <= events[moment - 1].seq!)) }
    : undefined;

  return (
    <section class="stage" aria-label="Run" data-chart={showsChart}>
      {feed ? <Toolbar feed={feed} past={past} /> : <header class="toolbar quiet">No run yet</header>}
      {lights
        ? (
          <ChartView
            chart={chart}
            lights={lights}
            selected={selected}
            onSelect={({ key }) => setSelected(key)}
          />
        )
        : member && visitor().operator && (
          <div class="chart">
            <Refusal error={error} />
          </div>
        )}
      {feed && (
        <Scrubber events={events} moment={moment} onMove={setMoment}>
          <button
            type="button"
            class="plain"
            aria-label="Chart"
            title="Show or hide the chart"
            aria-pressed={showsChart}
            onClick={() => setShowsChart(!showsChart)}
          >
            <Icon name="workflow" />
          </button>
        </Scrubber>
      )}
      {!past && children.length > 0 && <Children runs={children} />}
      {feed
        ? (
          <Timeline
            feed={feed}
            trace={trace}
            ordinals={lights?.ordinals}
            selected={selected}
            played={moment ? events[moment - 1].key : undefined}
            onSelect={setSelected}
            onFork={setForking}
          />
        )
        : (
          <Empty icon="runs" title="Nothing has run yet">
            The chart lights up as the run goes, and each model and tool call appears here.
          </Empty>
        )}
      {forking && <ForkDialog feed={feed!} span={forking} onClose={() => setForking(undefined)} />}
    </section>
  );
}
