import type { ToolSpec } from "../../../core/contracts/tool.ts";
import type { Wait } from "../../../core/data/result.ts";
import type { Review } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { stepKeyOf } from "../../../core/journal/keys.ts";
import { checkArguments } from "../../../core/team/arguments.ts";
import { forbiddenBy } from "../../analysis/reach.ts";
import { RequestLog } from "../model/request_log.ts";
import { breachOf } from "./call_policies.ts";
import { isHeldByConfig } from "./gate.ts";
import type { Call } from "./types.ts";

/** What has changed about a waiting call's tool, schema or policies. `key` may be that of a call inside `call`. */
export async function reviewWait(call: Call, wait: Wait, key: string): Promise<Review | undefined> {
  const { prepared: { agent, bindings }, scope } = call;
  const { tool: name, arguments: args } = wait;
  const misfit = (why: string): Review => ({ fits: false, reason: `Its call of ${name} waits, and ${why}` });
  const change = (what: string): Review => ({ ...misfit(what), fits: true });
  if (scope.run.input.ownTools?.includes(name)) return undefined;

  const binding = bindings.get(name);
  if (!binding) return misfit(`"${agent.name}" no longer has that tool.`);
  const refusal = forbiddenBy(scope, name, binding.toolset) ?? breachOf(scope.at(key), name);
  if (refusal) return misfit(`would be refused. ${refusal}`);
  // To load a toolset's tool would start its server.
  if (binding.toolset) return undefined;
  const tool = await binding.load(() => AbortSignal.abort());
  const asked = scope.run.journal.projection.actions.at(key)?.asked?.arguments ??
    (wait.kind !== "question" && scope.run.journal.projection.waits.get(wait.id)?.kept || args);
  const { problem } = await checkArguments(
    tool.parameters ?? binding.spec.parameters,
    structuredClone(asked),
  );
  if (problem !== undefined) return misfit(`its arguments no longer fit. ${problem}`);

  const then = specThen(scope, name);
  if (then && JSON.stringify(then.parameters) !== JSON.stringify(binding.spec.parameters)) {
    return change("the tool's schema has changed. Its arguments still fit.");
  }
  const isHeld = wait.flow || tool.approval ||
    isHeldByConfig(call, binding, args);
  if (wait.kind === "approval" && wait.earlier === undefined && !isHeld) {
    return change("such a call no longer needs approval.");
  }
}

/** The tool as the model was last shown it. */
function specThen({ run: { journal: { entries } }, step }: Scope, name: string): ToolSpec | undefined {
  const reply = entries.findLast(({ type, key }) =>
    type === "model.completed" && stepKeyOf(key) === step.key
  );
  return reply && new RequestLog(entries).at(reply.seq)?.tools.find((spec) => spec.name === name);
}
