import type { Endpoint } from "../endpoint.ts";
import { type Ask, asker, type Send } from "../wire/protocol.ts";
import { geminiCaller } from "./client.ts";
import { GeminiReader } from "./reply.ts";
import { geminiBody } from "./request.ts";

/** The Gemini API, at Google AI and on Vertex AI. */
export function connect(endpoint: Endpoint): Ask {
  const call = geminiCaller(endpoint);
  // The SDK drops the fields that it does not know, so the whole body goes as `extraBody`, over empty contents.
  const send: Send = (body, signal) =>
    call(signal, (models, fetch) =>
      models.generateContentStream({
        model: endpoint.model,
        contents: "",
        config: { automaticContinuation: false, httpOptions: { extraBody: JSON.parse(body), fetch } },
      }));
  return asker(endpoint, geminiBody, send, (request, stream) => new GeminiReader(endpoint, request, stream));
}
