import type { Part } from "../../../../mod.ts";
import { requireName } from "../../names.ts";
import { type Route, route } from "../../route.ts";
import { converse, type Turn } from "../conversation.ts";
import { imagePart, pdfPart } from "../files.ts";
import { chatDialect } from "./dialect.ts";
import { ChatCompletion, type ChatMessage, type ChatPart, ChatRequest } from "./schemas.ts";

export const CHAT_ROUTE: Route = route({
  id: "createChatCompletion",
  method: "post",
  path: "/v1/chat/completions",
  summary: "Chat with an agent or a workflow",
  access: "user",
  body: ChatRequest,
  reply: {
    description: "The answer, or with `stream` its chunks.",
    json: ChatCompletion,
    type: "text/event-stream",
  },
  refusals: [404, 409, 424, 429],
  handle(call) {
    const { host, body } = call;
    requireName(host.troupe, body.model, "agent", "workflow");
    return converse(call, body.messages.flatMap(toTurns), (runId) => chatDialect(runId, body));
  },
});

/** Calls of the client's own tools are left out. */
function toTurns({ role, content }: ChatMessage): Turn[] {
  if (role === "tool" || role === "function" || !content) return [];
  return [{ role, content: typeof content === "string" ? content : content.map(toPart) }];
}

function toPart(part: ChatPart): Part {
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text };
    case "refusal":
      return { type: "text", text: part.refusal };
    case "image_url":
      return imagePart(part.image_url.url);
    case "file":
      return pdfPart(part.file.file_data, part.file.filename);
  }
}
