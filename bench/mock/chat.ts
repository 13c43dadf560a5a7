import { MODEL, TOOL } from "../task.ts";
import { argumentPieces, dataEvent, outputTokens, type Reply } from "./reply.ts";

let replies = 0;

export function chatEvents(reply: Reply): string[] {
  const { pieces, call } = reply;
  const head = headOf("chat.completion.chunk");
  const chunk = (delta: object, finish_reason: string | null = null): string =>
    dataEvent({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  const callChunk = (fields: object): string => chunk({ tool_calls: [{ index: 0, ...fields }] });
  const content = call
    ? [
      callChunk({
        id: call.id,
        type: "function",
        function: { name: TOOL.name, arguments: "" },
      }),
      ...argumentPieces(call.args).map((piece) => callChunk({ function: { arguments: piece } })),
    ]
    : pieces.map((piece) => chunk({ content: piece }));
  return [
    chunk({ role: "assistant", content: "" }),
    ...content,
    chunk({}, call ? "tool_calls" : "stop"),
    dataEvent({ ...head, choices: [], usage: usageOf(reply) }),
    "data: [DONE]\n\n",
  ];
}

export function chatCompletion(reply: Reply): object {
  const { pieces, call } = reply;
  const called = call &&
    { name: TOOL.name, arguments: JSON.stringify(call.args) };
  const message = call
    ? { role: "assistant", content: null, tool_calls: [{ id: call.id, type: "function", function: called }] }
    : { role: "assistant", content: pieces.join("") };
  return {
    ...headOf("chat.completion"),
    choices: [{
      index: 0,
      message,
      finish_reason: call ? "tool_calls" : "stop",
    }],
    usage: usageOf(reply),
  };
}

// Ids differ, as some frameworks take two messages with one id for the same message.
function headOf(object: string): object {
  return { id: `chatcmpl-${replies++}`, object, created: 1_700_000_000, model: MODEL };
}

function usageOf(reply: Reply): object {
  const [input, output] = [reply.inputTokens, outputTokens(reply)];
  return { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
}
