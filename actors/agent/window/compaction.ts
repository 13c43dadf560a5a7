import { AgentExecutionError } from "../../../core/data/errors.ts";
import { type Message, textOf } from "../../../core/data/message.ts";
import type { Compaction, State } from "../../../core/data/state.ts";
import type { WaitEntry } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { describeAction } from "../../../core/journal/actions.ts";
import { stepKeyOf } from "../../../core/journal/keys.ts";
import { DEFAULTS } from "../../../core/team/defaults.ts";
import { estimateTextTokens, type Model } from "../../../core/team/models.ts";
import { digest } from "../../../core/util/digest.ts";
import { type EffectLogic, fromEffect, type Plan } from "../../xstate/effect_logic.ts";
import type { AgentContext, Cut, Reply, Update } from "../context.ts";
import { askModel, modelsOf } from "../model/model_call.ts";
import { tokenScale } from "../model/token_scale.ts";
import { agentOf, type PreparedAgent } from "../prepare.ts";
import { narrate, said } from "./conversation.ts";
import { planCut, SIDE_EFFECTS, SUMMARY } from "./cuts.ts";
import { shown, startOf } from "./shorten.ts";

type Compacting = Pick<AgentContext, "state" | "cuts">;

const SHARE_OF_WINDOW = 0.75;
/** Where the prompt and the tools leave less than this share, the limit cannot be kept. */
const LEAST_SHARE_FOR_HISTORY = 0.25;
/** Room for `read_result`, which a cut adds to the tools. */
const READ_RESULT_TOKENS = 200;
const MOST_CUTS = 3;
const MOST_REFUSALS = 3;
const CHARACTERS_PER_TOKEN = 3;
const SHORTEST_TRANSCRIPT = 8000;
const LONGEST_RESULT = 2000;

const SYSTEM = "You write faithful, compact summaries.";
const INSTRUCTION =
  "Summarise the conversation above for an assistant that will carry it on without seeing it. " +
  "Keep the user's goals, decisions, names, figures and open questions, and what the tools found. " +
  "Reply with the summary alone.";
const NO_SUMMARY = "[Some earlier steps were removed to save room, and could not be summarised.]";

/** The cut to make where the history has too many turns, or too many tokens. */
export async function cutBeforeAsking(
  context: AgentContext,
  prepared: PreparedAgent,
  model: Model,
  scope: Scope,
): Promise<Cut | undefined> {
  const { state, cuts, summarised } = context;
  if (cuts.length >= MOST_CUTS) return undefined;
  const { maxTurns = DEFAULTS.context.maxTurns, keepTurns = DEFAULTS.context.keepTurns } =
    prepared.agent.context ?? {};
  const { turns, tokens } = prepared.conversation(state);
  const { window } = await model.provider.describe?.(model.name) ?? {};
  const limit = prepared.limit = limitOf(prepared, state, model, window, scope);
  const tooManyTurns = turns > maxTurns && !summarised;
  const isLong = state.compaction.stubbedBefore > 0 || state.compaction.keptFrom > 0;
  if (!tooManyTurns && tokens <= limit && (!isLong || cuts.length)) return undefined;
  const cut = planCut(state, { limit, keepTurns, tooManyTurns, refused: false, maySummarise: !summarised });
  return cut && await withSideEffects(cut, state, scope);
}

/** The cut to make where a provider has refused the history. */
export function cutAfterRefusal(
  { state, cuts, summarised }: AgentContext,
  prepared: PreparedAgent,
): Cut | undefined {
  if (cuts.filter(({ refused }) => refused).length >= MOST_REFUSALS) return undefined;
  const { keepTurns = DEFAULTS.context.keepTurns } = prepared.agent.context ?? {};
  const limit = Math.floor(prepared.conversation(state).tokens / 2);
  return planCut(state, { limit, keepTurns, refused: true, maySummarise: !summarised });
}

/** The tokens that the history may take by our own estimate, which the host's counts so far correct. */
function limitOf(
  prepared: PreparedAgent,
  state: State,
  model: Model,
  window: number | undefined,
  { run: { team } }: Scope,
): number {
  const ofWindow = window &&
    Math.floor(
      Math.min(window * SHARE_OF_WINDOW, Math.max(window - (model.settings.maxTokens ?? 0), window / 2)),
    );
  const { maxTokens = ofWindow || DEFAULTS.context.maxTokens } = prepared.agent.context ?? {};
  const whole = Math.min(
    maxTokens,
    ofWindow
      ? Math.max(ofWindow, window! - (model.settings.maxTokens ?? DEFAULTS.model.maxTokens))
      : Infinity,
  ) / tokenScale(team, model);
  const left = whole - prepared.offer(state).tokens - READ_RESULT_TOKENS;
  return Math.floor(Math.max(left, whole * LEAST_SHARE_FOR_HISTORY));
}

/** A summary may leave out that something was done, so Troupe lists that itself. */
export async function withSideEffects(
  cut: Cut,
  { compaction }: State,
  scope: Scope,
): Promise<Cut> {
  const { run: { journal, marks }, step } = scope;
  if (cut.keptFrom === compaction.keptFrom) return cut;
  await journal.flush();
  const actions = journal.projection.actions.standingUnder(step.inherited.depth ? step.key : "");
  if (!actions.length) return cut;
  // Their arguments may come from conversations that this one has not seen.
  if (actions.some(({ key }) => stepKeyOf(key) !== step.key)) scope.mark(marks);
  const counts = Array.from(
    Map.groupBy(actions, ({ name }) => name),
    ([name, { length }]) => `${name} ${length}×`,
  );
  const lines = [
    `Side effects so far, which must not be repeated: ${counts.join(", ")}. The latest first:`,
    ...actions.reverse().map(describeAction),
  ];
  return { ...cut, sideEffects: startOf(lines.join("\n"), cut.limit * SIDE_EFFECTS) };
}

/** A cut that only shortens messages needs no summary, and is made at once. So is one that comes after the summary. */
export function afterCut({ state, cuts, summarised }: AgentContext, step: Scope, cut: Cut): Update {
  const changes = { cuts: [...cuts, cut], stepTaken: true };
  if (cut.keptFrom !== state.compaction.keptFrom && !summarised) return { next: "summarise", changes };
  // Each cut takes a summary's key, whether or not it has one.
  step.next("summary");
  return { next: "askAgain", changes: { ...changes, state: compact(state, step, cut) } };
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
      async perform(abort): Promise<Reply | WaitEntry> {
        const prompt = {
          system: SYSTEM,
          messages: [said(`${transcriptOf(state, cut)}\n\n${INSTRUCTION}`)],
          tools: [],
        };
        const reply = await askModel({
          scope,
          models: modelsOf(agentOf(step), step.run),
          purpose: "summary",
          prompt,
        }, abort);
        if (reply.type === "wait.opened") return reply;
        if (reply.data.stopReason === "end_turn" && reply.data.text.trim()) return reply;
        scope.note(reply);
        throw new AgentExecutionError("The model's summary was empty or cut off.");
      },
    },
    conclude: ({ data }) => ({ changes: { state: compact(state, step, cut, data.text), summarised: true } }),
  };
}

/** Applies a cut. Without a summary, the older messages stay unless the request would then not fit. */
function compact(state: State, scope: Scope, cut: Cut, text?: string): State {
  const before = state.compaction;
  const { stubbedBefore, pinned = [], clipped, sideEffects = before.sideEffects, limit } = cut;
  const drops = text !== undefined || (cut.mustDrop && cut.keptFrom > before.keptFrom);
  const whole = text ??
    [before.summary?.replace(NO_SUMMARY, "").trim(), NO_SUMMARY].filter(Boolean).join("\n\n");
  const summary = drops ? startOf(whole, Math.max(limit * SUMMARY, 100)) : before.summary;
  const keptFrom = drops ? cut.keptFrom : before.keptFrom;
  const compaction: Compaction = {
    summary,
    keptFrom,
    stubbedBefore,
    pinned,
    clipped,
    sideEffects: drops ? sideEffects : before.sideEffects,
  };
  const isShortened = (message: Message, index: number): boolean =>
    index >= keptFrom && shown(message, index, compaction) !== message &&
    (index >= before.stubbedBefore &&
      (index < stubbedBefore || clipped?.[index] !== before.clipped?.[index]));
  const [summarised, stubbed] = [keptFrom - before.keptFrom, state.messages.filter(isShortened).length];
  if (!summarised && !stubbed) return state;
  scope.next("compaction").note({ type: "context.compacted", data: { summary, summarised, stubbed } });
  return state.with({ compaction });
}

function transcriptOf({ messages, compaction }: State, { keptFrom, limit }: Cut): string {
  const older = messages.slice(compaction.keptFrom, keptFrom);
  const earlier = compaction.summary ? `[A summary of what came before]\n${compaction.summary}\n\n` : "";
  const lineOf = (message: Message, length: number): string => {
    if (message.role === "tool" || message.toolCalls) return middleCut(narrate(message), length);
    return message.role === "assistant"
      ? narrate(message)
      : `[${message.role} said]\n${textOf(message.content)}`;
  };
  let room = Math.max(limit * CHARACTERS_PER_TOKEN, SHORTEST_TRANSCRIPT);
  // Every step gets its share, and the request for the summary must fit too.
  const length = Math.min(LONGEST_RESULT, Math.max(100, room / older.length));
  const whole = earlier + older.map((message) => lineOf(message, length)).join("\n\n");
  while (room > SHORTEST_TRANSCRIPT / 8 && estimateTextTokens(middleCut(whole, room)) > limit) room *= 0.8;
  return middleCut(whole, room);
}

function middleCut(text: string, length: number): string {
  if (text.length <= length) return text;
  return `${text.slice(0, length / 2)}\n[…]\n${text.slice(-length / 2)}`.toWellFormed();
}
