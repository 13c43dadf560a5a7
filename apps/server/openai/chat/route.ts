import { requireName } from "../../names.ts";
import { type Route, route } from "../../route.ts";
import { converse, type Turn } from "../conversation.ts";
import { chatDialect } from "./dialect.ts";
import { ChatCompletion, type ChatMessage, ChatRequest } from "./schemas.ts";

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
  async handle(call) {
    const { body } = call;
    await requireName(call, body.model, "agent", "workflow");
    return await converse(call, body.messages.flatMap(toTurns), (runId) => chatDialect(runId, body));
  },
});

/** Calls of the client's own tools are left out. */
function toTurns({ role, content }: ChatMessage): Turn[] {
  if (role === "tool" || role === "function" || !content) return [];
  return [{ role, content }];
}
