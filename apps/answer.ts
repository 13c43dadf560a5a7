import type { RunResult } from "../mod.ts";

/** A run's answer as text. A workflow of functions says nothing, and leaves its work in its variables or output. */
export function answerIn({ content, variables, output }: RunResult): string {
  if (content) return content;
  const work = Object.keys(variables).length ? variables : output;
  return work === null ? "" : JSON.stringify(work);
}
