/** Ends a graph, as an edge's `to` or a router's result. */
export const END = "__END__";

/** What a key means where it is left out. The engine, the checks and the listings all read it here. */
export const DEFAULTS = {
  systemPrompt: "You are a helpful AI assistant.",
  maxIterations: 10,
  /** Extra replies that an agent gets to mend an answer that breaks its output schema. */
  outputRetries: 2,
  model: { temperature: 0.7, topP: 1, topK: null, maxTokens: 4096, thinkingBudgetTokens: 8192 },
  context: { maxTurns: 20, keepTurns: 5, maxTokens: 100_000 },
  planning: { breadth: 3, depth: 2 },
  loop: { maxIterations: 10 },
  map: { concurrency: 8, maxItems: 1000 },
  limits: { maxSteps: 100, maxDepth: 3, cycleDetection: true, toolTimeoutMs: 30_000, maxToolOutput: 100_000 },
} as const;
