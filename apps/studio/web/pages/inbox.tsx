import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { post, route } from "../api.ts";
import { formatTime, reveal } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty } from "../parts/notices.tsx";
import { Owner } from "../parts/owner.tsx";
import { useFeed } from "../run/feed.ts";
import { WaitCard } from "../waits/card.tsx";
import { type InboxItem, needsPerson } from "../waits/inbox.ts";
import { describeState, outcomeOf } from "../waits/outcome.ts";
import type { WireRun } from "../wire.ts";

const CARDS_AT_A_TIME = 50;

/** Cards are only ever added at the end, and stay until they are cleared, so none moves under the pointer. */
export function InboxPage(
  { items, showsClocks }: { items?: readonly InboxItem[]; showsClocks: boolean },
): VNode {
  const cards = useRef(new Map<string, InboxItem>()).current;
  const [limit, setLimit] = useState(CARDS_AT_A_TIME);
  const [, setClearings] = useState(0);
  const open = items?.filter((item) => needsPerson(item) !== showsClocks) ?? [];
  const openKeys = new Set(open.map(({ key }) => key));
  for (const item of open) if (!cards.has(item.key) && cards.size < limit) cards.set(item.key, item);
  const settled = [...cards.keys()].filter((key) => !openKeys.has(key));
  const unseen = open.filter(({ key }) => !cards.has(key)).length;

  function clear(): void {
    for (const key of settled) cards.delete(key);
    setClearings((count) => count + 1);
  }

  return (
    <section class="page">
      <header class="toolbar">
        <h1>Inbox</h1>
        <nav class="tabs">
          <a href="#/inbox" aria-current={!showsClocks && "page"}>For a person</a>
          <a href="#/inbox/other" aria-current={showsClocks && "page"}>Signals and timers</a>
        </nav>
        <Action isOff={!settled.length} onPress={clear}>Clear answered</Action>
      </header>
      {items && !cards.size && (showsClocks
        ? (
          <Empty icon="timer" title="No run waits for a signal, a time or a child run">
            Steps of the type wait appear here.
          </Empty>
        )
        : (
          <Empty icon="inbox" title="Nothing waits for you">
            Approvals, questions and calls in doubt appear here, and their runs wait until you answer.
          </Empty>
        ))}
      <div class="inbox">
        {[...cards.values()].map((item) => (
          <Card key={item.key} item={item} isListed={openKeys.has(item.key)} />
        ))}
        {unseen > 0 && (
          <button
            type="button"
            onClick={() => setLimit(limit + CARDS_AT_A_TIME)}
          >
            Show newer ones ({unseen} more)
          </button>
        )}
      </div>
    </section>
  );
}

/** Once a card has been answered, here or elsewhere, it follows its run to tell what came of that. */
function Card({ item: { run, wait }, isListed }: { item: InboxItem; isListed: boolean }): VNode {
  const [isAnswered, setAnswered] = useState(false);
  const feed = useFeed(isAnswered || !isListed ? run.run_id : undefined, true);
  const news = feed?.state && describeState(feed.state);
  if (!wait) return <Orphan run={run} news={news} />;
  const outcome = feed?.state && outcomeOf(feed, wait.id);
  return (
    <WaitCard
      runId={run.run_id}
      wait={wait}
      outcome={outcome && `${outcome} ${news}`}
      onAnswer={() => setAnswered(true)}
    >
      <Origin run={run} path={wait.path} />
    </WaitCard>
  );
}

function Origin({ run, path }: { run: WireRun; path: readonly string[] }): VNode {
  return (
    <div class="origin">
      <p class="tags">
        <Owner run={run} />
        <a class="aside" href={route`#/runs/${run.run_id}`}>
          {path.join(" › ") || run.name} · {run.run_id.slice(0, 8)}
        </a>
      </p>
      {run.message && <blockquote>{reveal(run.message)}</blockquote>}
    </div>
  );
}

function Orphan({ run, news }: { run: WireRun; news?: string }): VNode {
  const { attempt, busy, error } = useAction();
  const act = (verb: string) => (): void => void attempt(() => post(route`runs/${run.run_id}/${verb}`));
  const isOff = busy || news !== undefined;
  return (
    <section class="approval" data-settled={news !== undefined} aria-label={`interrupted: ${run.name}`}>
      <h3>
        <Icon name="interrupted" />
        {run.name} lost its process
      </h3>
      <Origin run={run} path={[]} />
      <div class="controls">
        <span class="grow">No worker takes it over.</span>
        <Action isOff={isOff} onPress={act("cancel")}>Cancel</Action>
        <Action isOff={isOff} isPrimary onPress={act("resume")}>Resume</Action>
      </div>
      <div class="outcome">
        {error && <p role="alert">{error.message}</p>}
        <p aria-live="polite">{news ?? `It started ${formatTime(run.created_at)}.`}</p>
      </div>
    </section>
  );
}
