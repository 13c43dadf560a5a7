import type { Part, Troupe } from "../../../../mod.ts";
import type { Caller } from "../../access/caller.ts";
import { authorize } from "../../access/rules.ts";
import { HttpError } from "../../errors.ts";
import { requireName } from "../../names.ts";
import { type Route, route } from "../../route.ts";
import { converse, type Turn } from "../conversation.ts";
import { imagePart, pdfPart } from "../files.ts";
import { answerOf } from "../replies.ts";
import { MESSAGE_PREFIX, ResponsesDialect } from "./dialect.ts";
import { type InputItem, type InputPart, ModelResponse, ResponseRequest } from "./schemas.ts";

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
    const { host: { troupe }, caller, body: { model, instructions, input } } = call;
    requireName(troupe, model, "agent", "workflow");
    const items: InputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
    requireDistinctReferences(items);
    const turns: Turn[] = [{ role: "system", content: instructions ?? "" }];
    for (const item of items) {
      if ("id" in item) {
        turns.push({ role: "assistant", content: await earlierAnswer(troupe, caller, item.id) });
      } else if ("role" in item) {
        const { role, content } = item;
        turns.push({ role, content: typeof content === "string" ? content : content.map(toPart) });
      }
    }
    return await converse(call, turns, (runId) => new ResponsesDialect(runId, model));
  },
});

/** Otherwise a small request could name one long answer thousands of times. */
function requireDistinctReferences(items: readonly InputItem[]): void {
  const ids = items.flatMap((item) => "id" in item ? [item.id] : []);
  if (new Set(ids).size === ids.length) return;
  throw new HttpError(422, "invalid_request", "input: Must refer to each item only once.");
}

/** The AI SDK sends the earlier answers of a conversation by their ids alone. */
async function earlierAnswer(troupe: Troupe, caller: Caller, itemId: string): Promise<string> {
  if (!itemId.startsWith(MESSAGE_PREFIX)) {
    throw new HttpError(404, "not_found", `There is no item "${itemId}".`);
  }
  const id = itemId.slice(MESSAGE_PREFIX.length);
  await authorize("run:reader", caller, troupe, { id });
  const run = await troupe.runs.get(id);
  return run.status === "completed" ? answerOf(run) : "";
}

function toPart(part: InputPart): Part {
  switch (part.type) {
    case "input_text":
    case "output_text":
      return { type: "text", text: part.text };
    case "refusal":
      return { type: "text", text: part.refusal };
    case "input_image":
      return imagePart(part.image_url);
    case "input_file":
      return pdfPart(part.file_data, part.filename);
  }
}
