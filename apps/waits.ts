import type { Wait, WaitKind } from "../mod.ts";

/** The person who ends a wait: the run's own user, an approver, or only an operator. Operators may end them all. */
export type Answerer = "user" | "approver" | "operator";

const ANSWERERS: Readonly<Record<WaitKind, Answerer | undefined>> = {
  approval: "approver",
  in_doubt: "operator",
  question: "user",
  signal: undefined,
  child: undefined,
  timer: undefined,
};

/** Undefined where no answer ends it. */
export function answererOf({ kind, of }: Pick<Wait, "kind" | "of">): Answerer | undefined {
  return of === "approver" ? of : ANSWERERS[kind];
}

/** Whether the run's own user may answer it. They may approve a call that only untrusted text or a replaced turn holds. */
export function isOpenToUser(wait: Pick<Wait, "kind" | "of">): boolean {
  return asksTheUser(wait) || wait.of === "user";
}

export function isForAPerson(wait: Pick<Wait, "kind" | "of">): boolean {
  return answererOf(wait) !== undefined;
}

/** Whether the next message of a chat answers it. */
export function asksTheUser(wait: Pick<Wait, "kind" | "of">): boolean {
  return answererOf(wait) === "user";
}
