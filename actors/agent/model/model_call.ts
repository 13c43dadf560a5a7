import type { ModelCall } from "../../../core/contracts/plugin.ts";
import type { ModelReply, ModelRequest, ReplyStream } from "../../../core/contracts/provider.ts";
import { ConfigurationError, failureOf, LLMProviderError } from "../../../core/data/errors.ts";
import type { DeltaEvent, RecordedEvents } from "../../../core/data/events.ts";
import type { TokenUsage } from "../../../core/data/result.ts";
import type { Abort, WaitEntry } from "../../../core/engine/request.ts";
import type { RunContext, Scope } from "../../../core/engine/scope.ts";
import type { PackedRequest } from "../../../core/journal/entries.ts";
import type { AgentDefinition } from "../../../core/team/definition.ts";
import { through } from "../../../core/team/middleware.ts";
import {
  estimateInputTokens,
  leastOutputAllowance,
  type Model,
  outputAllowance,
} from "../../../core/team/models.ts";
import { RedactedStream } from "../../../core/team/secrets.ts";
import { marksOfTool } from "../../../core/team/sources.ts";
import { now } from "../../../core/util/time.ts";
import type { Reply } from "../context.ts";
import { throughOutage } from "./outages.ts";
import { packRequest } from "./request_log.ts";
import { reserve } from "./reservation.ts";
import { learnTokenScale, tokenScale } from "./token_scale.ts";

/** A question for an agent's models. */
export interface ModelQuery {
  readonly scope: Scope;
  /** Tried in order. */
  readonly models: readonly Model[];
  readonly purpose: RecordedEvents["model.completed"]["purpose"];
  readonly prompt: Omit<ModelRequest, "model" | "maxTokens" | "settings">;
  /** An estimate of the prompt, where the caller has one. */
  readonly inputTokens?: number;
  /** Whether the agent has had a reply, after which `tool_choice` no longer forces a call. */
  readonly hasCalled?: boolean;
  /** Whether the caller would rather shorten a history that is too long than try the next model. */
  canShorten?(): boolean;
}

const CHARACTERS_PER_TOKEN = 4;

/** The agent's model, then its fallbacks. */
export function modelsOf(
  agent: AgentDefinition,
  { team, model }: Pick<RunContext, "team" | "model">,
): Model[] {
  const first = team.modelOf(agent, model);
  if (first) return [first, ...(agent.fallback ?? []).map((spec) => team.model(spec))];
  throw new ConfigurationError(
    `The agent "${agent.name}" has no model. Give it one, set defaults.model, or pass --model PROVIDER/NAME.`,
  );
}

/** In the background, it gives a wait where all the models have an outage. */
export function askModel(query: ModelQuery, abort: Abort): Promise<Reply | WaitEntry> {
  return throughOutage(query.scope, query.models, () => askInTurn(query, abort));
}

/** Asks each model until one replies. */
export async function askInTurn(query: ModelQuery, abort: Abort): Promise<Reply> {
  const { scope, models, canShorten } = query;
  for (const model of models.slice(0, -1)) {
    try {
      return await askOne(model, query, abort);
    } catch (error) {
      if (abort.aborted || !(error instanceof LLMProviderError) || (error.overflow && canShorten?.())) {
        throw error;
      }
      scope.note({ type: "model.retrying", data: { model: model.id, error: failureOf(error), delayMs: 0 } });
    }
  }
  return await askOne(models.at(-1)!, query, abort);
}

/** Publishes what is written to it as deltas, until the effect is aborted. */
export function deltasOf({ run, key, path }: Scope, type: DeltaEvent["type"], abort: Abort): RedactedStream {
  return new RedactedStream(run.secrets, (text) => {
    if (!abort.aborted) run.journal.stream({ type, runId: run.id, time: now(), key, path, text });
  });
}

async function askOne(model: Model, query: ModelQuery, abort: Abort): Promise<Reply> {
  const { scope, purpose, prompt } = query;
  const { run, key, path } = scope;
  const { provider, name, settings } = model;
  const info = await provider.describe?.(name) ?? {};
  const inputTokens = query.inputTokens ?? estimateInputTokens(prompt);
  const allowance = {
    most: outputAllowance(settings, info, inputTokens * tokenScale(run.team, model)),
    least: leastOutputAllowance(settings),
  };
  const reservation = run.owner.budgets.length
    ? await reserve(scope, model.id, info.cost, inputTokens, allowance, abort, { ...prompt, settings })
    : undefined;
  const toolChoice = prompt.toolChoice ?? toolChoiceOf(model, query);
  const request: ModelRequest = {
    ...prompt,
    toolChoice,
    model: name,
    maxTokens: reservation?.maxTokens ?? allowance.most,
    ...reservation?.maxSearches && { maxSearches: reservation.maxSearches },
    settings,
  };

  const startedAt = Date.now();
  const words = purpose === "reply" ? deltasOf(scope, "text.delta", abort) : undefined;
  const thoughts = words && deltasOf(scope, "thinking.delta", abort);
  let spoke = false;
  let streamed = 0;

  /** A stream that breaks off reports no usage, but what it delivered is charged all the same. */
  function countBrokenStream(): TokenUsage[] {
    if (!streamed) return [];
    const usage = { inputTokens, outputTokens: Math.ceil(streamed / CHARACTERS_PER_TOKEN), cachedTokens: 0 };
    streamed = 0;
    scope.note({
      type: "effect.spent",
      data: { model: model.id, usage, costUsd: info.cost?.(usage) ?? null },
    });
    return [usage];
  }

  /** Where the run has limits, a call that its process does not outlive is charged all that it could use. */
  async function recordReservation(): Promise<void> {
    const usage = { inputTokens, outputTokens: request.maxTokens, cachedTokens: 0 };
    const data = { model: model.id, usage, costUsd: info.cost?.(usage) ?? null };
    await run.journal.append(scope, { type: "effect.reserved", data });
  }

  const stream: ReplyStream = {
    signal: abort.signal,
    text(piece): void {
      if (!piece) return;
      spoke = true;
      streamed += piece.length;
      words?.write(piece);
    },
    thinking(piece): void {
      if (!piece) return;
      streamed += piece.length;
      thoughts?.write(piece);
    },
    alive: (characters = 0) => void (streamed += characters),
    retrying(error, delayMs): Promise<void> | undefined {
      spoke = false;
      words?.discard();
      thoughts?.discard();
      scope.note({ type: "model.retrying", data: { model: model.id, error: failureOf(error), delayMs } });
      const used = countBrokenStream();
      return used.length ? reservation?.renew(used).then(recordReservation) : undefined;
    },
  };
  const call: ModelCall = {
    runId: run.id,
    key,
    path,
    provider: provider.name,
    request,
    stream,
    context: run.subject,
  };
  const layers = run.team.middleware.map((each) => each.model?.bind(each));
  /** As middleware left it. */
  let sent = request;
  let standIn: ModelReply | undefined;

  async function send(each: ModelCall): Promise<ModelReply> {
    sent = each.request;
    const effect = run.harness && run.dispatcher.open.get(key)?.effect;
    standIn = run.harness && await run.harness.reply({ key, model: model.id, request: sent, effect });
    return standIn ?? await provider.stream(sent, each.stream);
  }

  // It is counted at once, as the run may be released before the provider has heard of the abort.
  abort.onAbort(() => {
    const used = countBrokenStream();
    reservation?.settle(used);
  });
  let reply: ModelReply;
  try {
    if (reservation && !run.harness) await recordReservation();
    // A cancel may have returned while the store was asked for the budget.
    if (abort.aborted) throw abort.signal.reason;
    reply = await through(layers, call, send);
    // A recorded reply has been through the middleware already.
    reply = standIn ?? reply;
    checkReply(reply, model);
  } catch (error) {
    const used = countBrokenStream();
    reservation?.settle(used);
    if (!abort.aborted) scope.note({ type: "effect.asked", data: { request: packRequest(scope, sent) } });
    throw error;
  }
  streamed = 0;
  reservation?.settle(standIn ? [] : [reply.usage]);
  if (abort.aborted) throw abort.signal.reason;
  // What a hosted search found counts as input, and says nothing of how the host counts ours.
  if (!reply.usage.webSearches) learnTokenScale(run.team, model, inputTokens, reply.usage.inputTokens);
  // Some models search by themselves.
  if (reply.citations?.length && !prompt.tools.some(({ hosted }) => hosted)) {
    scope.mark(marksOfTool(run.team, { name: "web_search", untrusted: true, private: false }));
  }
  // A reply from a cache streams nothing, and readers of the deltas would miss it.
  if (!spoke) stream.text(reply.text);
  thoughts?.end();
  words?.end();
  return entryOf(reply, model, packRequest(scope, sent), {
    purpose,
    costUsd: reply.usage.costUsd ?? info.cost?.(reply.usage) ?? null,
    durationMs: Date.now() - startedAt,
  });
}

/** A forced call holds for an agent's first reply alone, or the agent could never answer. */
function toolChoiceOf(
  { settings: { toolChoice = "auto" } }: Model,
  query: ModelQuery,
): ModelRequest["toolChoice"] {
  const { tools } = query.prompt;
  if (toolChoice === "auto" || query.purpose !== "reply") return undefined;
  if (toolChoice === "none") return tools.length ? "none" : undefined;
  if (query.hasCalled) return undefined;
  if (toolChoice === "required") return tools.length ? "required" : undefined;
  if (tools.some(({ name }) => name === toolChoice)) return { name: toolChoice };
  throw new ConfigurationError(
    `The tool_choice "${toolChoice}" is not among the tools of "${query.scope.path.at(-1)}".`,
  );
}

function entryOf(
  reply: ModelReply,
  model: Model,
  request: PackedRequest,
  rest: Pick<Reply["data"], "purpose" | "costUsd" | "durationMs">,
): Reply {
  const { text, thinking, toolCalls, stopReason, native, citations, responseModel, responseId } = reply;
  const { inputTokens, outputTokens, cachedTokens, cacheWriteTokens, reasoningTokens, webSearches } =
    reply.usage;
  const usage: { -readonly [Key in keyof TokenUsage]: TokenUsage[Key] } = {
    inputTokens,
    outputTokens,
    cachedTokens,
  };
  if (cacheWriteTokens) usage.cacheWriteTokens = cacheWriteTokens;
  if (reasoningTokens) usage.reasoningTokens = reasoningTokens;
  if (webSearches) usage.webSearches = webSearches;
  const data: { -readonly [Key in keyof Reply["data"]]: Reply["data"][Key] } = {
    model: model.id,
    text,
    toolCalls,
    stopReason,
    usage,
    ...rest,
  };
  if (thinking) data.thinking = thinking;
  if (citations?.length) data.citations = citations;
  if (responseModel) data.responseModel = responseModel;
  if (responseId) data.responseId = responseId;
  data.detail = native === undefined
    ? { request }
    : { request, native: { provider: model.provider.name, model: model.name, payload: native } };
  return { type: "model.completed", data };
}

/** A plugin's reply that is not whole would be recorded for good, and a count that is no number passes any budget. */
function checkReply(reply: ModelReply | undefined, { id }: Model): void {
  const { text, toolCalls, usage } = reply ?? {};
  const counted = usage && Number.isFinite(usage.inputTokens + usage.outputTokens);
  if (typeof text === "string" && Array.isArray(toolCalls) && counted) return;
  throw new LLMProviderError(
    `The reply of ${id} lacks its text, toolCalls or usage. Check what its provider and any middleware return.`,
    { code: "provider_rejected" },
  );
}
