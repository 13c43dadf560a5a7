import { statSync } from "node:fs";
import { join } from "node:path";
import { createTroupe, type Provider, tool } from "../../../mod.ts";
import { lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Recorded } from "../contract.ts";

export async function record(steps: number, dir: string): Promise<Recorded> {
  const store = join(dir, "runs.db");
  const plugins = [{ name: "model", providers: [modelOf(steps)] }];
  await using troupe = await createTroupe({ store, plugins, limits: { maxSteps: steps + 1 } });
  const agent = troupe.agent({
    name: "clerk",
    model: `instant/${MODEL}`,
    systemPrompt: SYSTEM,
    tools: [tool({ ...TOOL, readOnly: true, run: lookup })],
    maxIterations: steps,
    context: { maxTokens: 10_000_000 },
  });
  let results = 0;
  const answer = await troupe.run(agent, "Go", {
    onEvent(event): void {
      if (event.type === "tool.completed") results++;
    },
  }).text();
  // Closing the store moves its write-ahead log into the file.
  return { answer, results, bytes: () => statSync(store).size };
}

function modelOf(steps: number): Provider {
  const usage = { inputTokens: 10, outputTokens: 10, cachedTokens: 0 };
  return {
    name: "instant",
    stream({ messages }) {
      const item = (messages.length - 1) / 2;
      const toolCalls = item < steps - 1
        ? [{ id: `call_${item}`, name: TOOL.name, arguments: { item } }]
        : [];
      return Promise.resolve({
        text: toolCalls.length ? "" : "Done",
        toolCalls,
        stopReason: "end_turn",
        usage,
      });
    },
  };
}
