import { BUILTIN_PATTERNS } from "../../../actors/patterns/mod.ts";
import { Team } from "../../../core/team/team.ts";

export const tool = (name) => ({ name, description: "", run() {} });
export const agent = (name, rest) => ({ type: "agent", name, ...rest });
export const flow = (type, name, steps, rest) => ({
  type,
  name,
  steps,
  ...rest,
});
export const machine = (name) => ({ type: "machine", name, logic: {} });
export const graph = (name, entry, ...edges) => ({
  type: "graph",
  name,
  entry,
  edges: edges.map((edge) => Array.isArray(edge) ? { from: edge[0], to: edge[1], when: edge[2] } : edge),
});

const stream = () => Promise.reject(new Error("The checks call no model."));
const INFO = {
  m: {
    window: 1000,
    cost: ({ inputTokens, outputTokens }) => (inputTokens + 2 * outputTokens) / 1e6,
  },
  cached: {
    window: 1000,
    cost: ({ inputTokens, cacheWriteTokens = 0 }) => (inputTokens + cacheWriteTokens) / 1e6,
  },
  windowless: { cost: ({ inputTokens }) => inputTokens },
  free: { cost: () => 0 },
  old: { retired: "use lab/m." },
};

/** A team with a few tools, the server `files`, the adapter `other`, and `lab/m` as its model. */
export function teamOf(definitions, settings = {}) {
  const team = new Team({ defaultModel: "lab/m", ...settings });
  team.use({
    name: "test",
    patterns: BUILTIN_PATTERNS,
    tools: ["pay", "ping", "remember"].map(tool),
    toolsets: [{ name: "files", list: () => Promise.resolve([]) }],
    capabilities: [{
      appliesTo: ({ memory }) => Boolean(memory),
      tools: ["remember"],
    }],
    functions: { tally() {} },
    adapters: [{ name: "other", run: stream }],
    providers: [
      { name: "lab", stream, describe: (model) => INFO[model] ?? {} },
      { name: "local", stream },
      { name: "keyed", stream, missingSetup: () => "Set KEYED_KEY." },
    ],
  });
  for (const definition of definitions) team.declare(definition);
  return team;
}
