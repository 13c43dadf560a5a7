import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Memories } from "./memories.ts";

/** Gives an agent with `memory` what it remembers about its user, and the tools to change that. */
export function memory(host: PluginHost): Plugin {
  let loaded: Promise<Memories> | undefined;
  const memories = (): Promise<Memories> =>
    loaded ??= import("./memories.ts").then(({ Memories }) => new Memories(host));
  const by = host.embeddingModel ? "its meaning" : "its words";
  return {
    name: "memory",
    tools: [{
      name: "remember",
      description: `Keep a fact for later conversations with this user. It is found again by ${by}.`,
      parameters: {
        type: "object",
        properties: { text: { type: "string", description: "One fact, in a sentence that stands alone" } },
        required: ["text"],
      },
      idempotent: true,
      private: false,
      // The memory keeps the conversation's marks.
      acceptsUntrusted: true,
      run: async ({ text }, context) => (await memories()).remember(text, context),
    }, {
      name: "forget",
      description: "Delete a memory, given its id or its exact text. Other text lists the nearest memories.",
      parameters: { type: "object", properties: { id: { type: "string" }, text: { type: "string" } } },
      idempotent: true,
      run: async (args, context) => (await memories()).forget(args, context),
    }],
    capabilities: [{
      appliesTo: (agent) => Boolean(agent.memory),
      tools: ["remember", "forget"],
      instructions: async (context) => (await memories()).recall(context),
    }],
    onErase: async (whose) => (await memories()).eraseVectors(whose),
  };
}
