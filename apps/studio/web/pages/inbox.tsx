import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { WaitContext } from "../../../../mod.ts";
import type { InboxItem } from "../../../inbox.ts";
import { isForAPerson } from "../../../waits.ts";
import { get, route, type RunPage } from "../api.ts";
import { reveal, shortId } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Empty } from "../parts/notices.tsx";
import { Owner } from "../parts/owner.tsx";
import { Pager } from "../parts/pager.tsx";
import { useFeed } from "../run/feed.ts";
import { visitor } from "../visitor.ts";
import { WaitCard } from "../waits/card.tsx";
import { describeState, outcomeOf } from "../waits/outcome.ts";
import { StrandedCard } from "../waits/stranded.tsx";
import { loadContext, NO_CONTEXT } from "../waits/subject.tsx";

const CARDS_AT_A_TIME = 50;
const TABS = { "#/inbox": "For a person", "#/inbox/other": "Signals and timers" };

interface Entry {
  readonly item: InboxItem;
  readonly context: WaitContext;
}

function isStranded({ run, wait }: InboxItem): boolean {
  return !wait || run.status === "cancelled";
}

/** The many waits of one outage share a card. */
function keyOf(item: InboxItem): string {
  return `${item.run.runId} ${item.wait?.provider ?? item.wait?.id} ${isStranded(item)}`;
}

async function entryOf(item: InboxItem): Promise<Entry> {
  return { item, context: item.wait ? await loadContext(item.run.runId, item.wait) : NO_CONTEXT };
}

/** The inbox has the waits for a person. Only operators see the others, which may be very many. */
export function InboxPage({ items }: { items?: readonly InboxItem[] }): VNode {
  return (
    <Cards items={items} here="#/inbox">
      <Empty icon="inbox" title="Nothing waits for you">
        Approvals, questions and calls in doubt appear here, and their runs wait until you answer.
      </Empty>
    </Cards>
  );
}

/** The waits that no person ends, of one page of the waiting runs. */
export function OtherWaitsPage({ query }: { query: URLSearchParams }): VNode {
  const after = query.getAll("after").at(-1);
  const { value: page } = useLoaded(
    `${after}`,
    () => get<RunPage>("runs", { status: "waiting", after }),
    true,
  );
  const items = page?.runs.flatMap((run) =>
    run.waiting.filter((wait) => !isForAPerson(wait)).map((wait) => ({ run, wait }))
  );
  const isPaged = Boolean(after || page?.next);
  return (
    <Cards
      key={after}
      items={items}
      here="#/inbox/other"
      pager={isPaged && <Pager query={query} next={page?.next} />}
    >
      <Empty
        icon="timer"
        title={`No run ${isPaged ? "of this page " : ""}waits for a signal, a time or a child run`}
      >
        Steps of the type wait appear here, the newest runs first.
      </Empty>
    </Cards>
  );
}

interface CardsProps {
  items?: readonly InboxItem[];
  /** The address of the tab to mark. */
  here: string;
  pager?: ComponentChildren;
  /** What to say where there is no card. */
  children: ComponentChildren;
}

/** Cards are added whole and at the end, and stay until they are cleared, so none moves under the pointer. */
function Cards({ items, here, pager, children }: CardsProps): VNode {
  const cards = useRef(new Map<string, Entry>()).current;
  const [limit, setLimit] = useState(CARDS_AT_A_TIME);
  const [, setClearings] = useState(0);
  // The doubts of cancelled runs hold nobody up, so they come last.
  const isLast = ({ run }: InboxItem): number => Number(run.status === "cancelled");
  const open = (items ?? []).toSorted((a, b) => isLast(a) - isLast(b));
  const openKeys = new Set(open.map(keyOf));
  const fresh = open.filter((item) => !cards.has(keyOf(item)));
  const due = fresh.slice(0, limit - cards.size);
  const { value: loaded = [] } = useLoaded(due.map(keyOf).join(), () => Promise.all(due.map(entryOf)));
  for (const entry of loaded) cards.set(keyOf(entry.item), entry);
  const settled = [...cards.keys()].filter((key) => !openKeys.has(key));
  const unseen = fresh.length - due.length;

  function clear(): void {
    for (const key of settled) cards.delete(key);
    setClearings((count) => count + 1);
  }

  return (
    <section class="page">
      <header class="toolbar">
        <h1>Inbox</h1>
        <nav class="tabs">
          {visitor().operator &&
            Object.entries(TABS).map(([href, title]) => (
              <a key={href} href={href} aria-current={href === here && "page"}>{title}</a>
            ))}
        </nav>
        <Action isOff={!settled.length} onPress={clear}>Clear answered</Action>
        {pager}
      </header>
      {items && !cards.size && !open.length && children}
      <div class="inbox">
        {Array.from(cards, ([key, entry]) => <Card key={key} {...entry} isListed={openKeys.has(key)} />)}
        {unseen > 0 && (
          <button
            type="button"
            onClick={() => setLimit(limit + CARDS_AT_A_TIME)}
          >
            Show {unseen} more
          </button>
        )}
      </div>
    </section>
  );
}

/** Once a card has been answered, here or elsewhere, it follows its run to tell what came of that. */
function Card({ item, context, isListed }: Entry & { isListed: boolean }): VNode {
  const { run, wait } = item;
  const [isAnswered, setAnswered] = useState(false);
  const feed = useFeed(isAnswered || !isListed ? run.runId : undefined, { isBrief: true });
  const news = feed?.state && describeState(feed.state);
  const origin = (
    <div class="origin">
      <p class="tags">
        <Owner run={run} />
        <a class="aside" href={route`#/runs/${run.runId}`}>
          {wait?.path.join(" › ") || run.name} · {shortId(run.runId)}
        </a>
      </p>
      {run.message && <blockquote>{reveal(run.message)}</blockquote>}
    </div>
  );
  if (isStranded(item)) {
    return <StrandedCard item={item} context={context} news={news}>{origin}</StrandedCard>;
  }
  const outcome = feed?.state && outcomeOf(feed, wait!.id);
  return (
    <WaitCard
      runId={run.runId}
      wait={wait!}
      context={context}
      outcome={outcome && { ...outcome, words: `${outcome.words} ${news}` }}
      onAnswer={() => setAnswered(true)}
    >
      {origin}
    </WaitCard>
  );
}
