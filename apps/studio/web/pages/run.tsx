import type { VNode } from "preact";
import { get, openingOf, route } from "../api.ts";
import { formatTime, plainText } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Empty } from "../parts/notices.tsx";
import { useFollowed } from "../run/follow.ts";
import { Asked, Replies, Transcript } from "../run/replies.tsx";
import { Stage } from "../run/stage.tsx";
import { memberOf } from "../team.ts";
import type { Team, WireRun } from "../wire.ts";

export function RunView({ runId, team }: { runId: string; team?: Team }): VNode | null {
  const { value: info, error } = useLoaded(runId, () => get<WireRun>(route`runs/${runId}`));
  const opening = useLoaded(runId, () => openingOf(runId));
  const run = useFollowed(info?.run_id);
  if (!info) {
    return error ? <Empty icon="failed" title="This run cannot be shown">{error.message}</Empty> : null;
  }

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1>
            <a href={route`#/chat/${info.name}`}>{info.name}</a>
          </h1>
          <span class="quiet grow">{formatTime(info.created_at)}</span>
        </header>
        <Transcript>
          <p class="aside">
            Run <code>{runId}</code>
          </p>
          <Asked text={plainText(opening.value ?? "")} />
          <Replies run={run} />
        </Transcript>
      </section>
      <Stage member={team && memberOf(team, info.name)} run={run} mayBeOrphan={!info.background} />
    </div>
  );
}
