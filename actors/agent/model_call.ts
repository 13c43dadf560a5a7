import type { ModelCall } from "../../core/contracts/plugin.ts";
import type { ModelInfo, ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { ConfigurationError, LLMProviderError } from "../../core/data/errors.ts";
import type { DeltaEvent, RecordedEvents } from "../../core/data/events.ts";
import { through } from "../../core/team/middleware.ts";
import { estimateInputTokens, type Model, outputAllowance } from "../../core/team/models.ts";
import { type EntryData, failureOf } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import type { RunContext, Scope } from "../../core/engine/scope.ts";
import { RedactedStream } from "../../core/team/secrets.ts";
import { now } from "../../core/util/time.ts";
import { reserve, type Settle } from "./reservation.ts";

export type Replied = EntryData<"model.completed">;

/** A question for an agent's models. */
export interface ModelQuery {
  readonly scope: Scope;
  /** Tried in order. */
  readonly models: readonly Model[];
  readonly purpose: RecordedEvents["model.completed"]["purpose"];
  readonly prompt: Omit<ModelRequest, "model" | "maxTokens" | "settings">;
  /** Whether the caller would rather shorten a history that is too long than try the next model. */
  canShorten?(): boolean;
}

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

export async function askModel(query: ModelQuery, live: Live): Promise<Replied> {
  const { scope, models, canShorten } = query;
  for (let index = 0;; index++) {
    const model = models[index];
    try {
      return await askOne(model, query, live);
    } catch (error) {
      const hopeless = live.aborted || !(error instanceof LLMProviderError) || index + 1 === models.length;
      if (hopeless || (error.overflow && canShorten?.())) throw error;
      scope.note({ type: "model.retrying", data: { model: model.id, error: failureOf(error), delayMs: 0 } });
    }
  }
}

/** Publishes what is written to it as deltas, until the effect is aborted. */
export function deltasOf({ run, key, path }: Scope, type: DeltaEvent["type"], live: Live): RedactedStream {
  return new RedactedStream(run.team.secrets, (text) => {
    if (!live.aborted) run.journal.stream({ type, runId: run.id, time: now(), key, path, text });
  });
}

async function askOne(model: Model, { scope, purpose, prompt }: ModelQuery, live: Live): Promise<Replied> {
  const { run, key, path } = scope;
  const { provider, name, settings } = model;
  const request: ModelRequest = { ...prompt, model: name, maxTokens: outputAllowance(settings), settings };
  const settle = run.budgets.length ? await reserveFor(request, model, run, live) : undefined;
  const startedAt = Date.now();
  let streamed = false;
  const words = purpose === "reply" ? deltasOf(scope, "text.delta", live) : undefined;
  const thoughts = words && deltasOf(scope, "thinking.delta", live);
  const stream: ReplyStream = {
    signal: live.signal,
    text(piece): void {
      if (!piece) return;
      streamed = true;
      words?.write(piece);
    },
    thinking: (piece) => void (piece && thoughts?.write(piece)),
    alive(): void {},
    retrying(error, delayMs): void {
      streamed = false;
      words?.discard();
      thoughts?.discard();
      scope.note({ type: "model.retrying", data: { model: model.id, error: failureOf(error), delayMs } });
    },
  };
  const call: ModelCall = { runId: run.id, key, path, provider: provider.name, request, stream };
  const layers = run.team.middleware.map((each) => each.model?.bind(each));
  let reply: ModelReply;
  let info: ModelInfo | undefined;
  try {
    [reply, info] = await Promise.all([
      through(layers, call, (each) => provider.stream(each.request, each.stream)),
      provider.describe?.(name),
    ]);
    checkReply(reply, model);
  } catch (error) {
    settle?.();
    throw error;
  }
  settle?.([reply.usage]);
  // A reply from a cache streams nothing, and readers of the deltas would miss it.
  if (!streamed) stream.text(reply.text);
  thoughts?.end();
  words?.end();
  const { text, thinking, toolCalls, stopReason, native } = reply;
  const { inputTokens, outputTokens, cachedTokens } = reply.usage;
  return {
    type: "model.completed",
    data: {
      model: model.id,
      purpose,
      text,
      ...(thinking && { thinking }),
      toolCalls,
      stopReason,
      usage: { inputTokens, outputTokens, cachedTokens },
      costUsd: info?.cost?.(reply.usage) ?? null,
      durationMs: Date.now() - startedAt,
      ...(native !== undefined &&
        { detail: { native: { provider: provider.name, model: name, payload: native } } }),
    },
  };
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

async function reserveFor(request: ModelRequest, model: Model, run: RunContext, live: Live): Promise<Settle> {
  const { cost } = await model.provider.describe?.(model.name) ?? {};
  const foreseen = { inputTokens: estimateInputTokens(request), outputTokens: request.maxTokens };
  return await reserve(run.budgets, model.id, cost, foreseen, live);
}
