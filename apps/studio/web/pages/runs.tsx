import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { get, route, withQuery } from "../api.ts";
import { clip, formatCost, formatShortTime, formatTime } from "../format.ts";
import { useHeld, useLoaded } from "../hooks.ts";
import { SelectFilter, TextFilter } from "../parts/filter.tsx";
import { Icon } from "../parts/icon.tsx";
import { TextField } from "../parts/inputs.tsx";
import { Empty, Refusal, Status } from "../parts/notices.tsx";
import { Pager } from "../parts/pager.tsx";
import { stateOf } from "../run/feed.ts";
import type { RunPage, Team, WireRun } from "../wire.ts";

const STATUSES: readonly string[] = ["pending", "running", "waiting", "completed", "failed", "cancelled"];

export function RunsPage({ query, team }: { query: URLSearchParams; team?: Team }): VNode {
  const path = withQuery("runs", {
    ...Object.fromEntries(["status", "name", "user_id", "label"].map((name) => [name, query.get(name)])),
    since: midnight(query.get("from"), 0),
    until: midnight(query.get("to"), 1),
    after: query.getAll("after").at(-1),
  });
  const loaded = useLoaded(path, () => get<RunPage>(path), true);
  const [page, holding] = useHeld(loaded.value, path);
  const [id, setId] = useState("");
  const names = [...team?.workflows ?? [], ...team?.agents ?? []].map(({ name }) => name);
  const choices = (any: string, values: readonly string[]): [string, string][] => [
    ["", any],
    ...values.map((value): [string, string] => [value, value]),
  ];

  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Runs</h1>
        <TextField
          label="Open a run by its id"
          placeholder="Run id"
          value={id}
          onChange={setId}
          onEnter={() => location.hash = route`#/runs/${id.trim()}`}
        />
        <Pager query={query} next={page?.next} />
      </header>
      <div class="filters" role="search">
        <SelectFilter query={query} name="status" label="Status" options={choices("Any status", STATUSES)} />
        <SelectFilter query={query} name="name" label="Name" options={choices("Any name", names)} />
        <TextFilter query={query} name="user_id" label="User" />
        <TextFilter query={query} name="label" label="Label" placeholder="Label, as key:value" />
        <TextFilter query={query} name="from" label="From" isDate />
        <TextFilter query={query} name="to" label="To" isDate />
      </div>
      <Refusal error={loaded.error} />
      {page?.runs.length === 0 && (
        <Empty icon="runs" title={query.size ? "No run fits these filters" : "No runs yet"}>
          Every run in this store is listed here, whether it came from the studio, the API or the command
          line.
        </Empty>
      )}
      {page && page.runs.length > 0 && (
        <table class="list runs" {...holding}>
          <thead>
            <tr>
              <th class="named">Name and id</th>
              <th class="state">Status</th>
              <th class="user">User</th>
              <th class="said">Message and answer</th>
              <th class="cost figure">Cost</th>
              <th class="time figure">Started</th>
            </tr>
          </thead>
          <tbody>{page.runs.map((run) => <RunRow key={run.run_id} run={run} />)}</tbody>
        </table>
      )}
    </section>
  );
}

/** The start of a day in the reader's time zone, or of one some days later. */
function midnight(day: string | null, later: number): string | null {
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + later);
  return Number.isNaN(date.getTime()) ? day : date.toISOString();
}

function RunRow({ run }: { run: WireRun }): VNode {
  const usage = run.own_usage ?? run.usage;
  const labels = Object.entries(run.labels ?? {}).map((pair) => pair.join(":")).join(" ");
  return (
    <tr>
      <td class="named">
        <a href={route`#/runs/${run.run_id}`} title={run.name}>{run.name}</a>
        <small title={run.run_id}>
          {run.parent && (
            <>
              <Icon name={run.parent.started ? "child" : "fork"} />
              {run.parent.started ? "child" : "fork"} ·{" "}
            </>
          )}
          <code>{clip(run.run_id, 14)}</code>
        </small>
      </td>
      <td class="state">
        <Status status={stateOf(run)} />
      </td>
      <td class="user">
        {run.user_id}
        <small>{labels}</small>
      </td>
      <td class="said">
        {run.message}
        <small>{clip(run.error?.message ?? run.content, 200)}</small>
      </td>
      <td class="cost figure">
        {formatCost(usage.cost_usd)}
        <small>{(usage.input_tokens + usage.output_tokens).toLocaleString()} tokens</small>
      </td>
      <td class="time figure" title={formatTime(run.created_at)}>{formatShortTime(run.created_at)}</td>
    </tr>
  );
}
