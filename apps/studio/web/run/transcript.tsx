import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ContentView } from "../parts/content.tsx";
import { Icon } from "../parts/icon.tsx";
import { Markdown } from "../parts/markdown.tsx";
import type { WireContent } from "../wire.ts";

const NEAR_END_PX = 40;

/** Keeps its end in view as it grows, unless the reader has scrolled up or points at an open card. */
export function Transcript({ turn, children }: { turn?: string; children: ComponentChildren }): VNode {
  const log = useRef<HTMLDivElement>(null);
  const position = useRef({ isFollowing: true, top: 0 }).current;

  useLayoutEffect(() => {
    position.isFollowing = true;
    const frame = log.current!;
    const growth = new ResizeObserver(() => {
      const isPointedAt = matchMedia("(hover: hover)").matches &&
        frame.querySelector(".approval[data-settled=false]:hover");
      if (position.isFollowing && !isPointedAt) frame.scrollTop = frame.scrollHeight;
    });
    for (const box of [frame, frame.firstElementChild!]) growth.observe(box);
    return () => growth.disconnect();
  }, [turn]);

  // Growth moves the end away too, so only a move upward stops the following.
  function noteScroll(): void {
    const { scrollHeight, scrollTop, clientHeight } = log.current!;
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) position.isFollowing = true;
    else if (scrollTop < position.top) position.isFollowing = false;
    position.top = scrollTop;
  }
  return (
    <div class="transcript" role="log" aria-label="Conversation" tabIndex={0} ref={log} onScroll={noteScroll}>
      <div>{children}</div>
    </div>
  );
}

export function Asked({ content }: { content: WireContent }): VNode | null {
  return content.length
    ? (
      <p class="asked">
        <ContentView content={content} />
      </p>
    )
    : null;
}

export function Reply({ speaker, text }: { speaker?: string; text: string }): VNode {
  return (
    <article class="reply">
      <h3>{speaker}</h3>
      <Markdown text={text} />
    </article>
  );
}

/** One line about something that a run did or does. */
export function Deed({ status, children }: { status: string; children: ComponentChildren }): VNode {
  return (
    <p class="deed" data-status={status}>
      <Icon name={status} />
      <span>{children}</span>
    </p>
  );
}
