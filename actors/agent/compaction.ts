import { DEFAULTS } from "../../core/team/defaults.ts";
import type { ContextSettings } from "../../core/team/definition.ts";
import { digest } from "../../core/util/digest.ts";
import { AgentExecutionError } from "../../core/data/errors.ts";
import { type Message, textOf } from "../../core/data/message.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import type { State } from "../../core/data/state.ts";
import type { AgentFrame } from "./prepare.ts";
import { isTurn, measure, narrate, said, stubbed } from "./conversation.ts";
import { askModel, modelsOf, type Replied } from "./model_call.ts";

/** Where to cut a history that has grown too long. */
export interface Cut {
  readonly keptFrom: number;
  readonly stubbedBefore: number;
  /** The tokens that a request may take. */
  readonly limit: number;
  /** Whether a provider refused the history, as opposed to our own estimate. */
  readonly refused: boolean;
}

/** Stubs free more room than is needed, so that the next few requests share a prefix that can be cached. */
const ROOM_AFTER_STUBS = 0.75;
const CHARACTERS_PER_TOKEN = 3;
const SHORTEST_TRANSCRIPT = 8000;
const LONGEST_RESULT = 2000;

const INSTRUCTION =
  "Summarise the conversation above for an assistant that will carry it on without seeing it. " +
  "Keep the user's goals, decisions, names, figures and open questions, and what the tools found. " +
  "Reply with the summary alone.";

/** Plans a cut, unless nothing can go. A cut falls before a turn or a reply, so no call loses its results. */
export function planCut(
  { messages, compaction }: State,
  { keepTurns = DEFAULTS.context.keepTurns }: ContextSettings,
  { limit, refused, maySummarise }: Pick<Cut, "limit" | "refused"> & { maySummarise: boolean },
): Cut | undefined {
  const turns: number[] = [];
  for (let index = compaction.keptFrom; index < messages.length; index++) {
    if (isTurn(messages[index])) turns.push(index);
  }
  const keep = Math.max(keepTurns, 1);
  let keptFrom = maySummarise && turns.length > keep ? turns.at(-keep)! : compaction.keptFrom;
  const stubbedBefore = stubUntilItFits(messages, keptFrom, compaction.stubbedBefore, limit);
  const gains = (): boolean => keptFrom > compaction.keptFrom || stubbedBefore > compaction.stubbedBefore;
  if (!gains() && refused && maySummarise) {
    // All that is left is what should stay, and the alternative is to fail: summarise its older half.
    const middle = Math.ceil((keptFrom + messages.length - 1) / 2);
    keptFrom = Math.max(
      keptFrom,
      messages.findLastIndex(({ role }, index) => index <= middle && role !== "tool"),
    );
  }
  return gains() ? { keptFrom, stubbedBefore, limit, refused } : undefined;
}

function stubUntilItFits(
  messages: readonly Message[],
  from: number,
  stubbedBefore: number,
  limit: number,
): number {
  const size = (message: Message, index: number): number =>
    index < from ? 0 : measure(index < stubbedBefore ? stubbed(message) : message).tokens;
  let tokens = messages.reduce((total, message, index) => total + size(message, index), 0);
  if (tokens <= limit) return stubbedBefore;
  // The latest results have not been read yet.
  const unread = messages.findLastIndex(({ role }) => role !== "tool");
  for (
    let index = Math.max(from, stubbedBefore);
    index < unread && tokens > limit * ROOM_AFTER_STUBS;
    index++
  ) {
    const saved = measure(messages[index]).tokens - measure(stubbed(messages[index])).tokens;
    if (saved) [tokens, stubbedBefore] = [tokens - saved, index + 1];
  }
  return stubbedBefore;
}

export const summarise: EffectLogic<AgentFrame & { cut: Cut }, Recorded<Replied>> = fromEffect((frame) => {
  const scope = frame.scope.next("summary");
  return {
    scope,
    hash: () => `messages=${digest(transcriptOf(frame.state, frame.cut))}`,
    async perform(live): Promise<Replied> {
      const messages = [said(`${transcriptOf(frame.state, frame.cut)}\n\n${INSTRUCTION}`)];
      const prompt = { system: "You write faithful, compact summaries.", messages, tools: [] };
      const reply = await askModel({
        scope,
        models: modelsOf(frame.agent, scope.run),
        purpose: "summary",
        prompt,
      }, live);
      if (reply.data.stopReason === "end_turn" && reply.data.text.trim()) return reply;
      scope.note(reply);
      throw new AgentExecutionError("The model's summary was empty or cut off.");
    },
  };
});

/** Applies a cut. Without a summary, the older turns stay and only the stubs are made. */
export function compact({ state, scope }: AgentFrame, cut: Cut, summary?: string): State {
  const before = state.compaction;
  const keptFrom = summary === undefined ? before.keptFrom : cut.keptFrom;
  const compaction = { summary: summary ?? before.summary, keptFrom, stubbedBefore: cut.stubbedBefore };
  const summarised = keptFrom - before.keptFrom;
  const stubs = state.messages.slice(Math.max(keptFrom, before.stubbedBefore), cut.stubbedBefore)
    .filter((message) => stubbed(message) !== message).length;
  if (!summarised && !stubs) return state;
  const data = { summary: compaction.summary, summarised, stubbed: stubs };
  scope.next("compaction").note({ type: "context.compacted", data });
  return state.with({ compaction });
}

function transcriptOf({ messages, compaction }: State, { keptFrom, limit }: Cut): string {
  const lines = messages.slice(compaction.keptFrom, keptFrom).map((message) => {
    if (message.role === "tool") return clip(narrate(message), LONGEST_RESULT);
    return message.role === "assistant"
      ? narrate(message)
      : `[${message.role} said]\n${textOf(message.content)}`;
  });
  const earlier = compaction.summary ? `[A summary of what came before]\n${compaction.summary}\n\n` : "";
  return earlier + clip(lines.join("\n\n"), Math.max(limit * CHARACTERS_PER_TOKEN, SHORTEST_TRANSCRIPT));
}

function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length / 2)}\n[…]\n${text.slice(-length / 2)}`.toWellFormed();
}
