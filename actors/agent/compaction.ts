import { AgentExecutionError } from "../../core/data/errors.ts";
import { type Message, textOf } from "../../core/data/message.ts";
import type { State } from "../../core/data/state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { ContextSettings } from "../../core/team/definition.ts";
import type { Model } from "../../core/team/models.ts";
import { digest } from "../../core/util/digest.ts";
import { type EffectLogic, fromEffect, type Plan } from "../xstate/effect_logic.ts";
import type { AgentContext, Cut, Reply, Update } from "./context.ts";
import { isTurn, measure, narrate, said, stubbed } from "./conversation.ts";
import { askModel, modelsOf } from "./model_call.ts";
import { agentOf, type PreparedAgent } from "./prepare.ts";

type Compacting = Pick<AgentContext, "state" | "cuts">;

/** No model's window is so small that a shorter history needs it looked up. */
const SMALLEST_LIMIT = 1500;
const SHARE_OF_WINDOW = 0.75;
/** Stubs free more room than is needed, so that the next few requests share a prefix that can be cached. */
const ROOM_AFTER_STUBS = 0.75;
const CHARACTERS_PER_TOKEN = 3;
const SHORTEST_TRANSCRIPT = 8000;
const LONGEST_RESULT = 2000;

const INSTRUCTION =
  "Summarise the conversation above for an assistant that will carry it on without seeing it. " +
  "Keep the user's goals, decisions, names, figures and open questions, and what the tools found. " +
  "Reply with the summary alone.";

/** The cut to make where the history has too many turns, or by our own estimate too many tokens. */
export async function cutBeforeAsking(
  context: AgentContext,
  prepared: PreparedAgent,
  model: Model,
): Promise<Cut | undefined> {
  if (context.cuts.length) return undefined;
  const settings = prepared.agent.context ?? {};
  const { maxTurns = DEFAULTS.context.maxTurns, maxTokens } = settings;
  const { turns, tokens } = prepared.conversation(context.state);
  if (turns <= maxTurns && tokens <= (maxTokens ?? SMALLEST_LIMIT)) return undefined;
  const limit = maxTokens ?? await limitOf(model) - prepared.fixedTokens;
  if (turns <= maxTurns && tokens <= limit) return undefined;
  return planCut(context.state, settings, { limit, refused: false, maySummarise: !context.summarised });
}

/** The cut to make where a provider has refused the history. There is one for each reply at most. */
export function cutAfterRefusal(
  { state, cuts, summarised }: AgentContext,
  prepared: PreparedAgent,
): Cut | undefined {
  if (cuts.some(({ refused }) => refused)) return undefined;
  const limit = Math.floor(prepared.conversation(state).tokens / 2);
  return planCut(state, prepared.agent.context ?? {}, { limit, refused: true, maySummarise: !summarised });
}

async function limitOf({ provider, name }: Model): Promise<number> {
  const { window } = await provider.describe?.(name) ?? {};
  return window ? Math.floor(window * SHARE_OF_WINDOW) : DEFAULTS.context.maxTokens;
}

/** A cut that only makes stubs needs no summary, and is made at once. */
export function afterCut({ state, cuts }: AgentContext, step: Scope, cut: Cut): Update {
  const changes = { cuts: [...cuts, cut], stepTaken: true };
  if (cut.keptFrom !== state.compaction.keptFrom) return { next: "summarise", changes };
  // Each cut takes a summary's key, whether or not it has one.
  step.next("summary");
  return { next: "askAgain", changes: { ...changes, state: compact(state, step, cut) } };
}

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

export const summariseOrFail: EffectLogic<Compacting, Update> = fromEffect("summary", planSummary);

export const summarise: EffectLogic<Compacting, Update> = fromEffect(
  "summary",
  (context: Compacting, step) => ({
    ...planSummary(context, step),
    recover: () => ({
      changes: { state: compact(context.state, step, context.cuts.at(-1)!), summarised: true },
    }),
  }),
);

function planSummary({ state, cuts }: Compacting, step: Scope): Plan<Reply, Update> {
  const scope = step.next("summary");
  const cut = cuts.at(-1)!;
  return {
    scope,
    effect: {
      hash: () => `messages=${digest(transcriptOf(state, cut))}`,
      async perform(live): Promise<Reply> {
        const messages = [said(`${transcriptOf(state, cut)}\n\n${INSTRUCTION}`)];
        const prompt = { system: "You write faithful, compact summaries.", messages, tools: [] };
        const reply = await askModel({
          scope,
          models: modelsOf(agentOf(step), step.run),
          purpose: "summary",
          prompt,
        }, live);
        if (reply.data.stopReason === "end_turn" && reply.data.text.trim()) return reply;
        scope.note(reply);
        throw new AgentExecutionError("The model's summary was empty or cut off.");
      },
    },
    conclude: ({ data }) => ({ changes: { state: compact(state, step, cut, data.text), summarised: true } }),
  };
}

/** Applies a cut. Without a summary, the older turns stay and only the stubs are made. */
function compact(state: State, scope: Scope, cut: Cut, summary?: string): State {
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
