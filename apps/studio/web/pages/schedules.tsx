import type { VNode } from "preact";
import type { ScheduleInfo } from "../../../../mod.ts";
import { withQuery } from "../address.ts";
import { get, route } from "../api.ts";
import { formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Empty, Refusal, Status } from "../parts/notices.tsx";
import { type Column, Table } from "../parts/table.tsx";

const COLUMNS: readonly Column<ScheduleInfo>[] = [
  {
    title: "Schedule",
    cell: ({ name }) => <a href={withQuery("#/runs", { label: `schedule:${name}` })}>{name}</a>,
  },
  {
    title: "When",
    cell: ({ cron, timezone = "UTC" }) => (
      <>
        <code>{cron}</code>
        <small>{timezone}</small>
      </>
    ),
  },
  {
    title: "Starts",
    cell: ({ run, message }) => (
      <>
        {run}
        <small>{message}</small>
      </>
    ),
  },
  { title: "Last run", cell: (schedule) => <LastRun {...schedule} /> },
  {
    title: "Next",
    cell: ({ next, timezone = "UTC", skipping }) => (
      <>
        {next ? formatTime(next, timezone) : "Never"}
        {next && skipping && (
          <small class="warning">It is skipped, unless the last run has ended by then.</small>
        )}
      </>
    ),
  },
];

export function SchedulesPage(): VNode {
  const { value, error } = useLoaded(
    "schedules",
    () => get<{ schedules: ScheduleInfo[] }>("schedules"),
    true,
  );
  return (
    <section class="page">
      <header class="toolbar">
        <h1>Schedules</h1>
      </header>
      <Refusal error={error} />
      {value && (value.schedules.length
        ? <Table label="Schedules" columns={COLUMNS} rows={value.schedules} />
        : (
          <Empty icon="schedule" title="No schedules">
            Add one under schedules in the config to start runs by the clock.
          </Empty>
        ))}
    </section>
  );
}

function LastRun({ lastRun, timezone = "UTC" }: ScheduleInfo): VNode {
  if (!lastRun) return <span class="quiet">None in the store</span>;
  return (
    <>
      <Status status={lastRun.status} />
      <small>
        <a href={route`#/runs/${lastRun.runId}`}>{formatTime(lastRun.createdAt, timezone)}</a>
      </small>
    </>
  );
}
