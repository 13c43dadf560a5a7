import { createTroupe, type Runnable, tool, type Troupe, type TroupeOptions } from "../../../mod.ts";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export async function open(setting: Setting, options?: TroupeOptions, readOnly = true): Promise<Converse> {
  const { troupe, clerk } = await teamOf(setting, options, readOnly);
  return (prompt, onText) =>
    troupe.run(clerk, prompt, {
      onEvent(event): void {
        if (event.type === "text.delta") onText?.(event.text);
      },
    }).text();
}

export async function teamOf(
  { url, api, maxSteps }: Omit<Setting, "dir">,
  options?: TroupeOptions,
  readOnly = true,
): Promise<{ troupe: Troupe; clerk: Runnable }> {
  const troupe = await createTroupe({
    ...options,
    providers: { mock: { baseUrl: url, api } },
    limits: { maxSteps },
  });
  const clerk = troupe.agent({
    name: "clerk",
    model: { id: `mock/${MODEL}`, apiKey: API_KEY },
    systemPrompt: SYSTEM,
    tools: [tool({ ...TOOL, readOnly, run: lookup })],
    maxIterations: maxSteps,
    // The others never compact a history, so neither may this.
    context: { maxTokens: 10_000_000 },
  });
  return { troupe, clerk };
}
