import type { Tool } from "../../core/contracts/tool.ts";
import { INPUT } from "../../core/data/marks.ts";
import type { Definition } from "../../core/team/definition.ts";
import { grantsOf, reachable, toolName } from "../../core/team/links.ts";
import { isCallPolicy, isMarkPolicy, type MarkPolicy } from "../../core/team/rules.ts";
import { knownTool, marksOfDefinition, marksOfTool } from "../../core/team/sources.ts";
import { HANDOFF_PREFIX } from "../../core/team/steps.ts";
import type { Inspector } from "./inspector.ts";
import type { Path } from "./links.ts";
import { toolNames } from "./policies.ts";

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

  function isStepMark({ tool, sends, acceptsUntrusted }: MarkPolicy): boolean {
    const isStep = definitions.some(({ name, type }) => name === tool && type === "function");
    return isStep && sends === undefined && acceptsUntrusted === undefined;
  }

  /** A source that is not marked would never be seen to flow. */
  function requireSource(path: Path, name: string): void {
    if (name === INPUT || team.toolsetOf(name)) return;
    if (!isTool(name) && !steps.has(name)) return reportUnknown(path, "tool, server or step", name, tools);
    const given = [...definitions.flatMap((each) => grantsOf(team, each)), ...runTools, name];
    const marks = [
      ...given.map((tool) => marksOfTool(team, knownTool(team, tool))),
      ...definitions.map((each) => marksOfDefinition(team, each)),
    ];
    if (marks.some(({ untrusted }) => untrusted?.includes(name))) return;
    inspector.report(
      path,
      `"${name}" is no source of untrusted text, so this guards nothing. Mark a tool or a step with a policy that ` +
        'has "untrusted: true".',
    );
  }

  for (const [index, policy] of policies.entries()) {
    const at = ["policies", index];
    if (isMarkPolicy(policy) && isStepMark(policy)) continue;
    if ("neverFlowsTo" in policy) {
      requireSource([...at, "from"], policy.from);
      if (!steps.has(policy.neverFlowsTo)) requireTool([...at, "never_flows_to"], policy.neverFlowsTo);
      continue;
    }
    if ("tool" in policy) {
      requireTool([...at, "tool"], policy.tool);
      if (isCallPolicy(policy) && policy.after !== undefined) requireTool([...at, "after"], policy.after);
      continue;
    }
    const { from, neverReaches } = policy;
    if (typeof from !== "string" || typeof neverReaches !== "string") {
      inspector.report(at, 'Give a policy a "tool", or "from" with "never_reaches" or "never_flows_to".');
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
