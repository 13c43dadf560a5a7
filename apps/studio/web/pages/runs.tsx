import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunInfo } from "../../../../mod.ts";
import { STATUSES } from "../../../statuses.ts";
import { get, route, type RunPage } from "../api.ts";
import { clip, describeCost, formatShortTime, formatTime, grouped, shortId } from "../format.ts";
import { useHeld, useLoaded } from "../hooks.ts";
import {
  anyOf,
  DayFilters,
  filtersIn,
  LabelFilter,
  SelectFilter,
  TextFilter,
  UserFilter,
} from "../parts/filter.tsx";
import { Icon } from "../parts/icon.tsx";
import { TextField } from "../parts/inputs.tsx";
import { Empty, Refusal, RunStatusView } from "../parts/notices.tsx";
import { Pager } from "../parts/pager.tsx";
import { membersOf, type Team } from "../team.ts";

export function RunsPage({ query, team }: { query: URLSearchParams; team?: Team }): VNode {
  const filters = {
    ...filtersIn(query),
    status: query.get("status"),
    name: query.get("name"),
    idPrefix: query.get("id"),
    after: query.getAll("after").at(-1),
  };
  const loaded = useLoaded(`${query}`, () => get<RunPage>("runs", filters), true);
  const [page, holding] = useHeld(loaded.value, `${query}`);
  const [id, setId] = useState("");
  const names = membersOf(team).map(({ name }) => name);

  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Runs</h1>
        <TextField
          label="Open a run by its id"
          placeholder="A run's id, or its start"
          value={id}
          onChange={setId}
          onEnter={() => location.hash = route`#/runs/${id.trim()}`}
        />
        <Pager query={query} next={page?.next} />
      </header>
      <div class="filters" role="search">
        <SelectFilter query={query} name="status" label="Status" options={anyOf("Any status", STATUSES)} />
        <SelectFilter query={query} name="name" label="Name" options={anyOf("Any name", names)} />
        <UserFilter query={query} />
        <LabelFilter query={query} />
        <DayFilters query={query} />
        {filters.idPrefix && <TextFilter query={query} name="id" label="Start of the id" hint="3f9a" />}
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
          <tbody>{page.runs.map((run) => <RunRow key={run.runId} run={run} />)}</tbody>
        </table>
      )}
    </section>
  );
}

function RunRow({ run }: { run: RunInfo }): VNode {
  const { usage, ownUsage } = run;
  const labels = Object.entries(run.labels ?? {}).map((pair) => pair.join(":")).join(" ");
  return (
    <tr>
      <td class="named">
        <a href={route`#/runs/${run.runId}`}>{run.name}</a>
        <small title={run.runId}>
          {run.parent && (
            <>
              <Icon name={run.parent.started ? "child" : "fork"} />
              {run.parent.started ? "child" : "fork"} ·{" "}
            </>
          )}
          <code>{shortId(run.runId)}</code>
        </small>
      </td>
      <td class="state">
        <RunStatusView run={run} />
      </td>
      <td class="user">
        {run.userId}
        <small>{labels}</small>
      </td>
      <td class="said">
        {run.message}
        <small>{clip(run.error?.message ?? run.content, 200)}</small>
      </td>
      <td class="cost figure">
        {describeCost(usage)}
        <small>{grouped(usage.inputTokens + usage.outputTokens)} tokens</small>
        {ownUsage && <small>{describeCost(ownUsage)} its own</small>}
      </td>
      <td class="time figure" title={formatTime(run.createdAt)}>{formatShortTime(run.createdAt)}</td>
    </tr>
  );
}
