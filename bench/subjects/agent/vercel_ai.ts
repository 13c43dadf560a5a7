import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, isStepCount, streamText, tool } from "ai";
import { z } from "zod";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url, maxSteps }: Setting): Converse {
  const inputSchema = z.object({ item: z.number() });
  const settings = {
    model: createOpenAICompatible({ name: "mock", baseURL: url, apiKey: API_KEY })(MODEL),
    instructions: SYSTEM,
    tools: {
      [TOOL.name]: tool({
        description: TOOL.description,
        inputSchema,
        execute: lookup,
      }),
    },
    stopWhen: isStepCount(maxSteps),
  };

  return async (prompt, onText) => {
    if (!onText) return (await generateText({ ...settings, prompt })).text;
    // `result.text` would read the stream a second time.
    let text = "";
    for await (const piece of streamText({ ...settings, prompt }).textStream) {
      text += piece;
      onText(piece);
    }
    return text;
  };
}
