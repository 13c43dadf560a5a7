import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";

/** Tells an agent with `skills` their names and descriptions, and lets it load each when it needs it. */
export function skills(host: PluginHost): Plugin {
  return {
    name: "skills",
    tools: [{
      name: "load_skill",
      description: "Load a skill's instructions, or one of the files that come with it.",
      parameters: {
        type: "object",
        properties: {
          name: { type: "string", description: "The skill's name" },
          file: { type: "string", description: "A file in the skill's folder. Default: the instructions" },
        },
        required: ["name"],
      },
      idempotent: true,
      readOnly: true,
      pinned: true,
      run: async ({ name, file }, { agent }) =>
        (await import("./agent.ts")).loadSkill(host, agent, name, file),
    }],
    capabilities: [{
      appliesTo: (agent) => Boolean(agent.skills?.length),
      tools: ["load_skill"],
      instructions: async ({ agent }) => (await import("./agent.ts")).describeSkills(host, agent),
    }],
  };
}
