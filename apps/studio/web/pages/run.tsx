import type { VNode } from "preact";
import { route } from "../api.ts";
import { Composer } from "../chat/composer.tsx";
import { steeringOf } from "../chat/steering.ts";
import { formatTime } from "../format.ts";
import { Empty } from "../parts/notices.tsx";
import { Owner } from "../parts/owner.tsx";
import { useFeed } from "../run/feed.ts";
import { Turn } from "../run/replies.tsx";
import { Stage } from "../run/stage.tsx";
import { Transcript } from "../run/transcript.tsx";
import { chatAddress } from "../session.ts";
import { memberOf } from "../team.ts";
import type { Team } from "../wire.ts";

export function RunView({ runId, team }: { runId: string; team?: Team }): VNode | null {
  const feed = useFeed(runId)!;
  const { info, error } = feed;
  if (!info) {
    return error ? <Empty icon="failed" title="This run cannot be shown">{error.message}</Empty> : null;
  }
  const { name, session_id: id, user_id: user } = info;

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1 title={name}>
            <a href={route`#/chat/${name}`}>{name}</a>
          </h1>
          <span class="quiet grow">{formatTime(info.created_at)}</span>
        </header>
        <Transcript>
          <p class="tags aside">
            Run <code>{runId}</code>
            <Owner run={info} />
            {id !== null && (
              <a href={chatAddress(name, { id, user, tenant: info.labels?.tenant })}>Open its conversation</a>
            )}
          </p>
          <Turn feed={feed} />
        </Transcript>
        {!feed.isOver && <Composer draftName={`run ${runId}`} {...steeringOf(feed)} />}
      </section>
      <Stage member={team && memberOf(team, name)} feed={feed} />
    </div>
  );
}
