import { DEFAULTS } from "../../core/team/defaults.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import type { ToolCall } from "../../core/data/message.ts";
import { estimateTextTokens, type Model } from "../../core/team/models.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import { type Completed, completed, type Recorded } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { Secrets } from "../../core/team/secrets.ts";
import { type AgentFrame, paragraphs, type PreparedAgent } from "./prepare.ts";
import { type Cut, planCut } from "./compaction.ts";
import { askModel, modelsOf, type Replied } from "./model_call.ts";
import { outputInvalid, readOutput } from "./output.ts";

/** What an agent knows when it asks for its next reply. */
export interface Turn extends AgentFrame {
  readonly prepared: PreparedAgent;
  /** The plan that it settled on, if it plans. */
  readonly plan?: string;
  /** The replies that it has had. */
  readonly replies: number;
  /** How often it has been told that its answer does not fit the schema. */
  readonly corrections: number;
  /** The cuts that it has made for this reply. */
  readonly cuts: readonly Cut[];
  /** Whether one of them asked for a summary. */
  readonly summarised: boolean;
}

/** A reply, or the cut to make before asking. */
export type Thought = Replied | Completed<Cut>;

/** No model's window is so small that a shorter history needs it looked up. */
const SMALLEST_LIMIT = 1500;
const SHARE_OF_WINDOW = 0.75;

export const think: EffectLogic<Turn, Recorded<Thought>> = fromEffect((turn: Turn) => {
  const scope = turn.scope.next("model");
  return { scope, hash: () => turn.prepared.hash(turn.state), perform: (live) => ask(turn, scope, live) };
});

export function maxIterationsOf({ agent }: AgentFrame): number {
  return agent.maxIterations ?? DEFAULTS.maxIterations;
}

async function ask(turn: Turn, scope: Scope, live: Live): Promise<Thought> {
  const { agent, state, prepared, plan, cuts } = turn;
  const models = modelsOf(agent, scope.run);
  const conversation = prepared.conversation(state);
  const cutTo = (limit: number, refused: boolean): Cut | undefined =>
    planCut(state, agent.context ?? {}, { limit, refused, maySummarise: !turn.summarised });

  if (!cuts.length) {
    const { maxTurns = DEFAULTS.context.maxTurns, maxTokens } = agent.context ?? {};
    const tooManyTurns = conversation.turns > maxTurns;
    if (tooManyTurns || conversation.tokens > (maxTokens ?? SMALLEST_LIMIT)) {
      const limit = maxTokens ?? await limitOf(models[0], prepared);
      const cut = (tooManyTurns || conversation.tokens > limit) && cutTo(limit, false);
      if (cut) return completed(cut);
    }
  }

  const mustAnswer = agent.outputSchema !== undefined && turn.replies + 1 >= maxIterationsOf(turn);
  const prompt = {
    system: paragraphs(prepared.system, ...conversation.notices, plan && `Follow this plan:\n${plan}`),
    messages: conversation.messages.slice(),
    tools: prepared.tools,
    outputSchema: prepared.outputSchema,
    toolChoice: mustAnswer && prepared.tools.length ? "none" as const : undefined,
  };
  const halved = (): Cut | undefined =>
    cuts.some(({ refused }) => refused) ? undefined : cutTo(Math.floor(conversation.tokens / 2), true);
  let reply: Replied;
  try {
    reply = await askModel({ scope, models, purpose: "reply", prompt, canShorten: () => !!halved() }, live);
  } catch (error) {
    const cut = error instanceof LLMProviderError && error.overflow && halved();
    if (cut) return completed(cut);
    throw error;
  }
  reply = withCalls(reply, conversation.withUniqueIds(reply.data.toolCalls), scope.run.team.secrets);
  const answers = mustAnswer || !reply.data.toolCalls.length || reply.data.stopReason === "refusal";
  return agent.outputSchema && answers ? await withOutput(reply, turn, scope) : reply;
}

/** Calls run as they are recorded, so those whose arguments the journal is going to redact are marked. */
function withCalls({ type, data }: Replied, toolCalls: readonly ToolCall[], secrets: Secrets): Replied {
  const redacted = toolCalls.filter((call) => secrets.redactJson(call.arguments) !== call.arguments);
  if (!redacted.length) return { type, data: { ...data, toolCalls } };
  const detail = { ...data.detail, redacted: redacted.map(({ id }) => id) };
  return { type, data: { ...data, toolCalls, detail } };
}

/** The tokens that the history may take: a share of the window, less what the prompt and the tools need. */
async function limitOf({ provider, name }: Model, { system, tools }: PreparedAgent): Promise<number> {
  const { window } = await provider.describe?.(name) ?? {};
  const whole = window ? Math.floor(window * SHARE_OF_WINDOW) : DEFAULTS.context.maxTokens;
  return whole - estimateTextTokens(system + JSON.stringify(tools));
}

async function withOutput(reply: Replied, { agent, corrections }: Turn, scope: Scope): Promise<Replied> {
  const { text, toolCalls, stopReason, detail } = reply.data;
  const { output, invalid } = toolCalls.length
    ? { output: undefined, invalid: "No more tools can be called, and an answer is due." }
    : await readOutput(agent.outputSchema!, text);
  if (invalid === undefined) return { ...reply, data: { ...reply.data, detail: { ...detail, output } } };
  if (corrections < DEFAULTS.outputRetries && stopReason !== "refusal") {
    return { ...reply, data: { ...reply.data, detail: { ...detail, invalid } } };
  }
  // The reply was paid for, but as it is not the outcome, a resume asks again.
  scope.note(reply);
  const why = {
    refusal: "The model refused.",
    max_tokens: "It was cut off: raise max_tokens.",
    end_turn: invalid,
  };
  throw outputInvalid(agent.name, why[stopReason]);
}
