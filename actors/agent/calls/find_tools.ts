import type { Tool, ToolSpec } from "../../../core/contracts/tool.ts";

export const FIND_TOOLS: ToolSpec = {
  name: "find_tools",
  description:
    "You have more tools than you are shown. Search them by a few words, and those that are found can be called.",
  parameters: {
    type: "object",
    properties: { query: { type: "string", minLength: 1 } },
    required: ["query"],
  },
};

const MOST_FOUND = 5;
const LONGEST_DESCRIPTION = 120;
const NAME_WEIGHT = 3;

export function findTools(specs: readonly ToolSpec[]): Tool<{ query: string }> {
  return {
    ...FIND_TOOLS,
    readOnly: true,
    run({ query }): unknown {
      const found = search(specs, query).map(({ name, description }) => ({
        name,
        description: description.slice(0, LONGEST_DESCRIPTION).toWellFormed(),
      }));
      return found.length ? found : `None of the ${specs.length} tools has those words. Try others.`;
    },
  };
}

/** The names in a result of `find_tools`. */
export function namesFound(result: string): string[] {
  return Array.from(result.matchAll(/[[,]\{"name":("(?:[^"\\]|\\.)*")/g), (match) => JSON.parse(match[1]));
}

/** A word counts for more the fewer tools have it, and in a name than in a description. */
function search(specs: readonly ToolSpec[], query: string): ToolSpec[] {
  const tools = specs.map((spec) => ({
    spec,
    name: wordsOf(spec.name),
    about: wordsOf(spec.description),
    score: spec.name === query.trim() ? Infinity : 0,
  }));
  for (const word of wordsOf(query)) {
    const having = tools.filter(({ name, about }) => name.has(word) || about.has(word));
    const weight = Math.log(1 + tools.length / having.length);
    for (const tool of having) tool.score += tool.name.has(word) ? weight * NAME_WEIGHT : weight;
  }
  return tools.filter(({ score }) => score).sort((a, b) => b.score - a.score).slice(0, MOST_FOUND).map((
    { spec },
  ) => spec);
}

function wordsOf(text: string): Set<string> {
  const words = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.map((word) => word.replace(/(?<=...)s$/, "")));
}
