import type { CreateEmbeddingResponse } from "openai/resources/embeddings";
import type { Endpoint } from "../endpoint.ts";
import { type Embed, estimateTokens, post } from "../wire/embeddings.ts";
import { passedThrough } from "../wire/settings.ts";
import { openaiSender } from "./client.ts";

/** OpenAI's embeddings, which most hosts copy. Not all of them know base64, so the numbers come as JSON. */
export function connect(endpoint: Endpoint): Embed {
  const send = openaiSender(endpoint, "/embeddings");
  return async ({ model, texts, settings }, signal) => {
    const body = { model, input: texts, encoding_format: "float", ...passedThrough(settings) };
    const { data = [], usage } = await post<Partial<CreateEmbeddingResponse>>(endpoint, send, body, signal);
    return {
      vectors: data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding),
      inputTokens: usage?.prompt_tokens || usage?.total_tokens || estimateTokens(texts),
    };
  };
}
