import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { plural } from "../format.ts";
import { Approval } from "../parts/approval.tsx";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Problem } from "../parts/notices.tsx";
import type { WireResult } from "../wire.ts";
import type { Followed } from "./follow.ts";
import { statusOf } from "./span.ts";

export const MOST_REPLIES = 60;

/** Keeps its end in view as it grows, unless the reader has scrolled up. */
export function Transcript({ children }: { children: ComponentChildren }): VNode {
  const log = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => void (isAtEnd.current && log.current!.scrollTo(0, log.current!.scrollHeight)));
  function noteScroll(): void {
    const { scrollHeight, scrollTop, clientHeight } = log.current!;
    isAtEnd.current = scrollHeight - scrollTop - clientHeight < 40;
  }
  return (
    <div class="transcript" role="log" aria-label="Conversation" tabIndex={0} ref={log} onScroll={noteScroll}>
      {children}
    </div>
  );
}

export function Asked({ text }: { text: string }): VNode | null {
  return text ? <p class="asked">{text}</p> : null;
}

export function Reply({ speaker, text }: { speaker?: string; text: string }): VNode {
  return (
    <article class="reply">
      <h3>{speaker}</h3>
      <Markdown text={text} />
    </article>
  );
}

/** What a run's agents say and do, and what it waits for. */
export function Replies({ run: { runId, trace } }: { run: Followed }): VNode {
  const told = [...trace.spans.values()].filter((span) =>
    span.isReply ? span.text : span.input && span.status !== "waiting"
  );
  const { result } = trace;
  const isUnsaid = result?.status === "completed" &&
    !told.some(({ isReply, text }) => isReply && text === result.content);
  return (
    <Fragment>
      {told.length > MOST_REPLIES && (
        <p class="quiet">The timeline has {plural(told.length - MOST_REPLIES, "earlier call")}.</p>
      )}
      {told.slice(-MOST_REPLIES).map((span) =>
        span.isReply
          ? <Reply key={span.key} speaker={span.path.at(-1)} text={span.text} />
          : (
            <p key={span.key} class="deed" data-status={statusOf(span)}>
              <Icon name={statusOf(span)} />
              {span.path.at(-1)}
              <code>{span.name}</code>
            </p>
          )
      )}
      {isUnsaid && result.content && <Reply speaker="Result" text={result.content} />}
      {[...trace.waits.values()].map((wait) => <Approval key={wait.id} runId={runId!} wait={wait} />)}
      {!result && !trace.waits.size && (
        <p class="deed" data-status="running">
          <Icon name="running" />Working…
        </p>
      )}
      {result && <Ending result={result} />}
    </Fragment>
  );
}

export function Ending({ result }: { result: WireResult }): VNode {
  const { status, stop_reason: reason, variables } = result;
  return (
    <Fragment>
      {status === "cancelled"
        ? <p class="quiet">The run was cancelled.</p>
        : <Problem error={result.error} />}
      {reason && reason !== "end_turn" && (
        <p class="caution">The answer may be unfinished: it stopped at {reason}.</p>
      )}
      {status === "completed" && Object.keys(variables).length > 0 && (
        <details>
          <summary>Variables</summary>
          <Fields values={variables} />
        </details>
      )}
    </Fragment>
  );
}
