import { Fragment, type VNode } from "preact";
import { post, route, send } from "../api.ts";
import { formatCost, plural } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Problem, Status } from "../parts/notices.tsx";
import type { Followed } from "./follow.ts";
import { spendOf } from "./span.ts";

/** `mayBeOrphan` is for a run that no worker would take over if its process died. */
export function Toolbar({ run, mayBeOrphan }: { run: Followed; mayBeOrphan?: boolean }): VNode {
  const { runId = "", trace } = run;
  const { attempt, busy, error } = useAction();
  const { calls, tokens, cost } = spendOf([...trace.spans.values()]);
  const canResume = trace.status === "running" ? mayBeOrphan : ["failed", "cancelled"].includes(trace.status);

  const button = (icon: string, label: string, work: () => Promise<unknown>): VNode => (
    <button
      type="button"
      aria-disabled={busy}
      onClick={() => attempt(work)}
    >
      <Icon name={icon} />
      {label}
    </button>
  );
  return (
    <Fragment>
      <header class="toolbar">
        <span role="status">
          <Status status={trace.status} />
        </span>
        <span class="quiet grow">
          {calls > 0 && `${plural(calls, "model call")} · ${plural(tokens, "token")} · ${formatCost(cost)}`}
        </span>
        {!trace.isOver && button("stop", "Cancel", () => post(route`runs/${runId}/cancel`))}
        {canResume && button("play", "Resume", () => post(route`runs/${runId}/resume`).then(run.followAgain))}
        {button("export", "Export", () => download(runId))}
      </header>
      <Problem error={error ?? run.error} />
    </Fragment>
  );
}

/** A plain link could not send the key. */
export async function download(runId: string): Promise<void> {
  const href = URL.createObjectURL(await (await send(route`runs/${runId}/export`)).blob());
  Object.assign(document.createElement("a"), { href, download: `${runId}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
