import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { hasEnded } from "../../../statuses.ts";
import { announceChange, get, post, route } from "../api.ts";
import { Composer, type Draft } from "../chat/composer.tsx";
import { ChatTurn, History, ReplacedTurn } from "../chat/history.tsx";
import { steeringOf } from "../chat/steering.ts";
import { useLoaded } from "../hooks.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty, Refusal } from "../parts/notices.tsx";
import { useFeed } from "../run/feed.ts";
import { Stage } from "../run/stage.tsx";
import { Transcript } from "../run/transcript.tsx";
import {
  before,
  chatAddress,
  newSession,
  replacedAmong,
  runsOf,
  type SessionKey,
  transcriptOf,
} from "../session.ts";
import { describeState } from "../waits/outcome.ts";
import type { Member } from "../team.ts";

const TURNS_AT_A_TIME = 10;
/** The most that the server lists at once. */
const MOST_TURNS = 500;

interface ChatProps {
  member: Member;
  isAgent: boolean;
}

/** The address names the session. Where it names none, the tab goes back to the one that it last had. */
export function ChatPage({ query, ...props }: ChatProps & { query: URLSearchParams }): VNode {
  const { name } = props.member;
  const item = `troupe.session.${name}`;
  const [id, user, tenant] = [query.get("session"), query.get("user"), query.get("tenant")];
  const session = useMemo<SessionKey>(
    () => id ? { id, user, tenant } : JSON.parse(sessionStorage.getItem(item) ?? "null") ?? newSession(),
    [id, user, tenant],
  );
  useLayoutEffect(() => {
    // Another user's conversation is opened on purpose, and never by the menu.
    if (!session.user && !session.tenant) sessionStorage.setItem(item, JSON.stringify(session));
    if (!id) location.replace(chatAddress(name, session));
  }, [session]);
  return <Chat key={chatAddress(name, session)} session={session} {...props} />;
}

function Chat({ member, isAgent, session }: ChatProps & { session: SessionKey }): VNode {
  const { name } = member;
  const { value: profile } = useLoaded(member.path, () => get<Member>(member.path));
  const limit = useRef(TURNS_AT_A_TIME);
  const { value: page, error } = useLoaded("runs", () => runsOf(session, limit.current), true);
  const runs = page?.runs.toReversed() ?? [];
  // A transcript holds its attachments, so it is read only for the turns before the oldest run, and those replaced.
  const reachesStart = page?.next === null;
  const replacements = runs.filter(({ replaces, status }) => replaces && hasEnded(status)).map(({ runId }) =>
    runId
  );
  const { value: transcript = [] } = useLoaded(
    `${reachesStart} ${replacements}`,
    async () => reachesStart || replacements.length ? await transcriptOf(session) : [],
  );
  const history = reachesStart ? before(transcript, runs) : [];
  const replaced = replacedAmong(runs, transcript);
  /** The run that this tab started, until the server lists it. */
  const [started, setStarted] = useState<string | undefined>(undefined);
  const isListed = runs.some((run) => run.runId === started);
  useLayoutEffect(() => void (isListed && setStarted(undefined)), [isListed]);
  const turns = [...runs, ...started && !isListed ? [{ runId: started, status: "pending" }] : []];
  const { runId } = turns.findLast(({ status }) => !hasEnded(status)) ?? turns.at(-1) ?? {};
  const feed = useFeed(runId);
  const [isLeaving, setLeaving] = useState(false);
  const isUnfinished = feed !== undefined &&
    (feed.state ? !feed.isOver : turns.some(({ status }) => !hasEnded(status)));
  const leave = (): void => void (location.hash = chatAddress(name, newSession()));

  async function startRun({ message, variables, attachments, key }: Draft): Promise<void> {
    const labels = session.tenant ? { tenant: session.tenant } : undefined;
    const body = { name, message, variables, sessionId: session.id, userId: session.user, labels };
    setStarted((await post<{ runId: string }>("runs", { ...body, attachments }, key)).runId);
  }
  function showEarlier(): void {
    limit.current = Math.min(limit.current + TURNS_AT_A_TIME, MOST_TURNS);
    announceChange();
  }

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1>{name}</h1>
          <span class="quiet grow">
            {session.user
              ? `as ${session.user}${session.tenant ? ` of ${session.tenant}` : ""}`
              : member.modelName && `${member.provider}/${member.modelName}`}
          </span>
          <button
            type="button"
            class="plain"
            disabled={!feed && !history.length}
            onClick={isUnfinished ? () => setLeaving(true) : leave}
          >
            <Icon name="plus" />New chat
          </button>
        </header>
        <Refusal error={error} />
        <Transcript turn={runId}>
          {page && !feed && !history.length && (
            <Empty icon={isAgent ? "agent" : "workflow"} title={`Talk to ${name}`}>
              {profile?.description || "Send a message to start a run."}
            </Empty>
          )}
          {page?.next && limit.current < MOST_TURNS && (
            <button type="button" class="all" onClick={showEarlier}>Show earlier turns</button>
          )}
          <History messages={history} />
          {turns.map((turn, index) =>
            replaced.has(turn.runId) ? <ReplacedTurn key={turn.runId} runId={turn.runId} /> : (
              <ChatTurn
                key={turn.runId}
                runId={turn.runId}
                run={runs[index]}
                live={turn.runId === runId ? feed : undefined}
              />
            )
          )}
        </Transcript>
        <Composer
          draftName={JSON.stringify([name, session.id, session.user, session.tenant ?? null])}
          {...isUnfinished
            ? steeringOf(feed)
            : { placeholder: `Message ${name}`, startsRun: true, mayBeEmpty: !isAgent, onSend: startRun }}
        />
      </section>
      <Stage key={runId} member={member} feed={feed} />
      {isLeaving && (
        <Dialog
          title="This conversation is not finished"
          actions={{
            "Cancel its run": () => post(route`runs/${runId!}/cancel`).then(leave),
            "Leave it open": leave,
          }}
          onClose={() => setLeaving(false)}
        >
          <p>
            {feed?.state && describeState(feed.state)}{" "}
            If you leave it open, you find it under Conversations, and what it waits for in the inbox.
          </p>
        </Dialog>
      )}
    </div>
  );
}
