import { MODEL, TOOL } from "../task.ts";
import { argumentPieces, namedEvent, outputTokens, type Reply } from "./reply.ts";

export function responsesEvents(reply: Reply): string[] {
  const { pieces, call } = reply;
  const id = call ? `fc_${call.id}` : "msg_1";
  const place = { item_id: id, output_index: 0 };
  const opened = call
    ? { type: "function_call", id, call_id: call.id, name: TOOL.name, arguments: "" }
    : { type: "message", id, role: "assistant", content: [] };
  const item = call ? { ...opened, arguments: JSON.stringify(call.args) } : {
    ...opened,
    content: [{
      type: "output_text",
      text: pieces.join(""),
      annotations: [],
    }],
  };
  const deltas = call
    ? argumentPieces(call.args).map((delta) =>
      namedEvent("response.function_call_arguments.delta", { ...place, delta })
    )
    : pieces.map((delta) => namedEvent("response.output_text.delta", { ...place, content_index: 0, delta }));
  const response = { id: "resp_1", object: "response", model: MODEL };
  const usage = { input_tokens: reply.inputTokens, output_tokens: outputTokens(reply) };
  return [
    namedEvent("response.created", { response: { ...response, status: "in_progress", output: [] } }),
    namedEvent("response.output_item.added", { output_index: 0, item: opened }),
    ...deltas,
    namedEvent("response.output_item.done", { output_index: 0, item }),
    namedEvent("response.completed", {
      response: { ...response, status: "completed", output: [item], usage },
    }),
  ];
}
