import type { Adapter, AdapterReply, AdapterTask, AdapterTool } from "../../core/contracts/adapter.ts";
import { AgentExecutionError, messageOf, TroupeError } from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { State } from "../../core/data/state.ts";
import { type Completed, completed } from "../../core/engine/entries.ts";
import { fingerprintOf } from "../../core/engine/outcome.ts";
import type { Live } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { unpackVariables } from "../../core/engine/variable_changes.ts";
import { leastOutputAllowance, type Model, splitModelId } from "../../core/team/models.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import { outcomesUnder, performCall } from "./call.ts";
import { type Adapted, afterAdapter, type AgentContext, type Update } from "./context.ts";
import { resultOf } from "./held_messages.ts";
import { deltasOf } from "./model_call.ts";
import { outputInvalid, readOutput } from "./output.ts";
import { agentOf, paragraphs, preparedAgent } from "./prepare.ts";
import { reserve } from "./reservation.ts";
import { toolFailed, type ToolOutcome } from "./run_tool.ts";

/** Of another framework's model calls, only the tokens are known. */
const UNSEEN = { purpose: "reply", text: "", toolCalls: [], stopReason: "end_turn", durationMs: 0 } as const;

const NEEDS_APPROVAL =
  "This call needs a person's approval, which an agent behind an adapter cannot wait for.";
const NEEDS_AN_ANSWER =
  "This call needs a person's answer, which an agent behind an adapter cannot wait for.";
const IN_DOUBT = "This call was interrupted before, and its outcome is unknown. It was not run again.";

export const runAdapter: EffectLogic<AgentContext, Update> = fromEffect<
  AgentContext,
  Completed<Adapted>,
  Update
>(
  "adapter",
  (context, step) => {
    step.inherited.steps.take();
    const scope = step.next("adapter");
    const prepared = preparedAgent(step);
    return {
      scope,
      effect: {
        perform: (live) => perform(context.state, scope, live),
        hash: () => prepared.hash(context.state),
        formerHashes: () => prepared.formerHashes(context.state),
      },
      conclude: (outcome) => afterAdapter(context, outcome, outcome.data.result),
    };
  },
);

/** The agent's model, without the adapter's name in front. */
function modelBehind(adapter: Adapter, { run: { team, model }, step }: Scope): Model | undefined {
  const spec = agentOf(step).model ?? team.settings.defaultModel;
  const id = typeof spec === "object" ? spec.id : spec;
  if (!id?.toLowerCase().startsWith(`${adapter.name.toLowerCase()}/`)) {
    return team.modelOf({ model: spec }, model);
  }
  return team.modelOf({ model: { ...typeof spec === "object" && spec, id: splitModelId(id).name } }, model);
}

async function perform(state: State, scope: Scope, live: Live): Promise<Completed<Adapted>> {
  const prepared = preparedAgent(scope.step);
  const { agent } = prepared;
  const adapter = scope.run.team.adapterOf(agent)!;
  const model = modelBehind(adapter, scope);
  const { messages, notices, tokens } = prepared.conversation(state);
  const variables: Record<string, Json> = {};
  const words = deltasOf(scope, "text.delta", live);
  let streamed = false;
  const task: AdapterTask = {
    agent,
    system: paragraphs(prepared.system, ...notices),
    messages: messages.slice(),
    model: model && { provider: model.provider.name, name: model.name, settings: model.settings },
    tools: toolsFor(state, scope, variables, live),
    signal: live.signal,
    text(piece): void {
      streamed = true;
      words.write(piece);
    },
  };
  const { cost } = await model?.provider.describe?.(model.name) ?? {};
  // Only its first call can be foreseen. The others count once it has answered.
  const allowance = leastOutputAllowance(model?.settings ?? {});
  const { settle } = await reserve(scope, model?.id ?? adapter.name, cost, tokens, {
    most: allowance,
    least: allowance,
  }, live);
  const { text, usage = [] } = await replyOf(adapter, task).catch((error) => {
    settle();
    throw error;
  });
  settle(usage);
  if (!streamed) task.text(text);
  words.end();
  for (const used of usage) {
    const data = { ...UNSEEN, model: model?.id ?? adapter.name, usage: used, costUsd: cost?.(used) ?? null };
    scope.note({ type: "model.completed", data });
  }
  const { output, invalid } = agent.outputSchema ? await readOutput(agent.outputSchema, text) : {};
  if (invalid !== undefined) throw outputInvalid(agent.name, invalid);
  return completed({ text, output, variables });
}

async function replyOf(adapter: Adapter, task: AdapterTask): Promise<AdapterReply> {
  try {
    const reply = await adapter.run(task);
    if (typeof reply?.text !== "string") throw new TypeError("its reply has no text.");
    return reply;
  } catch (cause) {
    if (cause instanceof TroupeError) throw cause;
    const message = `The adapter "${adapter.name}" failed to run "${task.agent.name}": ${messageOf(cause)}`;
    throw new AgentExecutionError(message, { code: "adapter_failed", cause });
  }
}

/**
 * An interrupted adapter starts over, so its calls are keyed by what they ask: one that ran before gets its
 * recorded result. Another framework's loop cannot pause, so a call that needs a person is refused.
 */
function toolsFor(state: State, outer: Scope, variables: Record<string, Json>, live: Live): AdapterTool[] {
  const prepared = preparedAgent(outer.step);
  const recorded = outcomesUnder({ scope: outer });
  const counts = new Map<string, number>();

  async function callTool(name: string, args: JsonObject): Promise<ToolOutcome> {
    const doubt = fingerprintOf(name, args);
    const count = (counts.get(doubt) ?? 0) + 1;
    counts.set(doubt, count);
    const id = `${doubt}.${count}`;
    const scope = outer.at(`${outer.key}:call#${id}`);
    const before = recorded.get(scope.key);
    if (before?.type === "tool.completed") return before;
    const call = { prepared, state, scope, call: { id, name, arguments: structuredClone(args) } };
    let outcome = await performCall(call, live);
    if (outcome.type === "approval.requested") {
      const { kind } = outcome.data;
      outcome = kind === "in_doubt"
        ? toolFailed(call, IN_DOUBT, { doubt, inDoubt: true })
        : toolFailed(call, kind === "question" ? NEEDS_AN_ANSWER : NEEDS_APPROVAL);
    }
    return await outer.run.journal.append(scope, outcome as ToolOutcome);
  }

  return [...prepared.bindings.values()].filter(({ direct }) => direct).map(({ spec }) => ({
    ...spec,
    async call(args): Promise<string> {
      const outcome = await callTool(spec.name, args);
      Object.assign(variables, unpackVariables(state.variables, outcome.data.detail ?? {}));
      return textOf(resultOf(outcome));
    },
  }));
}
