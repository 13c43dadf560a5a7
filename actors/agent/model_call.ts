import type { ModelCall } from "../../core/contracts/plugin.ts";
import type { ModelInfo, ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import type { AgentDefinition } from "../../core/definition.ts";
import { ConfigurationError, LLMProviderError } from "../../core/errors.ts";
import type { DeltaEvent, RecordedEvents } from "../../core/events.ts";
import { through } from "../../core/middleware.ts";
import { estimateInputTokens, type Model, outputAllowance } from "../../core/model.ts";
import type { Budget, Spend } from "../../core/run/budget.ts";
import { type Fact, failureOf } from "../../core/run/facts.ts";
import type { Live } from "../../core/run/request.ts";
import type { RunContext, Scope } from "../../core/run/scope.ts";
import { now } from "../../core/time.ts";

export type Replied = Fact<"model.completed">;

/** A question for an agent's models. */
export interface Inquiry {
  readonly scope: Scope;
  /** Tried in order. */
  readonly models: readonly Model[];
  readonly purpose: RecordedEvents["model.completed"]["purpose"];
  readonly prompt: Omit<ModelRequest, "model" | "maxTokens" | "settings">;
  /** Whether the caller would rather shorten a history that is too long than try the next model. */
  canShorten?(): boolean;
}

/** By how much a budget's calls have outgrown their estimates, as where a host adds a prompt of its own. */
const underestimates = new WeakMap<Budget, number>();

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

export function unpriced({ id }: Model): ConfigurationError {
  return new ConfigurationError(
    `Cannot keep to a limit in dollars, as the price of ${id} is unknown. Give it under the provider's prices.`,
  );
}

export async function askModel(inquiry: Inquiry, live: Live): Promise<Replied> {
  const { scope, models, canShorten } = inquiry;
  for (let index = 0;; index++) {
    const model = models[index];
    try {
      return await askOne(model, inquiry, live);
    } catch (error) {
      const hopeless = live.aborted || !(error instanceof LLMProviderError) || index + 1 === models.length;
      if (hopeless || (error.overflow && canShorten?.())) throw error;
      scope.note({ type: "model.retrying", data: { model: model.id, error: failureOf(error), delayMs: 0 } });
    }
  }
}

export function streamDelta({ run, key, path }: Scope, type: DeltaEvent["type"], text: string): void {
  run.journal.stream({ type, runId: run.id, time: now(), key, path, text: run.team.secrets.redact(text) });
}

async function askOne(model: Model, { scope, purpose, prompt }: Inquiry, live: Live): Promise<Replied> {
  const { run, key, path } = scope;
  const { provider, name, settings } = model;
  const request: ModelRequest = { ...prompt, model: name, maxTokens: outputAllowance(settings), settings };
  const settle = run.budgets.length ? await reserve(run.budgets, model, request, live) : undefined;
  const startedAt = Date.now();
  let streamed = false;
  const show = (type: DeltaEvent["type"], piece: string): void => {
    if (!piece || purpose !== "reply" || live.aborted) return;
    streamed ||= type === "text.delta";
    streamDelta(scope, type, piece);
  };
  const stream: ReplyStream = {
    signal: live.signal,
    text: (piece) => show("text.delta", piece),
    thinking: (piece) => show("thinking.delta", piece),
    alive(): void {},
    retrying(error, delayMs): void {
      streamed = false;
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
  } catch (error) {
    settle?.();
    throw error;
  }
  settle?.(reply.usage);
  // A reply from a cache streams nothing, and readers of the deltas would miss it.
  if (!streamed) show("text.delta", reply.text);
  const {
    text,
    thinking,
    toolCalls,
    stopReason,
    native,
    usage: { inputTokens, outputTokens, cachedTokens },
  } = reply;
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

/** Holds the most that the call may use in every budget, and gives the function that settles them. */
async function reserve(
  budgets: readonly Budget[],
  model: Model,
  request: ModelRequest,
  live: Live,
): Promise<(usage?: ModelReply["usage"]) => void> {
  const { cost } = await model.provider.describe?.(model.name) ?? {};
  if (!cost && budgets.some(({ limit }) => limit.costUsd !== undefined)) throw unpriced(model);
  const spend = (usage: ModelReply["usage"]): Spend => (
    { tokens: usage.inputTokens + usage.outputTokens, costUsd: cost?.(usage) ?? 0 }
  );
  const estimate = estimateInputTokens(request);
  const held: ((used?: Spend) => void)[] = [];
  const settle = (usage?: ModelReply["usage"]): void => {
    held.forEach((release, index) => {
      const budget = budgets[index];
      if (usage) {
        underestimates.set(budget, Math.max(underestimates.get(budget) ?? 0, usage.inputTokens - estimate));
      }
      release(usage && spend(usage));
    });
  };
  try {
    for (const budget of budgets) {
      const inputTokens = estimate + (underestimates.get(budget) ?? 0);
      const most = spend({ inputTokens, outputTokens: request.maxTokens, cachedTokens: 0 });
      held.push(await budget.reserve(most, live.signal));
    }
  } catch (error) {
    settle();
    throw error;
  }
  return settle;
}
