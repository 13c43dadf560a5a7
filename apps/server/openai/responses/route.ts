import { authorize, viewOfRun } from "../../access/rules.ts";
import { HttpError } from "../../errors.ts";
import { requireName } from "../../names.ts";
import { type Route, route, type Visit } from "../../route.ts";
import { converse, type Turn } from "../conversation.ts";
import { answerOf } from "../replies.ts";
import { MESSAGE_PREFIX, ResponsesDialect } from "./dialect.ts";
import { type InputItem, ModelResponse, ResponseRequest } from "./schemas.ts";

export const RESPONSES_ROUTE: Route = route({
  id: "createResponse",
  method: "post",
  path: "/v1/responses",
  summary: "Ask an agent or a workflow, as the Responses API does",
  access: "user",
  body: ResponseRequest,
  reply: {
    description: "The answer, or with `stream` its events.",
    json: ModelResponse,
    type: "text/event-stream",
  },
  refusals: [404, 409, 424, 429],
  async handle(call) {
    const { model, instructions, input } = call.body;
    await requireName(call, model, "agent", "workflow");
    const items: InputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
    requireDistinctReferences(items);
    const turns: Turn[] = [{ role: "system", content: instructions ?? "" }];
    for (const item of items) {
      if ("id" in item) {
        turns.push({ role: "assistant", content: await earlierAnswer(call, item.id) });
      } else if ("role" in item) {
        turns.push(item);
      }
    }
    return await converse(call, turns, (runId) => new ResponsesDialect(runId, call.body));
  },
});

/** Otherwise a small request could name one long answer thousands of times. */
function requireDistinctReferences(items: readonly InputItem[]): void {
  const ids = items.flatMap((item) => "id" in item ? [item.id] : []);
  if (new Set(ids).size === ids.length) return;
  throw new HttpError(422, "invalid_request", "input: Must refer to each item only once.");
}

/** The AI SDK sends the earlier answers of a conversation by their ids alone. */
async function earlierAnswer(visit: Visit, itemId: string): Promise<string> {
  if (!itemId.startsWith(MESSAGE_PREFIX)) {
    throw new HttpError(404, "not_found", `There is no item "${itemId}".`);
  }
  const id = itemId.slice(MESSAGE_PREFIX.length);
  await authorize("run:reader", visit, { id });
  const run = await visit.host.troupe.runs.get(id);
  return run.status === "completed" || run.stopReason ? answerOf(viewOfRun(visit, run).result(run)) : "";
}
