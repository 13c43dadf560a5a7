import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunStatus } from "../../../../mod.ts";
import { get, route } from "../api.ts";
import { clip, formatCost, formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Empty, Problem, Status } from "../parts/notices.tsx";
import type { RunPage, WireRun } from "../wire.ts";

export const STATUSES: readonly RunStatus[] = [
  "pending",
  "running",
  "waiting",
  "completed",
  "failed",
  "cancelled",
];

export function RunsPage(): VNode {
  const [status, setStatus] = useState("");
  /** Where each page after the first starts, up to the one that is shown. */
  const [cursors, setCursors] = useState<string[]>([]);
  const query = new URLSearchParams({
    ...status && { status },
    ...cursors.length > 0 && { after: cursors.at(-1) },
  });
  const { value: page, error } = useLoaded(`${query}`, () => get<RunPage>(`runs?${query}`), true);

  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Runs</h1>
        <select
          aria-label="Status"
          value={status}
          onChange={(event) => (setStatus(event.currentTarget.value), setCursors([]))}
        >
          <option value="">Any status</option>
          {STATUSES.map((each) => <option key={each}>{each}</option>)}
        </select>
        <button type="button" disabled={!cursors.length} onClick={() => setCursors(cursors.slice(0, -1))}>
          Newer
        </button>
        <button type="button" disabled={!page?.next} onClick={() => setCursors([...cursors, page!.next!])}>
          Older
        </button>
      </header>
      <Problem error={error} />
      {page?.runs.length === 0 && (
        <Empty icon="runs" title={status ? `No ${status} runs` : "No runs yet"}>
          Every run in this store is listed here, whether it came from the studio, the API or the command
          line.
        </Empty>
      )}
      {page && page.runs.length > 0 && (
        <table class="runs">
          <thead>
            <tr>
              <th>Name</th>
              <th>Status</th>
              <th class="wide">Answer</th>
              <th class="wide figure">Tokens</th>
              <th class="wide figure">Cost</th>
              <th class="figure">Started</th>
            </tr>
          </thead>
          <tbody>{page.runs.map((run) => <RunRow key={run.run_id} run={run} />)}</tbody>
        </table>
      )}
    </section>
  );
}

export function RunRow({ run }: { run: WireRun }): VNode {
  const { usage } = run;
  return (
    <tr>
      <td>
        <a href={route`#/runs/${run.run_id}`}>{run.name}</a>
      </td>
      <td>
        <Status status={run.status} />
      </td>
      <td class="wide answer">{clip(run.error?.message ?? run.content, 200)}</td>
      <td class="wide figure">{(usage.input_tokens + usage.output_tokens).toLocaleString()}</td>
      <td class="wide figure">{formatCost(usage.cost_usd)}</td>
      <td class="figure">{formatTime(run.created_at)}</td>
    </tr>
  );
}
