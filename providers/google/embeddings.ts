import { camelCase } from "../../core/util/wire.ts";
import type { Endpoint } from "../endpoint.ts";
import { type Embed, estimateTokens, readWhole } from "../wire/embeddings.ts";
import { passedThrough } from "../wire/settings.ts";
import { geminiCaller } from "./client.ts";

interface Embedding {
  readonly values: number[];
  readonly statistics?: { token_count?: number };
}

/** Of `embedContent`, `batchEmbedContents` or `predict`, between which the SDK chooses. */
interface Reply {
  readonly embedding?: Embedding;
  readonly embeddings?: Embedding[];
  readonly predictions?: { embeddings: Embedding }[];
  readonly usageMetadata?: { promptTokenCount?: number };
}

const TASKS = { query: "RETRIEVAL_QUERY", document: "RETRIEVAL_DOCUMENT" } as const;

/** Google's embeddings, at Google AI and on Vertex AI. */
export function connect(endpoint: Endpoint): Embed {
  const call = geminiCaller(endpoint);
  return async ({ model, texts, purpose, settings }, signal) => {
    const extras = Object.entries(passedThrough(settings)).map(([key, value]) => [camelCase(key), value]);
    const config = { taskType: TASKS[purpose], ...Object.fromEntries(extras) };
    const contents = texts.map((text) => ({ parts: [{ text: text.toWellFormed() }] }));
    const sent = call(
      signal,
      (models, fetch) =>
        models.embedContent({ model, contents, config: { ...config, httpOptions: { fetch } } }),
    );
    return await readWhole<Reply>(endpoint, sent, (reply) => {
      const embeddings = reply.embedding
        ? [reply.embedding]
        : reply.embeddings ?? reply.predictions?.map(({ embeddings }) => embeddings) ?? [];
      const counted = embeddings.reduce((sum, { statistics }) => sum + (statistics?.token_count ?? 0), 0);
      return {
        vectors: embeddings.map(({ values }) => values),
        inputTokens: reply.usageMetadata?.promptTokenCount || counted || estimateTokens(texts),
      };
    });
  };
}
