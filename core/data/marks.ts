import type { Content } from "./message.ts";

/** Where a conversation's text has come from, by the names of its sources. No list is empty. */
export interface Marks {
  /** Sources that may hold an outsider's words. */
  readonly untrusted?: readonly string[];
  /** Sources that may hold what must not leave. */
  readonly private?: readonly string[];
}

/** Why a call is held: the sources of the text that the model had read when it chose the call. */
export type Flow = Required<Marks>;

export const NO_MARKS: Marks = Object.freeze({});

/** The source that a run's own message is, under `untrustedInput`. */
export const INPUT = "input";
export const UNTRUSTED_INPUT: Marks = { untrusted: [INPUT] };
export const ATTACHMENT: Marks = { private: ["attachment"] };

/** The marks of both. Where `more` adds nothing, that is `marks` itself. */
export function joinMarks(marks: Marks, more: Marks | undefined): Marks {
  if (!more || more === marks) return marks;
  const [untrusted, hidden] = [union(marks.untrusted, more.untrusted), union(marks.private, more.private)];
  if (untrusted === marks.untrusted && hidden === marks.private) return marks;
  return Object.freeze({ ...untrusted && { untrusted }, ...hidden && { private: hidden } });
}

export function marksOfContent(content: Content): Marks {
  return typeof content === "string" ? NO_MARKS : ATTACHMENT;
}

function union(known: readonly string[] | undefined, more: readonly string[] = []): typeof known {
  const added = more.filter((name) => !known?.includes(name));
  return added.length ? Object.freeze([...known ?? [], ...added]) : known;
}
