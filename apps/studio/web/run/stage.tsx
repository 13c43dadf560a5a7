import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Chart } from "../../../../mod.ts";
import { get } from "../api.ts";
import { ChartView } from "../chart/chart.tsx";
import { useLoaded } from "../hooks.ts";
import { Empty, Problem } from "../parts/notices.tsx";
import type { Member } from "../wire.ts";
import type { Followed } from "./follow.ts";
import { ForkDialog } from "./fork.tsx";
import { Scrubber } from "./scrubber.tsx";
import type { Span } from "./span.ts";
import { Timeline } from "./timeline.tsx";
import { Toolbar } from "./toolbar.tsx";
import { Trace } from "./trace.ts";

export interface StageProps {
  /** What it is a run of. A run of something that has left the team has no chart. */
  member?: Member;
  run: Followed;
  mayBeOrphan?: boolean;
}

/** A run on its chart and its timeline. Give it the run's id as its key. */
export function Stage(
  { member, run, mayBeOrphan }: StageProps,
): VNode {
  const { runId } = run;
  const { events } = run.trace;
  const chart = useLoaded(member?.path ?? "", async () => member && await get<Chart>(`${member.path}/chart`));
  const [selected, setSelected] = useState<string | undefined>(undefined);
  const [moment, setMoment] = useState<number | undefined>(undefined);
  const [forking, setForking] = useState<Span | undefined>(undefined);
  const trace = useMemo(() => moment ? new Trace(events.slice(0, moment)) : run.trace, [moment, run.trace]);

  return (
    <section class="stage" aria-label="Run">
      {runId
        ? <Toolbar run={run} mayBeOrphan={mayBeOrphan} />
        : <header class="toolbar quiet">No run yet</header>}
      {chart.value
        ? (
          <ChartView
            chart={chart.value}
            trace={trace}
            selected={selected}
            onSelect={({ key }) => setSelected(key)}
          />
        )
        : member && (
          <div class="chart">
            <Problem error={chart.error} />
          </div>
        )}
      {runId && <Scrubber events={events} moment={moment} onMove={setMoment} />}
      {runId
        ? <Timeline trace={trace} selected={selected} onSelect={setSelected} onFork={setForking} />
        : (
          <Empty icon="runs" title="Nothing has run yet">
            The chart lights up as the run goes, and each model and tool call appears here.
          </Empty>
        )}
      {forking && (
        <ForkDialog
          runId={runId!}
          span={forking}
          onClose={() => setForking(undefined)}
        />
      )}
    </section>
  );
}
