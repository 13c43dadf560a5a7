import type { Endpoint } from "../endpoint.ts";
import { type Ask, asker } from "../wire/protocol.ts";
import { openaiSender } from "./client.ts";
import { ResponsesReader } from "./responses_reply.ts";
import { responsesBody } from "./responses_request.ts";

/** The Responses API, with nothing stored at the host. */
export async function connect(endpoint: Endpoint): Promise<Ask> {
  const send = await openaiSender(endpoint, "/responses");
  return asker(
    endpoint,
    responsesBody,
    send,
    (request, stream) => new ResponsesReader(endpoint, request, stream),
  );
}
