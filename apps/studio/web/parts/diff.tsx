import { diffWordsWithSpace } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { reveal } from "../format.ts";

/** Past this many edits, two texts count as wholly different. */
const MOST_EDITS = 2000;
const LINE_CLASSES: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "quiet" };

/** What a tool shows of its call. Where that is a unified diff, its lines are coloured. */
export function Preview({ text }: { text: string }): VNode {
  const lines = reveal(text).trimEnd().split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@ "));
  const classOf = (index: number): string | undefined =>
    firstHunk >= 0 && index >= firstHunk ? LINE_CLASSES[lines[index][0]] : undefined;
  return (
    <pre class="patch" tabIndex={0}>
      {lines.map((line, index) => <span key={index} class={classOf(index)}>{`${line}\n`}</span>)}
    </pre>
  );
}

/** One of two texts, with the words that the other lacks marked. */
export function Changed(props: { before: string; after: string; side: "before" | "after" }): VNode {
  const { before, after, side } = props;
  const changes = useMemo(() => diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }), [
    before,
    after,
  ]);
  const Mark = side === "before" ? "del" : "ins";
  const own = changes?.filter((change) => side === "before" ? !change.added : !change.removed);
  return (
    <p class="changed">
      {own?.map(({ added, removed, value }, index) =>
        added || removed ? <Mark key={index}>{value}</Mark> : value
      ) ??
        <Mark>{props[side]}</Mark>}
    </p>
  );
}
