import { Fragment, type VNode } from "preact";
import { ApiError, get, post, route } from "../api.ts";
import { useLoaded, useStored } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Empty, Problem } from "../parts/notices.tsx";
import { useFollowed } from "../run/follow.ts";
import { Asked, Replies, Reply, Transcript } from "../run/replies.tsx";
import { Stage } from "../run/stage.tsx";
import type { Member, WireRun } from "../wire.ts";
import { Composer } from "./composer.tsx";

/** A session, and the run that each message started. */
export interface Conversation {
  readonly session?: string;
  readonly turns: readonly { readonly runId: string; readonly message: string }[];
}

export function ChatPage({ member, isAgent }: { member: Member; isAgent: boolean }): VNode {
  const { name } = member;
  const [chat, setChat] = useStored<Conversation>(sessionStorage, `troupe.chat.${name}`, { turns: [] });
  const { value: profile } = useLoaded(member.path, () => get<Member>(member.path));
  const latest = chat.turns.at(-1);
  const run = useFollowed(latest?.runId);
  const isGone = run.error instanceof ApiError && run.error.status === 404;
  const isBusy = latest && !run.trace.isOver && !isGone;

  async function startRun(message: string, variables: object): Promise<void> {
    // `randomUUID` is missing on a page that is served over plain HTTP from another machine.
    const { session = `studio-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}` } = chat;
    const started = await post<{ run_id: string }>("runs", { name, message, variables, session_id: session });
    setChat({ session, turns: [...chat.turns, { runId: started.run_id, message }] });
  }

  return (
    <div class="split">
      <section class="talk">
        <header class="toolbar">
          <h1>{name}</h1>
          <span class="quiet grow">{member.model_name && `${member.provider}/${member.model_name}`}</span>
          {latest && (
            <button type="button" class="plain" onClick={() => setChat({ turns: [] })}>
              <Icon name="plus" />New chat
            </button>
          )}
        </header>
        <Transcript key={latest?.runId}>
          {!latest && (
            <Empty icon={isAgent ? "agent" : "workflow"} title={`Talk to ${name}`}>
              {profile?.description || "Send a message to start a run."}
            </Empty>
          )}
          {chat.turns.map(({ runId, message }) => (
            <Fragment key={runId}>
              <Asked text={message} />
              {runId !== run.runId ? <PastReply runId={runId} /> : !isGone && <Replies run={run} />}
            </Fragment>
          ))}
        </Transcript>
        <Composer
          name={name}
          needsMessage={isAgent}
          blocker={isBusy
            ? run.trace.waits.size ? "Answer the approval to go on" : `${name} is working…`
            : undefined}
          onSend={startRun}
        />
      </section>
      <Stage key={run.runId} member={member} run={run} />
    </div>
  );
}

export function PastReply({ runId }: { runId: string }): VNode {
  const { value, error } = useLoaded(runId, () => get<WireRun>(route`runs/${runId}`));
  return (
    <Fragment>
      {value?.content && <Reply speaker={value.name} text={value.content} />}
      <Problem error={error ?? value?.error} />
      <a class="aside" href={route`#/runs/${runId}`}>Open this run</a>
    </Fragment>
  );
}
