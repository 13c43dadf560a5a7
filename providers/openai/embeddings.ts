import type { CreateEmbeddingResponse } from "openai/resources/embeddings";
import type { Endpoint } from "../endpoint.ts";
import { type Embed, estimateTokens, readWhole } from "../wire/embeddings.ts";
import { stringify } from "../wire/json.ts";
import { passedThrough } from "../wire/settings.ts";
import { openaiSender } from "./client.ts";

type Reply = Partial<CreateEmbeddingResponse>;

/** OpenAI's embeddings, which most hosts copy. Not all of them know base64, so the numbers come as JSON. */
export async function connect(endpoint: Endpoint): Promise<Embed> {
  const send = await openaiSender(endpoint, "/embeddings");
  return async ({ model, texts, settings }, signal) => {
    const body = stringify({ model, input: texts, encoding_format: "float", ...passedThrough(settings) });
    return await readWhole<Reply>(endpoint, send(body, signal), ({ data = [], usage }) => ({
      vectors: data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding),
      inputTokens: usage?.prompt_tokens || usage?.total_tokens || estimateTokens(texts),
    }));
  };
}
