import { createTroupe, type PluginSource, type Store, type Tool } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";

/** `desk` runs `boss`, who hands off to `clerk`, who calls `pay`. Everything said holds the word PRIVATE. */
export async function desk(plugin: PluginSource, pay: Partial<Tool> = {}, store?: Store) {
  const script = scripted(({ system, messages }) => {
    if (messages.at(-1)!.role === "tool") return "PRIVATE answer";
    return {
      calls: [
        system.includes("boss")
          ? ["handoff_to_clerk", { query: "PRIVATE query" }]
          : ["pay", { to: "PRIVATE" }],
      ],
    };
  });
  const troupe = await createTroupe({ plugins: [plugin, script], defaultModel: script.model, store });
  const tool = {
    name: "pay",
    description: "Pays",
    parameters: { type: "object" },
    run: () => "PRIVATE receipt",
    ...pay,
  };
  troupe.agent({ name: "clerk", systemPrompt: "PRIVATE clerk", tools: [tool] });
  troupe.agent({ name: "boss", systemPrompt: "PRIVATE boss", canCall: ["clerk"] });
  troupe.sequential("desk", ["boss", function file() {}]);
  return troupe;
}
