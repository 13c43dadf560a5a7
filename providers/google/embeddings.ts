import type { Endpoint } from "../endpoint.ts";
import { type Embed, estimateTokens, post } from "../wire/embeddings.ts";
import { passedThrough } from "../wire/settings.ts";
import { geminiSender, resourceOf } from "./client.ts";

interface BatchReply {
  readonly embeddings?: { values: number[] }[];
  readonly usageMetadata?: { promptTokenCount?: number };
}

interface PredictReply {
  readonly predictions?: { embeddings: { values: number[]; statistics?: { token_count?: number } } }[];
}

const TASKS = { query: "RETRIEVAL_QUERY", document: "RETRIEVAL_DOCUMENT" } as const;

/** Google's embeddings. On Vertex AI, the models from before Gemini have a method of their own. */
export function connect(endpoint: Endpoint): Embed {
  return endpoint.gcp && !endpoint.model.includes("gemini")
    ? predict(endpoint)
    : batchEmbedContents(endpoint);
}

function batchEmbedContents(endpoint: Endpoint): Embed {
  const send = geminiSender(endpoint, "batchEmbedContents");
  const model = resourceOf(endpoint);
  return async ({ texts, purpose, settings }, signal) => {
    const config = { taskType: TASKS[purpose], ...passedThrough(settings) };
    const requests = texts.map((text) => ({
      model,
      content: { parts: [{ text }] },
      ...endpoint.gcp ? { embedContentConfig: config } : config,
    }));
    const { embeddings = [], usageMetadata } = await post<BatchReply>(endpoint, send, { requests }, signal);
    return {
      vectors: embeddings.map(({ values }) => values),
      inputTokens: usageMetadata?.promptTokenCount || estimateTokens(texts),
    };
  };
}

function predict(endpoint: Endpoint): Embed {
  const send = geminiSender(endpoint, "predict");
  return async ({ texts, purpose, settings }, signal) => {
    const instances = texts.map((content) => ({ content, task_type: TASKS[purpose] }));
    const body = { instances, parameters: passedThrough(settings) };
    const { predictions = [] } = await post<PredictReply>(endpoint, send, body, signal);
    const embeddings = predictions.map(({ embeddings }) => embeddings);
    const counted = embeddings.reduce((tokens, { statistics }) => tokens + (statistics?.token_count ?? 0), 0);
    return { vectors: embeddings.map(({ values }) => values), inputTokens: counted || estimateTokens(texts) };
  };
}
