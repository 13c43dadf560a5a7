import type { Feed } from "./feed.ts";
import { type Span, statusOf } from "./span.ts";

/** The rows of two runs that have the same key. */
export interface Pair {
  readonly key: string;
  readonly before?: Span;
  readonly after?: Span;
  readonly verdict: "kept" | "same" | "changed" | "added" | "removed";
  /** Both are replies, to requests that differ. */
  readonly isAskedOtherwise?: boolean;
}

/** What a row did, without its times and tokens. */
export function substanceOf(span: Span): string {
  const { isStep, name, input, text, notes, error } = span;
  const status = statusOf(span);
  const heading = status === "completed" ? name : `${name} (${status.replace("_", " ")})`;
  return [heading, input && JSON.stringify(input), text, ...notes, !isStep && error].filter(Boolean).join(
    "\n",
  );
}

/** In the second run's order, with each row that only the first has after the row that it followed there. */
export function pairRows(firstRun: Feed, secondRun: Feed): Pair[] {
  const [first, second] = [firstRun.trace.rows, secondRun.trace.rows];
  const [askedBefore, askedAfter] = [firstRun, secondRun].map(({ detail }) =>
    new Map(detail?.charges.map(({ key, request }) => [key, request]))
  );
  const inSecond = new Set(second.map(({ key }) => key));
  const inFirst = new Map(first.map((span) => [span.key, span]));
  const removedAfter = new Map<string | undefined, Pair[]>();
  let anchor: string | undefined;
  for (const before of first) {
    const { key } = before;
    if (inSecond.has(key)) anchor = key;
    else removedAfter.set(anchor, [...removedAfter.get(anchor) ?? [], { key, before, verdict: "removed" }]);
  }
  const pairs = second.flatMap((after): Pair[] => {
    const before = inFirst.get(after.key);
    const isAskedOtherwise = before?.usage && after.usage &&
      askedBefore.get(after.key) !== askedAfter.get(after.key);
    return [
      {
        key: after.key,
        before,
        after,
        verdict: isAskedOtherwise ? "changed" : verdictOn(before, after),
        isAskedOtherwise,
      },
      ...removedAfter.get(after.key) ?? [],
    ];
  });
  return [...removedAfter.get(undefined) ?? [], ...pairs];
}

function verdictOn(before: Span | undefined, after: Span): Pair["verdict"] {
  if (!before) return "added";
  if (substanceOf(before) !== substanceOf(after)) return "changed";
  return after.isKept ? "kept" : "same";
}
