import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Content } from "../../../../mod.ts";
import { ContentView } from "../parts/content.tsx";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Markdown } from "../parts/markdown.tsx";
import { Scrolling } from "./scrolling.ts";

/** A conversation that scrolls. Each new `turn` brings its end into view. */
export function Transcript({ turn, children }: { turn?: string; children: ComponentChildren }): VNode {
  const log = useRef<HTMLDivElement>(null);
  const spacer = useRef<HTMLSpanElement>(null);
  const scrolling = useRef<Scrolling | undefined>(undefined);

  useLayoutEffect(() => {
    const frame = log.current!;
    scrolling.current = new Scrolling(frame, spacer.current!);
    const growth = new ResizeObserver(() => scrolling.current!.adjust());
    for (const box of [frame, frame.firstElementChild!]) growth.observe(box);
    return () => growth.disconnect();
  }, [turn]);

  return (
    <div
      class="transcript"
      role="log"
      aria-label="Conversation"
      tabIndex={0}
      ref={log}
      onScroll={({ currentTarget }) => scrolling.current!.following.noteScroll(currentTarget)}
      onPointerMove={({ pointerType, target }) => {
        if (pointerType === "mouse") scrolling.current!.pointAt(target as Element);
      }}
      onPointerLeave={() => scrolling.current!.pointAt(null)}
    >
      <div>{children}</div>
      <span class="spacer" ref={spacer} />
    </div>
  );
}

export function Asked({ content }: { content: Content }): VNode | null {
  return content.length
    ? (
      <div class="asked">
        <ContentView content={content} />
      </div>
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

/** The same for a tool's call, which unfolds to its arguments and its result. */
export function Call(
  { status, input, result, children }: {
    status: string;
    input: object;
    result?: string;
    children: ComponentChildren;
  },
): VNode {
  return (
    <details class="call">
      <summary class="deed" data-status={status}>
        <Icon name={status} />
        <span>{children}</span>
      </summary>
      <Fields values={input} />
      {result && <pre tabIndex={0}>{result}</pre>}
    </details>
  );
}
