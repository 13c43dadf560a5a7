import type { Tool } from "../../core/contracts/tool.ts";
import type { Definition } from "../../core/team/definition.ts";
import { messageOf } from "../../core/data/errors.ts";
import { parseExpression, POLICY_NAMES } from "../../core/team/expression.ts";
import type { Wait } from "../../core/data/result.ts";
import type { Live } from "../../core/engine/request.ts";
import { validate } from "../../core/team/schema.ts";
import { suggest } from "../../core/util/suggest.ts";
import { type CallFrame, fingerprintOf } from "./tool_run.ts";
import type { ToolBinding } from "./toolbox.ts";

/** What may become of a call. */
export type Verdict =
  | { readonly is: "refused"; readonly why: string }
  | { readonly is: "held"; readonly kind: Wait["kind"] }
  | { readonly is: "allowed"; readonly offer: ToolBinding; readonly tool: Tool; readonly args: unknown };

/** Decides whether a call runs, waits for a person, or goes back to the model as an error. */
export async function judge(
  frame: CallFrame,
  offers: ReadonlyMap<string, ToolBinding>,
  approved: Wait["kind"] | undefined,
  live: Live,
): Promise<Verdict> {
  const { call, scope } = frame;
  const { unfinished, doubted } = scope.run.journal.summary;
  const interrupted = unfinished.has(scope.key);
  const offer = offers.get(call.name);
  if (!offer) {
    // It may have acted before the config lost it, and "no such tool" would tell the model that it has not.
    if (interrupted) return { is: "held", kind: "in_doubt" };
    const known = offers.size ? `The tools are: ${[...offers.keys()].join(", ")}.` : "You have no tools.";
    return refused(`There is no tool "${call.name}".${suggest(call.name, offers.keys())} ${known}`);
  }
  if (call.malformed !== undefined) {
    return refused(`The arguments are not a JSON object: ${call.malformed.slice(0, 200)}`);
  }
  let tool: Tool;
  let args: unknown;
  try {
    tool = await offer.load(() => live.signal);
    // A copy, as the record's own is frozen and tools do change their arguments.
    const checked = await validate(
      tool.parameters ?? offer.spec.parameters,
      JSON.parse(JSON.stringify(call.arguments)),
    );
    if (checked.problem !== undefined) {
      throw new Error(`The arguments of ${call.name} are wrong. ${checked.problem}`);
    }
    args = checked.value;
  } catch (error) {
    return interrupted ? { is: "held", kind: "in_doubt" } : refused(messageOf(error));
  }
  const obstacle = offer.handoff && !offer.handoff.transfer && handoffObstacle(frame, offer.handoff.to);
  if (obstacle) return refused(obstacle);
  if (!tool.idempotent) {
    const timedOutBefore = approved !== "in_doubt" && doubted.size > 0 && doubted.has(fingerprintOf(call));
    if (interrupted || timedOutBefore) return { is: "held", kind: "in_doubt" };
  }
  if (!approved && await needsApproval(frame, offer, tool, args)) return { is: "held", kind: "approval" };
  return { is: "allowed", offer, tool, args };
}

function refused(why: string): Verdict {
  return { is: "refused", why };
}

function handoffObstacle(
  { scope: { run: { limits }, inherited } }: CallFrame,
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
async function needsApproval(
  frame: CallFrame,
  offer: ToolBinding,
  tool: Tool,
  args: unknown,
): Promise<boolean> {
  const { agent, call, scope, state } = frame;
  const means = (name: string): boolean => name === call.name || name === offer.toolset;
  if (agent.approval?.some(means)) return true;
  try {
    for (const policy of scope.run.team.settings.policies ?? []) {
      if (!("tool" in policy) || !means(policy.tool)) continue;
      const bindings = { args: call.arguments, vars: state.variables };
      if (policy.when === undefined || parseExpression(policy.when, POLICY_NAMES)(bindings) !== false) {
        return true;
      }
    }
    return Boolean(typeof tool.approval === "function" ? await tool.approval(args) : tool.approval);
  } catch {
    return true;
  }
}
