import { MODEL, TOOL } from "../task.ts";
import { argumentPieces, namedEvent, outputTokens, type Reply } from "./reply.ts";

export function anthropicEvents(reply: Reply): string[] {
  const { pieces, call } = reply;
  const usage = { input_tokens: reply.inputTokens, output_tokens: 1 };
  const message = { id: "msg_1", type: "message", role: "assistant", model: MODEL, content: [], usage };
  const block = call
    ? { type: "tool_use", id: call.id, name: TOOL.name, input: {} }
    : { type: "text", text: "" };
  const deltas = call
    ? argumentPieces(call.args).map((partial_json) => ({ type: "input_json_delta", partial_json }))
    : pieces.map((text) => ({ type: "text_delta", text }));
  return [
    namedEvent("message_start", { message }),
    namedEvent("content_block_start", { index: 0, content_block: block }),
    ...deltas.map((delta) => namedEvent("content_block_delta", { index: 0, delta })),
    namedEvent("content_block_stop", { index: 0 }),
    namedEvent("message_delta", {
      delta: { stop_reason: call ? "tool_use" : "end_turn" },
      usage: { output_tokens: outputTokens(reply) },
    }),
    namedEvent("message_stop"),
  ];
}
