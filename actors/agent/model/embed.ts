import type { Embed } from "../../../core/contracts/tool.ts";
import type { Abort } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { estimateTextTokens } from "../../../core/team/models.ts";
import { reserve } from "./reservation.ts";

const NO_OUTPUT = { most: 0, least: 0 };

/** What a tool or a capability makes embeddings with, where the team has a model for them. */
export function embedderFor(scope: Scope, abort: Abort): Embed | undefined {
  const { team, secrets } = scope.run;
  const spec = team.settings.embeddings?.model;
  if (spec === undefined) return undefined;
  return async (given, purpose, signal) => {
    const { id, provider, name, settings } = team.model(spec);
    const texts = given.map((text) => secrets.redact(text));
    const { cost } = await provider.describe?.(name) ?? {};
    const estimate = texts.reduce((tokens, text) => tokens + estimateTextTokens(text), 0);
    const { settle } = await reserve(scope, id, cost, estimate, NO_OUTPUT, abort);
    const { vectors, inputTokens } = await provider.embed!(
      { model: name, texts, purpose, settings },
      signal ? AbortSignal.any([abort.signal, signal]) : abort.signal,
    ).catch((error) => {
      settle();
      throw error;
    });
    const usage = { inputTokens, outputTokens: 0, cachedTokens: 0 };
    settle([usage]);
    scope.note({ type: "effect.spent", data: { model: id, usage, costUsd: cost?.(usage) ?? null } });
    return vectors.map((vector) => Float32Array.from(vector));
  };
}
