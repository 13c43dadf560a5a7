import type { VNode } from "preact";
import { addressWith } from "../address.ts";
import { get, withQuery } from "../api.ts";
import { type Loaded, useLoaded } from "../hooks.ts";
import { SelectFilter, TextFilter } from "../parts/filter.tsx";
import { Select } from "../parts/inputs.tsx";
import { Refusal } from "../parts/notices.tsx";
import { Budgets } from "../usage/budgets.tsx";
import { Breakdown, DayChart } from "../usage/charts.tsx";
import { lastDays, MEASURES, totalOf, type UsageRow } from "../usage/measures.ts";

const PERIODS: [string, string][] = [["7", "Last 7 days"], ["", "Last 30 days"], ["90", "Last 90 days"], [
  "365",
  "Last 365 days",
]];
const GROUPINGS: [string, string][] = [["", "By name"], ["user", "By user"], ["model", "By model"], [
  "label",
  "By label",
]];

function useUsage(by: string, since: string): Loaded<UsageRow[]> {
  const path = withQuery("usage", { by, since });
  return useLoaded(path, async () => by ? (await get<{ rows: UsageRow[] }>(path)).rows : [], true);
}

export function UsagePage({ query }: { query: URLSearchParams }): VNode {
  const days = lastDays(Number(PERIODS.find(([value]) => value === query.get("days"))?.[0] || 30));
  const grouping = query.get("by") || "name";
  const labelKey = query.get("key");
  const daily = useUsage("day", days[0]);
  const grouped = useUsage(grouping !== "label" ? grouping : labelKey ? `labels.${labelKey}` : "", days[0]);
  const rows = daily.value ?? [];
  // Where nothing has a price, a chart of costs would be empty.
  const usual = rows.some((row) => row.cost_usd) ? "cost" : "tokens";
  const shown = Object.keys(MEASURES).find((name) => name === query.get("show")) ?? usual;
  const measure = MEASURES[shown];

  function linkOf(key: string): string | undefined {
    const filter =
      { name: { name: key }, user: { user_id: key }, label: { label: `${labelKey}:${key}` } }[grouping];
    return filter && withQuery("#/runs", filter);
  }

  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Usage</h1>
        <Select
          label="Measure"
          value={shown}
          options={Object.entries(MEASURES).map(([name, { title }]) => [name, title])}
          onChange={(show) => location.hash = addressWith(query, { show })}
        />
        <SelectFilter query={query} name="days" label="Period" options={PERIODS} />
      </header>
      <Refusal error={daily.error ?? grouped.error} />
      <div class="report">
        <dl class="totals">
          {Object.values(MEASURES).map((each) => (
            <div key={each.title}>
              <dt class="quiet">{each.title}</dt>
              <dd>{daily.value ? each.format(totalOf(rows, each)) : "…"}</dd>
            </div>
          ))}
        </dl>
        <DayChart days={days} rows={rows} measure={measure} />
        <header>
          <h2 class="grow">Where it went</h2>
          {grouping === "label" && <TextFilter query={query} name="key" label="The label's key" />}
          <SelectFilter query={query} name="by" label="Grouping" options={GROUPINGS} />
        </header>
        <Breakdown rows={grouped.value ?? []} measure={measure} linkOf={linkOf} />
        <h2>Budgets</h2>
        <Budgets />
      </div>
    </section>
  );
}
