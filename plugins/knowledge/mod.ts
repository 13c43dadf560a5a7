import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Library } from "./library.ts";

/** Lets an agent search the files and folders under its `knowledge`. */
export function knowledge(host: PluginHost): Plugin {
  const [by, asked] = host.embeddingModel
    ? ["meaning and by keyword", "A question, or words that the passage would hold"]
    : ["keyword", "Words that the passage would hold"];
  let library: Promise<Library> | undefined;
  return {
    name: "knowledge",
    tools: [{
      name: "search_knowledge",
      description: `Search your documents by ${by}. Gives the best passages, each with its source.`,
      parameters: {
        type: "object",
        properties: {
          query: { type: "string", description: asked },
          max_results: { type: "integer", minimum: 1, maximum: 50, description: "Default: 5" },
        },
        required: ["query"],
      },
      readOnly: true,
      idempotent: true,
      async run({ query, max_results = 5 }, { agent, embed, signal }): Promise<string> {
        library ??= import("./library.ts").then(({ Library }) => new Library(host));
        const sources = agent.knowledge?.length ? agent.knowledge : ["knowledge"];
        return (await library).search(sources, query, max_results, { embed, signal });
      },
    }],
    capabilities: [{ appliesTo: (agent) => Boolean(agent.knowledge?.length), tools: ["search_knowledge"] }],
    dispose: async () => (await library)?.close(),
  };
}
