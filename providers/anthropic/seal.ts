// A thinking block's signature is bound to the system prompt, the tools and the messages before it. Each
// reply is sealed with a digest of those, and its thinking goes back only while the seal still fits.
import type { ModelRequest } from "../../core/contracts/provider.ts";
import { digest } from "../../core/util/digest.ts";
import type { Message } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { layoutOf } from "../wire/layout.ts";

function opening({ system, tools }: ModelRequest): string {
  const declared = tools.map(({ name, description, parameters }) => [name, description, parameters]);
  return digest(system + digest(JSON.stringify(declared)));
}

function extend(seal: string, { role, content, toolCalls, toolCallId, isError }: Message): string {
  return digest(seal + digest(JSON.stringify([role, content, toolCalls, toolCallId, isError])));
}

export function sealOf(request: ModelRequest): string {
  return request.messages.reduce(extend, opening(request));
}

export function withoutStaleThinking(request: ModelRequest, endpoint: Endpoint): readonly Message[] {
  if (!request.messages.some(({ native }) => native)) return request.messages;
  let seal = opening(request);
  return request.messages.map((message) => {
    const stale = message.native && layoutOf(message, endpoint)?.seal !== seal;
    seal = extend(seal, message);
    return stale ? { ...message, native: undefined } : message;
  });
}
