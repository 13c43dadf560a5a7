import { isDeepStrictEqual } from "node:util";
import type { Tool } from "../../../core/contracts/tool.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { asRecorded, withRecorded } from "../../../core/engine/parsed_values.ts";
import type { Abort } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { checkArguments } from "../../../core/team/arguments.ts";
import type { Definition } from "../../../core/team/definition.ts";
import { parseExpression, POLICY_NAMES } from "../../../core/team/expression.ts";
import { isApprovalPolicy } from "../../../core/team/rules.ts";
import { forbiddenFlow } from "../../../core/team/sources.ts";
import { isRecord, type JsonObject } from "../../../core/util/json.ts";
import { suggest } from "../../../core/util/suggest.ts";
import { forbiddenBy } from "../../analysis/reach.ts";
import { breachOf } from "./call_policies.ts";
import { isEnabled, type ToolBinding } from "./toolbox.ts";
import type { Call, Parsed } from "./types.ts";

/** Finds a call's tool, and throws where the call may not run. */
export async function toolFor(asked: Call, abort: Abort): Promise<{ tool: Tool; binding: ToolBinding }> {
  const { call, scope, prepared, state, refusal } = asked;
  if (refusal) throw new Error(refusal);
  const binding = prepared.bindings.get(call.name) ?? prepared.builtIn?.(call.name, state);
  if (!binding) {
    const names = [...prepared.bindings.keys()];
    const known = names.length ? `The tools are: ${names.join(", ")}.` : "You have no tools.";
    throw new Error(`There is no tool "${call.name}".${suggest(call.name, names)} ${known}`);
  }
  if (call.malformed !== undefined) {
    throw new Error(`The arguments are not a JSON object: ${call.malformed.slice(0, 200)}`);
  }
  const obstacle = forbiddenBy(scope, call.name, binding.toolset) ?? breachOf(scope, call.name) ??
    forbiddenFlow(scope.run.team, asked.state.marks, call.name) ??
    (binding.handoff?.transfer === false && handoffObstacle(scope, binding.handoff.to));
  if (obstacle) throw new Error(obstacle);
  const tool = await binding.load(() => abort.signal, scope);
  if (tool.enabled && !await isEnabled(tool, scope)) {
    throw new Error(`The tool "${call.name}" is not available in this run.`);
  }
  return { tool, binding };
}

/** Parses a call's arguments. Where they were parsed before, as for a person to approve, `bound` stands. */
export async function parseArguments(
  { run: { secrets } }: Scope,
  { name, parameters = {} }: Pick<Tool, "name" | "parameters">,
  asked: JsonObject,
  bound: JsonObject = asked,
): Promise<Parsed> {
  // A copy, as the record's own is frozen and tools do change their arguments.
  const checked = await checkArguments(parameters, JSON.parse(JSON.stringify(asked)));
  if (checked.problem !== undefined) {
    throw new ConfigurationError(`The arguments of ${name} are wrong. ${checked.problem}`);
  }
  const value = isDeepStrictEqual(bound, asked) ? checked.value : withRecorded(checked.value, bound, secrets);
  const json = isDeepStrictEqual(value, asked) ? asked : asRecorded(value, secrets);
  return { value, json: isRecord(json) ? json as JsonObject : asked };
}

function handoffObstacle({ run: { limits }, inherited }: Scope, to: Definition): string | undefined {
  if (limits.cycleDetection && inherited.callers.includes(to.name)) {
    const cycle = [...inherited.callers, to.name].join(" > ");
    return `The hand-off is refused, as it would make a cycle: ${cycle}.`;
  }
  if (inherited.depth >= limits.maxDepth) {
    return `The hand-off is refused, as it would pass the max_depth of ${limits.maxDepth}. Do the work yourself.`;
  }
}

/** Whatever cannot be decided counts as a yes: asking once too often does less harm than once too seldom. */
export async function needsApproval(
  call: Call,
  binding: ToolBinding,
  tool: Tool,
  args: Parsed,
): Promise<boolean> {
  if (isHeldByConfig(call, binding, args.json)) return true;
  try {
    return Boolean(typeof tool.approval === "function" ? await tool.approval(args.value) : tool.approval);
  } catch {
    return true;
  }
}

/** Whether the agent or a policy has a call wait for approval. */
export function isHeldByConfig(
  { prepared, scope, state }: Call,
  binding: ToolBinding,
  args: JsonObject,
): boolean {
  const means = (name: string): boolean => name === binding.spec.name || name === binding.toolset;
  const holds = (when: string): boolean => {
    try {
      return parseExpression(when, POLICY_NAMES)({ args, vars: state.variables, labels: state.labels }) !==
        false;
    } catch {
      return true;
    }
  };
  if (prepared.agent.approval?.some(means)) return true;
  return (scope.run.team.settings.policies ?? []).some((policy) =>
    isApprovalPolicy(policy) && means(policy.tool) &&
    (policy.when === undefined || holds(policy.when))
  );
}
