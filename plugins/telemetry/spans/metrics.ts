import type { Attributes, Histogram, Meter } from "@opentelemetry/api";
import { splitModelId } from "../../../core/team/models.ts";
import { modelRequest, type Reply } from "./conventions.ts";

// The buckets that the conventions advise: tokens by fours from 1, and seconds by twos from 0.01.
const TOKEN_BUCKETS = Array.from({ length: 14 }, (_, power) => 4 ** power);
const SECOND_BUCKETS = Array.from({ length: 14 }, (_, power) => 2 ** power / 100);

/** The two histograms that the GenAI conventions give a client of models. */
export class ModelMetrics {
  readonly #tokens: Histogram;
  readonly #duration: Histogram;

  constructor(meter: Meter) {
    this.#tokens = meter.createHistogram("gen_ai.client.token.usage", {
      description: "Tokens that a model call read or wrote",
      unit: "{token}",
      advice: { explicitBucketBoundaries: TOKEN_BUCKETS },
    });
    this.#duration = meter.createHistogram("gen_ai.client.operation.duration", {
      description: "How long a model call took",
      unit: "s",
      advice: { explicitBucketBoundaries: SECOND_BUCKETS },
    });
  }

  replied({ model, responseModel, usage, durationMs }: Reply): void {
    const { provider = "", name } = splitModelId(model);
    const attributes = {
      ...attributesOf(provider, name),
      ...responseModel && { "gen_ai.response.model": responseModel },
    };
    this.#tokens.record(usage.inputTokens, { ...attributes, "gen_ai.token.type": "input" });
    this.#tokens.record(usage.outputTokens, { ...attributes, "gen_ai.token.type": "output" });
    this.#duration.record(durationMs / 1000, attributes);
  }

  failed(provider: string, model: string, code: string, durationMs: number): void {
    this.#duration.record(durationMs / 1000, { ...attributesOf(provider, model), "error.type": code });
  }
}

function attributesOf(provider: string, model: string): Attributes {
  const { attributes } = modelRequest(provider, { model });
  return Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));
}
