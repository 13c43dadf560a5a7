import type { Endpoint } from "../endpoint.ts";
import { type Ask, asker } from "../wire/protocol.ts";
import { ChatReader } from "./chat_reply.ts";
import { chatBody } from "./chat_request.ts";
import { openaiSender } from "./client.ts";

/** Chat Completions, which most hosts speak. */
export async function connect(endpoint: Endpoint): Promise<Ask> {
  const send = await openaiSender(endpoint, "/chat/completions");
  return asker(endpoint, chatBody, send, (request, stream) => new ChatReader(endpoint, request, stream));
}
