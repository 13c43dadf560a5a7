import { createTroupe, tool } from "../../../mod.ts";
import { lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export async function open({ url, api, maxSteps }: Setting, store?: string): Promise<Converse> {
  const troupe = await createTroupe({ store, providers: { mock: { baseUrl: url, api } }, limits: { maxSteps } });
  const agent = troupe.agent({
    name: "clerk",
    model: `mock/${MODEL}`,
    systemPrompt: SYSTEM,
    tools: [tool({ ...TOOL, run: lookup })],
    maxIterations: maxSteps,
    // The others never compact a history, so neither may this.
    context: { maxTokens: 10_000_000 },
  });

  return (prompt, onText) =>
    troupe.run(agent, prompt, {
      onEvent(event): void {
        if (event.type === "text.delta") onText?.(event.text);
      },
    }).text();
}
