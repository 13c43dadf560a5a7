import type { Safety, Tool } from "../../core/contracts/tool.ts";
import { messageOf } from "../../core/data/errors.ts";
import { earlierAttempt, fingerprintOf } from "../../core/engine/outcome.ts";
import type { Live } from "../../core/engine/request.ts";
import { answeredWaits } from "../../core/engine/waits.ts";
import { checkArguments } from "../../core/team/arguments.ts";
import type { Definition } from "../../core/team/definition.ts";
import { parseExpression, POLICY_NAMES } from "../../core/team/expression.ts";
import { isCallPolicy } from "../../core/team/rules.ts";
import { suggest } from "../../core/util/suggest.ts";
import { forbiddenBy } from "../analysis/reach.ts";
import { breachOf, countCall } from "./call_policies.ts";
import type { Allowed, Call, CallWait } from "./run_tool.ts";
import { isEnabled, type ToolBinding } from "./toolbox.ts";

/** What may become of a call. */
export type Verdict =
  | { readonly is: "refused"; readonly why: string }
  | { readonly is: "held"; readonly wait: CallWait }
  | Allowed & { readonly is: "allowed"; readonly binding: ToolBinding };

/** Decides whether a call runs, waits for a person, or goes back to the model as an error. */
export async function judge(asked: Call, approved: boolean, live: Live): Promise<Verdict> {
  const { call, scope, prepared: { bindings } } = asked;
  const fingerprint = (): string => fingerprintOf(call.name, call.arguments);
  /** An interrupted call may have acted before the config changed, so the model must not be told that it did not run. */
  const inDoubt = (): Verdict | undefined => {
    const { started } = scope.run.journal.summary.effects.get(scope.key) ?? {};
    const { doubt } = started && !started.readOnly ? earlierAttempt(scope, {}, fingerprint) : {};
    return doubt && { is: "held", wait: { kind: "in_doubt", ...doubt } };
  };
  const refused = (why: string): Verdict => {
    const wasInDoubt = answeredWaits(scope).some(({ wait }) => wait.kind === "in_doubt");
    return inDoubt() ??
      { is: "refused", why: wasInDoubt ? `${why} The outcome of its first attempt is unknown.` : why };
  };

  const binding = bindings.get(call.name) ?? asked.prepared.builtIn(call.name, asked.state);
  if (!binding) {
    const known = bindings.size ? `The tools are: ${[...bindings.keys()].join(", ")}.` : "You have no tools.";
    return refused(`There is no tool "${call.name}".${suggest(call.name, bindings.keys())} ${known}`);
  }
  if (call.malformed !== undefined) {
    return refused(`The arguments are not a JSON object: ${call.malformed.slice(0, 200)}`);
  }
  const obstacle = forbiddenBy(scope, call.name, binding.toolset) ?? breachOf(scope, call.name) ??
    (binding.handoff?.transfer === false && handoffObstacle(asked, binding.handoff.to));
  if (obstacle) return refused(obstacle);
  try {
    const tool = await binding.load(() => live.signal);
    if (tool.enabled && !await isEnabled(tool, scope)) {
      return refused(`The tool "${call.name}" is not available in this run.`);
    }
    // A copy, as the record's own is frozen and tools do change their arguments.
    const checked = await checkArguments(
      tool.parameters ?? binding.spec.parameters,
      JSON.parse(JSON.stringify(call.arguments)),
    );
    if (checked.problem !== undefined) {
      return refused(`The arguments of ${call.name} are wrong. ${checked.problem}`);
    }
    const args = checked.value;
    // What such a tool does, the calls that it makes answer for.
    const safety: Safety = tool.callsTools ? { readOnly: true } : tool;
    const earlier = earlierAttempt(scope, safety, fingerprint);
    if (earlier.doubt) return { is: "held", wait: { kind: "in_doubt", ...earlier.doubt } };
    if (!approved && await needsApproval(asked, binding, tool, args)) {
      return inDoubt() ?? {
        is: "held",
        wait: { kind: "approval", ...tool.preview && { preview: await tool.preview(args) } },
      };
    }
    // Another call may have started while this one was being checked.
    const breach = breachOf(scope, call.name);
    if (breach) return refused(breach);
    countCall(scope, call.name);
    return { is: "allowed", binding, tool, args, safety, earlier };
  } catch (error) {
    return refused(messageOf(error));
  }
}

function handoffObstacle(
  { scope: { run: { limits }, inherited } }: Call,
  to: Definition,
): string | undefined {
  if (limits.cycleDetection && inherited.callers.includes(to.name)) {
    const cycle = [...inherited.callers, to.name].join(" > ");
    return `The hand-off is refused, as it would make a cycle: ${cycle}.`;
  }
  if (inherited.depth >= limits.maxDepth) {
    return `The hand-off is refused, as it would pass the max_depth of ${limits.maxDepth}. Do the work yourself.`;
  }
}

/** Whatever cannot be decided counts as a yes: asking once too often does less harm than once too seldom. */
async function needsApproval(call: Call, binding: ToolBinding, tool: Tool, args: unknown): Promise<boolean> {
  if (isHeldByConfig(call, binding)) return true;
  try {
    return Boolean(typeof tool.approval === "function" ? await tool.approval(args) : tool.approval);
  } catch {
    return true;
  }
}

/** Whether the agent or a policy has a call wait for approval. */
export function isHeldByConfig({ prepared, call, scope, state }: Call, binding: ToolBinding): boolean {
  const means = (name: string): boolean => name === call.name || name === binding.toolset;
  const holds = (when: string): boolean => {
    try {
      const bindings = { args: call.arguments, vars: state.variables, labels: state.labels };
      return parseExpression(when, POLICY_NAMES)(bindings) !== false;
    } catch {
      return true;
    }
  };
  if (prepared.agent.approval?.some(means)) return true;
  return (scope.run.team.settings.policies ?? []).some((policy) =>
    "tool" in policy && !isCallPolicy(policy) && means(policy.tool) &&
    (policy.when === undefined || holds(policy.when))
  );
}
