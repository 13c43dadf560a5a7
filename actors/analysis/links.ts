import type { Problem } from "../../core/data/errors.ts";
import type { Definition } from "../../core/team/definition.ts";

export type Path = Problem["path"];

/** Where a definition stands in a config. */
export function pathOf({ type, name }: Definition): Path {
  const isCode = type === "function" || type === "machine";
  return [type === "agent" ? "agents" : isCode ? "functions" : "workflows", name];
}
