import type { Endpoint } from "../endpoint.ts";
import { type Ask, asker } from "../wire/protocol.ts";
import { geminiSender } from "./client.ts";
import { GeminiReader } from "./reply.ts";
import { geminiBody } from "./request.ts";

/** The Gemini API, at Google AI and on Vertex AI. */
export function connect(endpoint: Endpoint): Ask {
  const send = geminiSender(endpoint, "streamGenerateContent?alt=sse");
  return asker(endpoint, geminiBody, send, (request, stream) => new GeminiReader(endpoint, request, stream));
}
