import type { VNode } from "preact";
import type { UsageTotal } from "../../../../mod.ts";
import { withQuery } from "../address.ts";
import { client, get } from "../api.ts";
import { dayOf } from "../format.ts";
import { type Loaded, useLoaded } from "../hooks.ts";
import { DayFilters, LabelFilter, SelectFilter, TextFilter } from "../parts/filter.tsx";
import { Refusal } from "../parts/notices.tsx";
import { Totals } from "../parts/table.tsx";
import { Budgets } from "../usage/budgets.tsx";
import { Breakdown, DayChart } from "../usage/charts.tsx";
import { MEASURES } from "../usage/measures.ts";
import { daysIn, periodIn, PERIODS } from "../usage/period.ts";
import { visitor } from "../visitor.ts";

function useUsage(query: object): Loaded<UsageTotal[]> {
  return useLoaded(
    JSON.stringify(query),
    async () => (await get<{ rows: UsageTotal[] }>("usage", query)).rows,
    true,
  );
}

/** The keys of the labels that the newest runs have, and the one that Troupe itself knows. */
async function loadLabelKeys(): Promise<string[]> {
  const runs = await client.runs.list({ limit: 100 });
  return [...new Set(["tenant", ...runs.flatMap(({ labels = {} }) => Object.keys(labels))])];
}

export function UsagePage({ query }: { query: URLSearchParams }): VNode {
  const { value: labelKeys = ["tenant"] } = useLoaded("labels", loadLabelKeys);
  const { since, until } = periodIn(query);
  const label = query.get("label");
  const chosen = query.get("by") || "name";
  const by = chosen === "label" ? `labels.${query.get("key") || "tenant"}` : chosen;
  const title = by.replace(/^labels\./, "");
  const daily = useUsage({ by: "day", since, until, label });
  const grouped = useUsage({ by, since, until, label });
  const rows = daily.value ?? [];
  // Where nothing has a price, a chart of costs would be empty.
  const usual = rows.some(MEASURES.cost.of) ? MEASURES.cost : MEASURES.input;
  const measure = Object.entries(MEASURES).find(([name]) => name === query.get("show"))?.[1] ?? usual;
  const groupings = ["user", "model", ...labelKeys.map((key) => `labels.${key}`)]
    .map((each): [string, string] => [each, `By ${each.replace(/^labels\./, "")}`]);
  const flags = Object.entries({ by, since, until, label: label?.replace(":", "=") })
    .flatMap(([name, value]) => value ? `--${name} ${quoted(value)}` : []);

  function linkOf({ key, tenant }: UsageTotal): string | undefined {
    if (by === "model" || by === "day") return undefined;
    const own = by === "name"
      ? { name: key }
      : by === "user"
      ? { user_id: key, ...tenant && { label: `tenant:${tenant}` } }
      : { label: `${title}:${key}` };
    return withQuery("#/runs", { label, from: since, to: until && dayOf(until, -1), ...own });
  }

  return (
    <section class="page">
      <header class="toolbar">
        <h1>Usage</h1>
      </header>
      <div class="filters" role="search">
        <SelectFilter query={query} name="period" label="Period" options={PERIODS} />
        {query.get("period") === "custom" && <DayFilters query={query} />}
        <SelectFilter
          query={query}
          name="by"
          label="Grouping"
          options={[["", "By name"], ...groupings, ["label", "By another label"]]}
        />
        {chosen === "label" && <TextFilter query={query} name="key" label="The label's key" hint="tenant" />}
        <LabelFilter query={query} />
        <SelectFilter
          query={query}
          name="show"
          label="Chart"
          options={[
            ["", "Automatic"],
            ...Object.entries(MEASURES).map(([name, { title }]): [string, string] => [name, title]),
          ]}
        />
      </div>
      <Refusal error={daily.error ?? grouped.error} />
      <div class="report">
        <Totals
          figures={Object.fromEntries(
            Object.values(MEASURES).map(({ title, describe }) => [title, daily.value ? describe(rows) : "…"]),
          )}
        />
        {daily.value && (
          <DayChart days={daysIn(since ?? rows[0]?.key ?? "", until)} rows={rows} measure={measure} />
        )}
        <h2>Where it went</h2>
        {grouped.value?.length === 0
          ? <p class="quiet">There are no model calls to count.</p>
          : grouped.value && (
            <Breakdown title={title} rows={grouped.value} measure={measure} linkOf={linkOf} />
          )}
        {visitor().operator && (
          <>
            <p class="quiet">
              The same in a terminal: <code>troupe usage {flags.join(" ")}</code>
            </p>
            <h2>Budgets</h2>
            <Budgets />
          </>
        )}
      </div>
    </section>
  );
}

/** A word of a command stays one word, whatever a link has put in the address. */
function quoted(word: string): string {
  return /^[\w.=-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
