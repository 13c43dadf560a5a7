import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "../format.ts";

export interface Column<Row> {
  readonly title: string;
  readonly isFigure?: boolean;
  cell(row: Row): ComponentChildren;
}

/** On a phone each row is a card, so that nothing is cut off. */
export function Table<Row>(
  { label, columns, rows }: { label: string; columns: readonly Column<Row>[]; rows: readonly Row[] },
): VNode {
  const classOf = ({ isFigure }: Column<Row>): string | undefined => isFigure ? "figure" : undefined;
  return (
    <table class="list cards" aria-label={label}>
      <thead>
        <tr>{columns.map((column) => <th key={column.title} class={classOf(column)}>{column.title}</th>)}</tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {columns.map((column) => (
              <td key={column.title} class={classOf(column)} data-title={column.title}>{column.cell(row)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The first of many items, and a button that shows the rest. */
export function useFirst<Item>(
  items: readonly Item[],
  count: number,
  noun: string,
): [readonly Item[], VNode | false] {
  const [showsAll, setShowsAll] = useState(false);
  const button = items.length > count && (
    <button
      type="button"
      class="all"
      onClick={() => setShowsAll(!showsAll)}
    >
      {showsAll ? `Show the first ${count}` : `Show all ${counted(items.length, noun)}`}
    </button>
  );
  return [showsAll ? items : items.slice(0, count), button];
}

/** A few figures, in large type. */
export function Totals({ figures }: { figures: Record<string, string> }): VNode {
  return (
    <dl class="totals">
      {Object.entries(figures).map(([title, figure]) => (
        <div key={title}>
          <dt class="quiet">{title}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
