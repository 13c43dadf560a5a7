import type { VNode } from "preact";
import type { ScheduleInfo } from "../../../../mod.ts";
import { get, withQuery } from "../api.ts";
import { formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Empty, Refusal } from "../parts/notices.tsx";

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
      {value?.schedules.length === 0 && (
        <Empty icon="schedule" title="No schedules">
          Add one under schedules in the config to start runs by the clock.
        </Empty>
      )}
      {value && value.schedules.length > 0 && (
        <table class="list runs">
          <thead>
            <tr>
              <th class="named">Schedule</th>
              <th class="user">When</th>
              <th class="said">Starts</th>
              <th class="next figure">Next</th>
            </tr>
          </thead>
          <tbody>
            {value.schedules.map(({ name, cron, timezone, run, message, next }) => (
              <tr key={name}>
                <td class="named">
                  <a href={withQuery("#/runs", { name: run })} title={`The runs of ${run}`}>{name}</a>
                </td>
                <td class="user">
                  <code>{cron}</code>
                  <small>{timezone}</small>
                </td>
                <td class="said">
                  {run}
                  <small>{message}</small>
                </td>
                <td class="next figure">{next ? formatTime(next) : "Never"}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
