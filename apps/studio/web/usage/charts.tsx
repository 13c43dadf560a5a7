import type { VNode } from "preact";
import type { UsageTotal } from "../../../../mod.ts";
import { type Column, Table, useFirst } from "../parts/table.tsx";
import { type Measure, MEASURES } from "./measures.ts";

const FIRST_ROWS = 25;

interface ChartProps {
  rows: readonly UsageTotal[];
  measure: Measure;
}

function largestFirst({ rows, measure }: ChartProps): UsageTotal[] {
  return rows.toSorted((a, b) => measure.of(b) - measure.of(a));
}

function percent(part: number, whole: number): string {
  return `${whole ? Math.min(100, 100 * part / whole) : 0}%`;
}

export function Meter({ part, whole }: { part: number; whole: number }): VNode {
  return (
    <div class="meter">
      <span style={{ width: percent(part, whole) }} />
    </div>
  );
}

/** A column for each day. One whose cost is not wholly known is hatched. */
export function DayChart({ days, ...props }: ChartProps & { days: readonly string[] }): VNode {
  const { rows, measure } = props;
  const largest = largestFirst(props).slice(0, 1);
  const columns = days.map((day) => {
    const row = rows.find(({ key }) => key === day);
    const words = `${day}: ${measure.describe(row ? [row] : [])}`;
    return (
      <li
        key={day}
        title={words}
        aria-label={words}
        data-unknown={measure === MEASURES.cost && row?.costUsd === null}
      >
        {row && <span style={{ height: percent(measure.of(row), measure.of(largest[0])) }} />}
      </li>
    );
  });
  return (
    <figure class="days">
      <span class="quiet">{measure.describe(largest)}</span>
      <ol aria-label={`${measure.title} by day`}>{columns}</ol>
      <figcaption class="quiet">
        <span>{days[0]}</span>
        <span>{days.at(-1)} (UTC)</span>
      </figcaption>
    </figure>
  );
}

/** The rows, largest first, each with its bar. `linkOf` leads to its runs. */
export function Breakdown(
  { title, linkOf, ...props }: ChartProps & { title: string; linkOf(row: UsageTotal): string | undefined },
): VNode {
  const { measure } = props;
  const sorted = largestFirst(props);
  const [rows, more] = useFirst(sorted, FIRST_ROWS, "row");
  const named: Column<UsageTotal> = {
    title,
    cell: (row) => (
      <>
        {row.key === null ? <span class="quiet">None</span> : <a href={linkOf(row)}>{row.key}</a>}
        {row.tenant && <span class="quiet">{` of ${row.tenant}`}</span>}
        <Meter part={measure.of(row)} whole={measure.of(sorted[0])} />
      </>
    ),
  };
  const figures = Object.values(MEASURES).map(({ title, describe }): Column<UsageTotal> => ({
    title,
    isFigure: true,
    cell: (row) => describe([row]),
  }));
  return (
    <>
      <Table label="Where it went" columns={[named, ...figures]} rows={rows} />
      {more}
    </>
  );
}
