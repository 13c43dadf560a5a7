import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Message, RunInfo } from "../../../../mod.ts";
import { route } from "../api.ts";
import { plainText } from "../format.ts";
import { type Feed, useFeed } from "../run/feed.ts";
import { Turn } from "../run/replies.tsx";
import { Asked, Call, Reply } from "../run/transcript.tsx";

/** One run of a conversation. The latest has the chat's `live` feed, and keeps what that held when the next begins. */
export function ChatTurn({ runId, run, live }: { runId: string; run?: RunInfo; live?: Feed }): VNode {
  const kept = useRef(live);
  kept.current = live ?? (kept.current?.info?.updatedAt === run?.updatedAt ? kept.current : undefined);
  const own = useFeed(kept.current ? undefined : runId, { isBrief: true, version: run?.updatedAt });
  return (
    <>
      <Turn feed={kept.current ?? own!} />
      {!live && <a class="aside opens" href={route`#/runs/${runId}`}>Open this run</a>}
    </>
  );
}

/** It is no longer part of the conversation, but what its run did still stands. */
export function ReplacedTurn({ runId }: { runId: string }): VNode {
  return (
    <p class="aside">
      A turn here was replaced, which undoes nothing. <a href={route`#/runs/${runId}`}>Open its run</a>
    </p>
  );
}

/** The turns whose runs the store no longer has, as their session keeps them. */
export function History({ messages }: { messages: readonly Message[] }): VNode {
  return (
    <>
      {messages.map((message, index) => (
        <Said
          key={message.id}
          message={message}
          later={() => messages.slice(index + 1)}
        />
      ))}
    </>
  );
}

function Said({ message, later }: { message: Message; later(): readonly Message[] }): VNode | null {
  const { role, content, agent, toolCalls: calls = [] } = message;
  if (role === "user") return <Asked content={content} />;
  if (role !== "assistant") return null;
  return (
    <>
      {content.length > 0 && <Reply speaker={agent} text={plainText(content)} />}
      {calls.map((call) => {
        const result = later().find((each) => each.toolCallId === call.id);
        const status = !result ? "cancelled" : result.isError ? "failed" : "completed";
        return (
          <Call
            key={call.id}
            status={status}
            input={call.arguments}
            result={result && plainText(result.content)}
          >
            {agent} <code>{call.name}</code>
          </Call>
        );
      })}
    </>
  );
}
