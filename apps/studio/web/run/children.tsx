import type { VNode } from "preact";
import type { StartedRun } from "../../../../mod.ts";
import { route } from "../api.ts";
import { counted, shortId } from "../format.ts";
import { Status } from "../parts/notices.tsx";

export function Children({ runs }: { runs: readonly StartedRun[] }): VNode {
  const counts = Array.from(
    Map.groupBy(runs, ({ status }) => status),
    ([status, all]) => `${all.length} ${status}`,
  );
  return (
    <details class="children" open>
      <summary>{counted(runs.length, "child run")}: {counts.join(", ")}</summary>
      <ul aria-label="Child runs">
        {runs.map(({ runId, name, status }) => (
          <li key={runId}>
            <a href={route`#/runs/${runId}`}>
              {name} <code>{shortId(runId)}</code>
            </a>
            <Status status={status} />
          </li>
        ))}
      </ul>
    </details>
  );
}
