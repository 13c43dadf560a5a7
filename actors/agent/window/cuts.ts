// Where to cut a history. A vendor caches the start of a request, so cuts are few and large, and a new result is
// clipped before it is ever sent.
import type { Message } from "../../../core/data/message.ts";
import type { Compaction, State } from "../../../core/data/state.ts";
import { estimateTextTokens } from "../../../core/team/models.ts";
import type { Cut } from "../context.ts";
import { isTurn } from "./conversation.ts";
import { clip, PINNED_KEY, shown, stub, tokensOf } from "./shorten.ts";

export interface CutOptions extends Pick<Cut, "limit" | "refused"> {
  /** How many of the latest turns stay, where the older ones are to be summarised. */
  readonly keepTurns: number;
  /** Whether there are too many turns, however few their tokens. */
  readonly tooManyTurns?: boolean;
  readonly maySummarise: boolean;
}

// Each is a share of the limit.
/** What the latest results may take at first, and once the task has turned out to be long. */
const LATEST = 1 / 2;
const LATEST_IN_LONG_TASK = 1 / 8;
/** Stubs free room down to this. */
const AFTER_STUBS = 1 / 4;
/** Where they leave more than this, older steps are summarised. */
const BEFORE_SUMMARY = 2 / 3;
const PINNED = 1 / 3;
export const SUMMARY = 1 / 6;
export const SIDE_EFFECTS = 1 / 8;

/** A few lines of a result are worth more than the tokens that a cut would save. */
const FEWEST_TOKENS_CLIPPED = 1000;

/** Plans a cut, unless nothing need or can go. A cut falls before a turn or a reply, so no call loses its results. */
export function planCut({ messages, compaction: before }: State, options: CutOptions): Cut | undefined {
  const { limit, refused, maySummarise, tooManyTurns } = options;
  // The latest reply and its results have not been read yet.
  const unread = Math.max(before.keptFrom, messages.findLastIndex(({ role }) => role !== "tool"));
  let plan: Compaction = { ...before, pinned: before.pinned ?? [] };
  const isOver = (share = 1): boolean => sizeOf(messages, plan) > limit * share;

  const isLong = before.stubbedBefore > 0 || before.keptFrom > 0;
  const share = isLong
    ? Math.max(limit * LATEST_IN_LONG_TASK, Math.min(FEWEST_TOKENS_CLIPPED, limit * LATEST))
    : limit * LATEST;
  if (isLong || isOver()) plan = clipLatest(messages, plan, unread, share, limit);

  if (isOver() || tooManyTurns) {
    plan = { ...plan, pinned: pinsOf(messages, plan, limit) };
    if (maySummarise) {
      plan = { ...plan, keptFrom: startOfLatestTurns(messages, plan.keptFrom, options.keepTurns) };
    }
    if (isOver()) plan = stubOldest(messages, plan, unread, limit * AFTER_STUBS);
    // A host that refused the history may count in a way that no estimate sees.
    const hasGained = plan.keptFrom > before.keptFrom || sizeOf(messages, plan) < sizeOf(messages, before);
    if (isOver(maySummarise ? BEFORE_SUMMARY : 1) || (refused && !hasGained)) {
      plan = dropOldest(messages, plan, limit, refused);
    }
  }

  const gains = plan.keptFrom > before.keptFrom || sizeOf(messages, plan) < sizeOf(messages, before);
  if (!gains) return undefined;
  const { keptFrom, stubbedBefore, pinned } = plan;
  const clipped = Object.entries(plan.clipped ?? {}).filter(([index]) =>
    Number(index) >= Math.max(keptFrom, stubbedBefore) || pinned!.includes(Number(index))
  );
  const mustDrop = sizeOf(messages, { ...plan, keptFrom: before.keptFrom }) > limit;
  return { keptFrom, stubbedBefore, pinned, clipped: Object.fromEntries(clipped), limit, refused, mustDrop };
}

function sizeOf(messages: readonly Message[], plan: Compaction): number {
  let tokens = estimateTextTokens((plan.summary ?? "") + (plan.sideEffects ?? ""));
  for (const index of plan.pinned ?? []) {
    if (index < plan.keptFrom) tokens += tokensOf(shown(messages[index], index, plan));
  }
  for (let index = plan.keptFrom; index < messages.length; index++) {
    tokens += tokensOf(shown(messages[index], index, plan));
  }
  return tokens;
}

/** Shares `tokens` out among the latest reply and its results. The small ones stay whole, and leave more for the rest. */
function clipLatest(
  messages: readonly Message[],
  plan: Compaction,
  from: number,
  tokens: number,
  limit: number,
): Compaction {
  const sizeAt = (index: number): number => tokensOf(shown(messages[index], index, plan));
  const indexes = Array.from(messages.slice(from), (_message, offset) => from + offset).sort((a, b) =>
    sizeAt(a) - sizeAt(b)
  );
  const clipped = { ...plan.clipped };
  let left = tokens;
  for (const [position, index] of indexes.entries()) {
    const isPinned = messages[index].metadata[PINNED_KEY];
    const share = Math.floor(isPinned ? limit * PINNED : Math.max(0, left) / (indexes.length - position));
    if (tokensOf(clip(messages[index], share)) < sizeAt(index)) clipped[index] = share;
    if (!isPinned) left -= Math.min(share, sizeAt(index));
  }
  return { ...plan, clipped };
}

/** The task, the turns that have steered it since, and the results that ask to stay, as far as there is room. */
function pinsOf(messages: readonly Message[], plan: Compaction, limit: number): number[] {
  const answer = messages.findLastIndex(({ role, toolCalls }) => role === "assistant" && !toolCalls);
  const lastTurn = messages.findLastIndex(isTurn);
  const turns = [...messages.keys()].filter((index) =>
    isTurn(messages[index]) && (index > answer || index === lastTurn)
  );
  const isInView = (index: number): boolean =>
    index >= Math.max(plan.keptFrom, plan.stubbedBefore) || plan.pinned!.includes(index);
  const pinned = turns.slice();
  let left = limit * PINNED;
  for (let index = messages.length - 1; index >= 0; index--) {
    if (!messages[index].metadata[PINNED_KEY] || !isInView(index)) continue;
    const tokens = Math.min(tokensOf(messages[index]), plan.clipped?.[index] ?? Infinity);
    if (tokens > left) continue;
    left -= tokens;
    pinned.push(index);
  }
  return pinned.sort((a, b) => a - b);
}

function startOfLatestTurns(messages: readonly Message[], from: number, keepTurns: number): number {
  const turns = [...messages.keys()].filter((index) => index >= from && isTurn(messages[index]));
  const keep = Math.max(keepTurns, 1);
  return turns.length > keep ? turns.at(-keep)! : from;
}

function stubOldest(
  messages: readonly Message[],
  plan: Compaction,
  until: number,
  target: number,
): Compaction {
  let tokens = sizeOf(messages, plan);
  let { stubbedBefore } = plan;
  for (let index = Math.max(plan.keptFrom, stubbedBefore); index < until && tokens > target; index++) {
    const saved = plan.pinned!.includes(index)
      ? 0
      : tokensOf(shown(messages[index], index, plan)) - tokensOf(stub(messages[index]));
    if (saved > 0) [tokens, stubbedBefore] = [tokens - saved, index + 1];
  }
  return { ...plan, stubbedBefore };
}

/** Leaves the older steps to a summary. The latest reply goes too only where even its stubs would not fit. */
function dropOldest(
  messages: readonly Message[],
  plan: Compaction,
  limit: number,
  refused: boolean,
): Compaction {
  const starts = [...messages.keys()].filter((index) =>
    index > plan.keptFrom && messages[index].role !== "tool"
  );
  let keptFrom = starts.at(-1) ?? plan.keptFrom;
  let tail = 0;
  for (let index = messages.length - 1; index > plan.keptFrom; index--) {
    tail += tokensOf(shown(messages[index], index, plan));
    if (tail > limit * AFTER_STUBS) break;
    if (messages[index].role !== "tool") keptFrom = index;
  }
  const dropped = { ...plan, keptFrom, summary: null, sideEffects: undefined };
  const isLatestTooLong = messages.at(-1)?.role === "tool" &&
    sizeOf(messages, dropped) > limit * (1 - SUMMARY - SIDE_EFFECTS);
  if (isLatestTooLong && !refused) return { ...plan, keptFrom: messages.length };
  // Nothing is gained by a summary of what stays in view all the same.
  const isAllPinned = [...messages.keys()].slice(plan.keptFrom, keptFrom).every((index) =>
    plan.pinned!.includes(index)
  );
  return isAllPinned ? plan : { ...plan, keptFrom };
}
