import type { Endpoint } from "../endpoint.ts";
import { type Ask, asker } from "../wire/protocol.ts";
import { ChatReader } from "./chat_reply.ts";
import { chatBody } from "./chat_request.ts";
import { openaiSender } from "./client.ts";

/** Chat Completions, which most hosts speak. */
export function connect(endpoint: Endpoint): Ask {
  const send = openaiSender(endpoint, "/chat/completions");
  return asker(endpoint, chatBody, send, (request, stream) => new ChatReader(endpoint, request, stream));
}
