import type { Adapter, AdapterReply, AdapterTask, AdapterTool } from "../../core/contracts/adapter.ts";
import {
  AdapterLoadError,
  AgentExecutionError,
  blame,
  ConfigurationError,
  messageOf,
  TroupeError,
} from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { Wait, WaitKind } from "../../core/data/result.ts";
import { type State, withMarks } from "../../core/data/state.ts";
import {
  type Action,
  type ActionCompleted,
  type Attempt,
  fingerprintOf,
  outcomeOf,
} from "../../core/engine/action.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import type { Abort, Effect } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { EntryData } from "../../core/journal/entries.ts";
import { unpackVariables } from "../../core/journal/variable_changes.ts";
import { leastOutputAllowance, type Model, splitModelId } from "../../core/team/models.ts";
import { toText } from "../../core/team/template.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import { callEffect } from "./calls/call.ts";
import { afterInnerCall } from "./calls/flow.ts";
import { entriesUnder } from "./calls/inner_calls.ts";
import { type Adapted, afterAdapter, type AgentContext, type Update } from "./context.ts";
import { isToolOutcome, resultOf, type ToolOutcome } from "./model/held_messages.ts";
import { deltasOf } from "./model/model_call.ts";
import { reserve } from "./model/reservation.ts";
import { outputInvalid, readOutput } from "./output.ts";
import { agentOf, paragraphs, preparedAgent } from "./prepare.ts";

/** Of another framework's model calls, only the tokens are known. */
const UNSEEN = { purpose: "reply", text: "", toolCalls: [], stopReason: "end_turn", durationMs: 0 } as const;

const CANNOT_WAIT: Partial<Record<WaitKind, string>> = {
  approval: "This call needs a person's approval, which an agent behind an adapter cannot wait for.",
  question: "This call needs a person's answer, which an agent behind an adapter cannot wait for.",
  in_doubt: "This call was interrupted before, and its outcome is unknown. It was not run again.",
};

export const runAdapter: EffectLogic<AgentContext, Update> = fromEffect<
  AgentContext,
  ActionCompleted<Adapted>,
  Update
>(
  "adapter",
  (context, step) => {
    step.inherited.steps.take();
    const scope = step.next("adapter");
    return {
      scope,
      effect: {
        ...actionEffect(scope, adapterAction(context.state, scope)),
        hash: () => preparedAgent(step).hash(context.state),
      },
      conclude: (outcome) => afterAdapter(context, outcome, outcome.data.result),
    };
  },
);

/** Another framework's agent may have tools of its own, so it is unsafe to repeat unless its adapter says otherwise. */
function adapterAction(state: State, scope: Scope): Action<Adapted> {
  const agent = agentOf(scope.step);
  const variables: Record<string, Json> = {};
  return {
    kind: "adapter",
    name: agent.name,
    fingerprint: () => fingerprintOf(agent.name, state.input),
    prepare: (abort) => ({
      // What it does through Troupe's tools, those calls answer for.
      safety: { readOnly: scope.run.team.adapterOf(agent)!.idempotent },
      run: (_context, attempt) => perform(state, scope, variables, attempt, abort),
    }),
    async resultOf(value): Promise<Adapted> {
      const text = toText(value as Json);
      const { output, invalid } = agent.outputSchema ? await readOutput(agent.outputSchema, text) : {};
      if (invalid !== undefined) throw outputInvalid(agent.name, invalid);
      return { text, output, variables };
    },
    failureOf: (cause) => ({ error: blame(`The agent "${agent.name}"`, cause) }),
  };
}

/** The agent's model, without the adapter's name in front. */
function modelBehind(adapter: Adapter, { run: { team, model }, step }: Scope): Model | undefined {
  const spec = agentOf(step).model ?? team.settings.defaultModel;
  const id = typeof spec === "object" ? spec.id : spec;
  if (!id?.toLowerCase().startsWith(`${adapter.name.toLowerCase()}/`)) {
    return team.modelOf({ model: spec }, model);
  }
  return team.modelOf({ model: { ...typeof spec === "object" && spec, id: splitModelId(id).name } }, model);
}

async function perform(
  state: State,
  scope: Scope,
  variables: Record<string, Json>,
  attempt: Attempt,
  abort: Abort,
): Promise<string> {
  attempt.hasBegun = false;
  const prepared = preparedAgent(scope.step);
  const { agent } = prepared;
  const adapter = scope.run.team.adapterOf(agent)!;
  const model = modelBehind(adapter, scope);
  const { messages, notices, tokens } = prepared.conversation(state);
  const words = deltasOf(scope, "text.delta", abort);
  let streamed = false;
  const task: AdapterTask = {
    agent,
    system: paragraphs(prepared.system, ...notices),
    messages: messages.slice(),
    model: model && { provider: model.provider.name, name: model.name, settings: model.settings },
    tools: toolsFor(state, scope, variables, abort),
    signal: abort.signal,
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
  }, abort);
  attempt.hasBegun = true;
  const { text, usage = [] } = await replyOf(adapter, task).catch((error) => {
    attempt.hasBegun = !(error instanceof AdapterLoadError || error instanceof ConfigurationError) &&
      outcomeOf(error.cause) !== "not_done";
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
  return text;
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
 * An adapter that runs again starts over, so its calls are keyed by what they ask: one that ran before gets its
 * recorded result. Another framework's loop cannot pause, so a call that needs a person is refused.
 */
function toolsFor(state: State, outer: Scope, variables: Record<string, Json>, abort: Abort): AdapterTool[] {
  const prepared = preparedAgent(outer.step);
  const recorded = entriesUnder(outer);
  const counts = new Map<string, number>();
  let marked = withMarks(state, outer.marks);

  async function callTool(name: string, args: JsonObject): Promise<ToolOutcome> {
    const fingerprint = fingerprintOf(name, args);
    const count = (counts.get(fingerprint) ?? 0) + 1;
    counts.set(fingerprint, count);
    const id = `${fingerprint}.${count}`;
    const scope = outer.at(`${outer.key}:call#${id}`);
    const effect = callEffect({
      prepared,
      state: marked,
      scope,
      call: { id, name, arguments: structuredClone(args) },
    });
    const before = recorded.get(scope.key)?.findLast(isToolOutcome);
    const outcome = before?.type === "action.completed" ? before : await record(scope, effect, name, id);
    marked = afterInnerCall(outer, marked, scope.marksOf(effect));
    return outcome;
  }

  async function record(scope: Scope, effect: Effect, name: string, id: string): Promise<ToolOutcome> {
    const outcome = await performCall(scope, effect, abort);
    scope.mark({ untrusted: effect.marks!().untrusted });
    if (outcome.type !== "wait.opened") return await outer.run.journal.append(scope, outcome as ToolOutcome);
    const { kind } = outcome.data;
    const error = { code: "tool_failed", message: CANNOT_WAIT[kind]! } as const;
    const data = {
      kind: "tool",
      name,
      callId: id,
      error,
      outcome: kind === "in_doubt" ? "unknown" : "not_done",
    } as const;
    return await outer.run.journal.append(scope, { type: "action.failed", data });
  }

  return [...prepared.bindings.values()].filter(({ direct }) => direct).map(({ spec }) => ({
    ...spec,
    async call(args): Promise<string> {
      const outcome = await callTool(spec.name, args);
      Object.assign(variables, unpackVariables(state, outcome.data.result ?? {}));
      return textOf(resultOf(outcome));
    },
  }));
}

/** No dispatcher has these calls, so they are stopped with the adapter, and take an answer that came before them. */
async function performCall(scope: Scope, effect: Effect, abort: Abort): Promise<EntryData> {
  const { inbox, journal } = scope.run;
  const stop = (): void => effect.onStop!(abort.signal.reason);
  abort.signal.addEventListener("abort", stop);
  try {
    for (;;) {
      const outcome = await effect.perform(abort);
      const answered = outcome.type === "wait.opened" && inbox.resolutionOf(outcome.data as Wait);
      if (!answered) return outcome;
      await Promise.all([journal.append(scope, outcome), journal.append(scope, answered.entry)]);
    }
  } finally {
    abort.signal.removeEventListener("abort", stop);
  }
}
