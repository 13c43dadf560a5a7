import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { get, post, route } from "../api.ts";
import { Composer, type Draft } from "../chat/composer.tsx";
import { History } from "../chat/history.tsx";
import { steeringOf } from "../chat/steering.ts";
import { useLoaded } from "../hooks.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty, Refusal } from "../parts/notices.tsx";
import { useFeed } from "../run/feed.ts";
import { Turn } from "../run/replies.tsx";
import { Stage } from "../run/stage.tsx";
import { Transcript } from "../run/transcript.tsx";
import { before, chatAddress, loadConversation, newSession, type SessionKey } from "../session.ts";
import { describeState } from "../waits/outcome.ts";
import type { Member } from "../wire.ts";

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
  return <Chat key={`${session.tenant} ${session.user} ${session.id}`} session={session} {...props} />;
}

function Chat({ member, isAgent, session }: ChatProps & { session: SessionKey }): VNode {
  const { name } = member;
  const { value: profile } = useLoaded(member.path, () => get<Member>(member.path));
  const { value: stored, error } = useLoaded("chat", () => loadConversation(name, session), true);
  /** The run that this tab started, which counts until the server tells of any run after `after`. */
  const [started, setStarted] = useState<{ runId: string; after?: string } | undefined>(undefined);
  const runId = started && started.after === stored?.latestRunId ? started.runId : stored?.latestRunId;
  const feed = useFeed(runId);
  const [isLeaving, setLeaving] = useState(false);
  const isUnfinished = feed !== undefined && (feed.state ? !feed.isOver : runId === started?.runId);
  const isGone = feed?.state === "deleted" && !feed.isLoaded;
  const leave = (): void => void (location.hash = chatAddress(name, newSession()));

  async function startRun({ message, variables, attachments }: Draft): Promise<void> {
    const labels = session.tenant ? { tenant: session.tenant } : undefined;
    const body = { name, message, variables, session_id: session.id, user_id: session.user, labels };
    const { run_id } = await post<{ run_id: string }>(
      "runs",
      attachments.length ? { ...body, attachments } : body,
    );
    setStarted({ runId: run_id, after: stored?.latestRunId });
  }

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1 title={name}>{name}</h1>
          <span class="quiet grow">
            {session.user
              ? `as ${session.user}`
              : member.model_name && `${member.provider}/${member.model_name}`}
          </span>
          <button
            type="button"
            class="plain"
            disabled={!feed}
            onClick={isUnfinished ? () => setLeaving(true) : leave}
          >
            <Icon name="plus" />New chat
          </button>
        </header>
        <Refusal error={error} />
        <Transcript turn={runId}>
          {stored && !feed && (
            <Empty icon={isAgent ? "agent" : "workflow"} title={`Talk to ${name}`}>
              {profile?.description || "Send a message to start a run."}
            </Empty>
          )}
          <History messages={before(stored?.transcript ?? [], isGone ? undefined : runId)} />
          {feed && <Turn key={runId} feed={feed} />}
        </Transcript>
        <Composer
          key={name}
          draftName={name}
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
