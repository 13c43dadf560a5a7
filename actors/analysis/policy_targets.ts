import type { Tool } from "../../core/contracts/tool.ts";
import type { Definition } from "../../core/team/definition.ts";
import { isCallPolicy } from "../../core/team/rules.ts";
import { HANDOFF_PREFIX } from "../../core/team/steps.ts";
import type { Inspector } from "./inspector.ts";
import { type Path, reachable } from "./links.ts";
import { toolName, toolNames } from "./policies.ts";

/** Each name in a policy must mean something in the team, or in the run of `root` that is given `runTools`. */
export function inspectTargets(
  inspector: Inspector,
  root?: Definition,
  runTools: readonly (string | Tool)[] = [],
): void {
  const { team } = inspector;
  const { policies = [] } = team.settings;
  if (!policies.length) return;
  const definitions = reachable(team, [...team.definitions(), ...root ? [root] : []]);
  const tools = new Set([...toolNames(team, definitions), ...runTools.map(toolName)]);
  const steps = new Set(definitions.map(({ name }) => name));
  const isTool = (name: string): boolean => tools.has(name) || team.toolsetOf(name) !== undefined;

  function reportUnknown(path: Path, kind: string, name: string, known: Iterable<string>): void {
    inspector.unknown(path, kind, name, () => known, "A policy about it would guard nothing.");
  }

  function requireTool(path: Path, name: string): void {
    if (typeof name !== "string") return inspector.report(path, "Expected a name.");
    if (isTool(name)) return;
    if (!steps.has(name)) return reportUnknown(path, "tool or MCP server", name, tools);
    inspector.report(
      path,
      `"${name}" is a step, and this policy holds only for the tools that agents call. In a workflow, put a ` +
        `wait for a signal before it. Where an agent hands work to it, name "${HANDOFF_PREFIX}${name}".`,
    );
  }

  for (const [index, policy] of policies.entries()) {
    const at = ["policies", index];
    if ("tool" in policy) {
      requireTool([...at, "tool"], policy.tool);
      if (isCallPolicy(policy) && policy.after !== undefined) requireTool([...at, "after"], policy.after);
      continue;
    }
    const { from, neverReaches } = policy;
    if (typeof from !== "string" || typeof neverReaches !== "string") {
      inspector.report(at, 'Give a policy a "tool", or both "from" and "never_reaches".');
      continue;
    }
    if (!steps.has(from)) reportUnknown([...at, "from"], "agent or workflow", from, steps);
    if (isTool(neverReaches) || steps.has(neverReaches)) continue;
    reportUnknown([...at, "never_reaches"], "tool, server, agent or workflow", neverReaches, [
      ...tools,
      ...steps,
    ]);
  }
}
