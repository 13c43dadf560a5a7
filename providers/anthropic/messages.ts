import { LLMProviderError } from "../../core/data/errors.ts";
import type { Endpoint } from "../endpoint.ts";
import { type Ask, exchange } from "../wire/protocol.ts";
import { anthropicSender } from "./client.ts";
import { MessagesReader } from "./reply.ts";
import { messagesBody } from "./request.ts";
import { sealOf } from "./seal.ts";

const MOST_PAUSES = 8;

/** Anthropic's Messages API, at Anthropic, on Bedrock and on Vertex AI. */
export async function connect(endpoint: Endpoint): Promise<Ask> {
  const send = await anthropicSender(endpoint);
  return async (request, stream) => {
    const reader = new MessagesReader(endpoint, request, stream);
    // A paused turn goes on when it is sent back as far as it got.
    for (let pauses = 0; pauses <= MOST_PAUSES; pauses++) {
      await exchange(endpoint, send, messagesBody(endpoint, request, reader.blocks), reader, stream);
      if (!reader.resume()) return reader.finish(() => sealOf(request));
    }
    throw new LLMProviderError(`${endpoint.provider} paused one reply more than ${MOST_PAUSES} times.`);
  };
}
