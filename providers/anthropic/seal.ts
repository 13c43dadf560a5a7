import { cached } from "../../core/util/cached.ts";
// A thinking block's signature is bound to the system prompt, the tools and the messages before it. Each
// reply is sealed with a digest of those, and its thinking goes back only while the seal still fits.
import type { ModelRequest } from "../../core/contracts/provider.ts";
import { digest } from "../../core/util/digest.ts";
import type { Message } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { layoutOf } from "../wire/layout.ts";

const digestOfTools = cached((tools: ModelRequest["tools"]) =>
  digest(JSON.stringify(tools.map(({ name, description, parameters }) => [name, description, parameters])))
);
const digestOfMessage = cached(({ role, content, toolCalls, toolCallId, isError }: Message) =>
  digest(JSON.stringify([role, content, toolCalls, toolCallId, isError]))
);
const withoutNative = cached((message: Message): Message => ({ ...message, native: undefined }));

function opening({ system, tools }: ModelRequest): string {
  return digest(system + digestOfTools(tools));
}

function extend(seal: string, message: Message): string {
  return digest(seal + digestOfMessage(message));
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
    return stale ? withoutNative(message) : message;
  });
}
