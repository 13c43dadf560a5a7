import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url, maxSteps }: Setting): Converse {
  const lookupTool = createTool({
    id: TOOL.name,
    description: TOOL.description,
    inputSchema: z.object({ item: z.number() }),
    execute: (args) => Promise.resolve(lookup(args)),
  });
  const agent = new Agent({
    id: "clerk",
    name: "clerk",
    instructions: SYSTEM,
    model: { id: `mock/${MODEL}`, url, apiKey: API_KEY },
    tools: { [TOOL.name]: lookupTool },
  });

  return async (prompt, onText) => {
    if (!onText) return (await agent.generate(prompt, { maxSteps })).text;
    const output = await agent.stream(prompt, { maxSteps });
    for await (const piece of output.textStream) onText(piece);
    return await output.text;
  };
}
