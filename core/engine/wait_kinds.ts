import type { Answer, RunResult, Wait, WaitKind } from "../data/result.ts";
import { validate } from "../team/schema.ts";

/** How one kind of wait behaves. */
interface WaitRules {
  /** What ends it: someone who may approve, the run's own user as well, a signal, or only its time. */
  readonly endedBy: "approver" | "user" | "signal" | "time";
  /** What it is taken to have been told once its time is up. Without this it never expires. */
  readonly onExpiry?: Answer;
  /** The name of the signal that ends it. */
  signalOf?(wait: Wait): string;
  /** What is wrong with a yes, if anything. The effect that waits may check it further. */
  mistakeIn?(answer: Answer, wait: Wait): string | undefined | Promise<string | undefined>;
}

const NOBODY_ANSWERED = { approved: false, reason: "Nobody answered in time." };

/** Every kind of wait. A new kind is a row here, its fields in `WaitFields`, and the effect that opens it. */
export const WAITS: Readonly<Record<WaitKind, WaitRules>> = {
  approval: {
    endedBy: "approver",
    onExpiry: NOBODY_ANSWERED,
    mistakeIn: ({ value }, { earlier }) =>
      value !== undefined && earlier === undefined
        ? "An approval takes no value. To change the call, give its arguments."
        : undefined,
  },
  in_doubt: {
    endedBy: "approver",
    mistakeIn: ({ value }, { tool, undoing }) =>
      undoing && (value ?? undefined) === undefined
        ? `"${tool}" is being undone, so it cannot run again. Give its result as the value if it did happen, or deny it.`
        : undefined,
  },
  question: {
    endedBy: "user",
    onExpiry: NOBODY_ANSWERED,
    async mistakeIn({ value }, { schema }): Promise<string | undefined> {
      if (value === undefined) return "A question needs a value as its answer.";
      const problem = schema && (await validate(schema, value)).problem;
      return problem && `The answer does not fit the question. ${problem}`;
    },
  },
  signal: { endedBy: "signal", onExpiry: { approved: false }, signalOf: ({ signal }) => signal! },
  child: { endedBy: "signal", signalOf: ({ childId }) => endOfChild(childId!) },
  timer: { endedBy: "time", onExpiry: { approved: true } },
};

/** The name of the signal by which a child tells its parent that it has ended. No user's signal can have it. */
export function endOfChild(runId: string): string {
  return `\n${runId}`;
}

export function isForAPerson({ kind }: Pick<Wait, "kind">): boolean {
  const { endedBy } = WAITS[kind];
  return endedBy === "approver" || endedBy === "user";
}

export function needsPerson({ waiting }: RunResult): boolean {
  return waiting.some(isForAPerson);
}

export function hasExpired({ expiresAt }: Wait, at: number = Date.now()): boolean {
  return Boolean(expiresAt) && Date.parse(expiresAt!) <= at;
}
