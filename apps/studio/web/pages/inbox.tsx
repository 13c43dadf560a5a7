import type { VNode } from "preact";
import { route } from "../api.ts";
import { formatTime } from "../format.ts";
import type { Loaded } from "../hooks.ts";
import { Approval } from "../parts/approval.tsx";
import { Empty, Problem } from "../parts/notices.tsx";
import type { RunPage } from "../wire.ts";

export function InboxPage({ waiting: { value: page, error } }: { waiting: Loaded<RunPage> }): VNode {
  // Oldest first, so that a new call does not slide under a pointer that is about to approve another.
  const runs = page?.runs.toReversed() ?? [];
  return (
    <section class="page">
      <header class="toolbar">
        <h1>Inbox</h1>
      </header>
      <Problem error={error} />
      {page?.runs.length === 0 && (
        <Empty icon="inbox" title="Nothing waits for you">
          A call that needs a person's approval appears here, and its run waits until you answer.
        </Empty>
      )}
      <div class="inbox">
        {page?.next && <p class="quiet">Older runs are waiting too. They appear as you answer these.</p>}
        {runs.flatMap((run) =>
          run.waiting.map((wait) => (
            <Approval key={`${run.run_id} ${wait.id}`} runId={run.run_id} wait={wait}>
              <a class="aside" href={route`#/runs/${run.run_id}`}>
                {wait.path.join(" › ")} · {formatTime(run.updated_at)}
              </a>
            </Approval>
          ))
        )}
      </div>
    </section>
  );
}
