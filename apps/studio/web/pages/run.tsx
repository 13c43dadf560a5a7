import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { withQuery } from "../address.ts";
import { get, route, type RunPage } from "../api.ts";
import { Composer } from "../chat/composer.tsx";
import { steeringOf } from "../chat/steering.ts";
import { formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Empty } from "../parts/notices.tsx";
import { Owner } from "../parts/owner.tsx";
import { useFeed } from "../run/feed.ts";
import { Turn } from "../run/replies.tsx";
import { Stage } from "../run/stage.tsx";
import { Transcript } from "../run/transcript.tsx";
import { chatAddress } from "../session.ts";
import { memberOf, type Team } from "../team.ts";

export function RunView({ runId, team }: { runId: string; team?: Team }): VNode | null {
  const feed = useFeed(runId)!;
  const { info, error } = feed;
  if (!info) return error ? <Missing runId={runId} error={error} /> : null;
  const { name, sessionId: id, userId: user } = info;

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1>
            <a href={route`#/chat/${name}`}>{name}</a>
          </h1>
          <span class="quiet grow">{formatTime(info.createdAt)}</span>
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
      <Stage member={memberOf(team, name)} feed={feed} />
    </div>
  );
}

/** The start of an id leads to its run, or to the list of those that it fits. */
function Missing({ runId, error }: { runId: string; error: Error }): VNode | null {
  const found = useLoaded(runId, () => get<RunPage>("runs", { idPrefix: runId, limit: 2 }));
  const others = found.value?.runs.filter((run) => run.runId !== runId) ?? [];
  useLayoutEffect(() => {
    if (others.length === 1) location.replace(route`#/runs/${others[0].runId}`);
    else if (others.length) location.replace(withQuery("#/runs", { id: runId }));
  }, [others.length]);
  const isLooking = !found.value && !found.error || others.length > 0;
  return isLooking ? null : <Empty icon="failed" title="This run cannot be shown">{error.message}</Empty>;
}
