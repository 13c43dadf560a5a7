const LABELS: Readonly<Record<string, string>> = {
  troupe: "Troupe",
  troupe_sqlite: "Troupe on SQLite",
  troupe_unsafe: "Troupe on SQLite, syncing each call",
  troupe_cli: "Troupe's command, on SQLite",
  troupe_dag: "Troupe, as a DAG",
  pi: "pi-agent-core",
  vercel_ai: "Vercel AI SDK",
  openai_agents: "OpenAI Agents",
  langgraph: "LangGraph",
  langgraph_tuned: "LangGraph, snapshots off",
  mastra: "Mastra",
  dbos: "DBOS",
  fetch: "Plain fetch",
  xstate: "Bare XState",
  openai_sdk: "A loop on openai",
  responses_sdk: "A loop on openai",
  anthropic_sdk: "A loop on @anthropic-ai/sdk",
  gemini_sdk: "A loop on @google/genai",
};

export function labelOf(subject: string): string {
  return LABELS[subject] ?? subject;
}
