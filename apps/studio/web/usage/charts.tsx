import type { VNode } from "preact";
import { plural } from "../format.ts";
import { type Measure, MEASURES, type UsageRow } from "./measures.ts";

const MOST_BARS = 25;

interface ChartProps {
  rows: readonly UsageRow[];
  measure: Measure;
}

function largestOf({ rows, measure }: ChartProps): number {
  return rows.reduce((most, row) => Math.max(most, measure.of(row) ?? 0), 0);
}

export function percent(part: number | null, whole: number): string {
  return `${whole ? Math.min(100, 100 * (part ?? 0) / whole) : 0}%`;
}

/** A column for each day. One whose price is unknown is hatched. */
export function DayChart({ days, ...props }: ChartProps & { days: readonly string[] }): VNode {
  const { rows, measure } = props;
  const largest = largestOf(props);
  const amounts = new Map(rows.map((row) => [row.key, measure.of(row)]));
  const columns = days.map((day) => {
    const amount = amounts.has(day) ? amounts.get(day)! : 0;
    const words = `${day}: ${measure.format(amount)}`;
    return (
      <li key={day} title={words} aria-label={words} data-unknown={amount === null}>
        <span style={{ height: amount === null ? "100%" : percent(amount, largest) }} />
      </li>
    );
  });
  return (
    <figure class="days">
      <span class="quiet">{measure.format(largest)}</span>
      <ol aria-label={`${measure.title} by day`}>{columns}</ol>
      <figcaption class="quiet">
        <span>{days[0]}</span>
        <span>{days.at(-1)} (UTC)</span>
      </figcaption>
    </figure>
  );
}

/** The largest rows, each with its bar. `linkOf` leads to its runs. */
export function Breakdown(
  { linkOf, ...props }: ChartProps & { linkOf(key: string): string | undefined },
): VNode {
  const { measure } = props;
  const largest = largestOf(props);
  const rows = props.rows.toSorted((a, b) => (measure.of(b) ?? 0) - (measure.of(a) ?? 0));
  return (
    <>
      <table class="list breakdown">
        <thead>
          <tr>
            <th class="key" />
            <th />
            {Object.values(MEASURES).map(({ title }) => <th key={title} class="figure">{title}</th>)}
          </tr>
        </thead>
        <tbody>
          {rows.slice(0, MOST_BARS).map((row) => (
            <tr key={row.key}>
              <td title={row.key ?? undefined}>
                {row.key === null ? <span class="quiet">None</span> : <a href={linkOf(row.key)}>{row.key}</a>}
              </td>
              <td>
                <div class="meter">
                  <span style={{ width: percent(measure.of(row), largest) }} />
                </div>
              </td>
              {Object.values(MEASURES).map(({ title, of, format }) => (
                <td key={title} class="figure">{format(of(row))}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > MOST_BARS && <p class="quiet">And {plural(rows.length - MOST_BARS, "smaller row")}.</p>}
    </>
  );
}
