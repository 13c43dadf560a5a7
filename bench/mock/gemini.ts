import { TOOL } from "../task.ts";
import { dataEvent, outputTokens, type Reply } from "./reply.ts";

export function geminiEvents(reply: Reply): string[] {
  const { pieces, call } = reply;
  const parts = call
    ? [{ functionCall: { name: TOOL.name, args: call.args } }]
    : pieces.map((text) => ({ text }));
  const usageMetadata = { promptTokenCount: reply.inputTokens, candidatesTokenCount: outputTokens(reply) };
  return parts.map((part, index) => {
    const content = { role: "model", parts: [part] };
    return index < parts.length - 1 ? dataEvent({ candidates: [{ content }] }) : dataEvent({
      candidates: [{ content, finishReason: "STOP" }],
      usageMetadata,
    });
  });
}
