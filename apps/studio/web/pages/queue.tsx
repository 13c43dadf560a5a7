import type { VNode } from "preact";
import type { QueueStats } from "../../../../mod.ts";
import { withQuery } from "../address.ts";
import { get } from "../api.ts";
import { age, counted, formatTime, grouped } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Refusal } from "../parts/notices.tsx";
import { type Column, Table, Totals, useFirst } from "../parts/table.tsx";
import { ResumeMany } from "../queue/resume_many.tsx";
import type { Team } from "../team.ts";

type Depth = Pick<QueueStats, "pending" | "running" | "waiting" | "oldestPendingMs">;

const FIRST_TENANTS = 25;

const FIGURES: Readonly<Record<string, (depth: Depth) => string>> = {
  "Pending": ({ pending }) => grouped(pending),
  "Running": ({ running }) => grouped(running),
  "Waiting": ({ waiting }) => grouped(waiting),
  "Oldest pending": ({ pending, oldestPendingMs }) => pending ? age(oldestPendingMs) : "-",
};

const TENANTS: readonly Column<QueueStats["tenants"][number]>[] = [
  {
    title: "Tenant",
    cell: ({ tenant }) =>
      tenant === null
        ? <span class="quiet">None</span>
        : <a href={withQuery("#/runs", { label: `tenant:${tenant}` })}>{tenant}</a>,
  },
  ...Object.entries(FIGURES).map(([title, cell]) => ({ title, cell, isFigure: true })),
];

const WORKERS: readonly Column<QueueStats["workers"][number]>[] = [
  { title: "Host", cell: ({ host }) => host },
  { title: "Started", cell: ({ startedAt }) => formatTime(startedAt) },
  { title: "Process", isFigure: true, cell: ({ pid }) => pid },
  { title: "Runs at once", isFigure: true, cell: ({ concurrency }) => concurrency },
];

export function QueuePage({ query, team }: { query: URLSearchParams; team?: Team }): VNode {
  const { value: stats, error } = useLoaded("queue", () => get<QueueStats>("queue"), true);
  const [tenants, more] = useFirst(stats?.tenants ?? [], FIRST_TENANTS, "tenant");
  return (
    <section class="page">
      <header class="toolbar">
        <h1>Queue</h1>
      </header>
      <Refusal error={error} />
      {stats && (
        <div class="report">
          <Totals
            figures={Object.fromEntries(Object.entries(FIGURES).map(([title, of]) => [title, of(stats)]))}
          />
          {stats.providers.map(({ provider, waiting }) => (
            <p key={provider} class="caution">
              The provider {provider} is away, and has parked{" "}
              {counted(waiting, "run")}. They go on by themselves once it is back.
            </p>
          ))}
          <h2>Tenants</h2>
          {tenants.length
            ? <Table label="Tenants" columns={TENANTS} rows={tenants} />
            : <p class="quiet">No run is unfinished.</p>}
          {more}
          <h2>Workers</h2>
          {stats.workers.length
            ? <Table label="Workers" columns={WORKERS} rows={stats.workers} />
            : <p class="caution">No worker is running. Start one with troupe worker.</p>}
          <h2>Resume failed runs</h2>
          <ResumeMany query={query} team={team} />
        </div>
      )}
    </section>
  );
}
