import type { Adapter, AdapterReply, AdapterTask, AdapterTool } from "../../core/contracts/adapter.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { AgentExecutionError, messageOf, TroupeError } from "../../core/data/errors.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { textOf } from "../../core/data/message.ts";
import { outputAllowance, splitModelId } from "../../core/team/models.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import { type Completed, completed, type Recorded } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import { Scope } from "../../core/engine/scope.ts";
import type { Team } from "../../core/team/team.ts";
import { paragraphs } from "./prepare.ts";
import { deltasOf } from "./model_call.ts";
import { outputInvalid, readOutput } from "./output.ts";
import { reserve } from "./reservation.ts";
import type { Turn } from "./think.ts";
import { judge } from "./tool_gate.ts";
import { fingerprintOf, resultOf, runTool, toolFailed, type ToolOutcome } from "./tool_run.ts";

/** What another framework's agent left. */
export interface Adapted {
  readonly text: string;
  readonly output?: Json;
  readonly variables?: JsonObject;
}

/** Of another framework's model calls, only the tokens are known. */
const UNSEEN = { purpose: "reply", text: "", toolCalls: [], stopReason: "end_turn", durationMs: 0 } as const;

/** The adapter that an agent names, by `adapter` or as its model's prefix. */
export function adapterOf(agent: AgentDefinition, team: Team): Adapter | undefined {
  if (agent.adapter !== undefined) return team.adapters.get(agent.adapter);
  const { provider } = splitModelId(idOf(agent, team) ?? "");
  return provider && !team.providers.has(provider) && team.adapters.has(provider)
    ? team.adapters.get(provider)
    : undefined;
}

export const adapt: EffectLogic<Turn, Recorded<Completed<Adapted>>> = fromEffect((turn: Turn) => {
  const scope = turn.scope.next("adapter");
  return {
    scope,
    hash: () => turn.prepared.hash(turn.state),
    perform: (live) => runAdapter({ ...turn, scope }, live),
  };
});

function idOf(agent: AgentDefinition, team: Team): string | undefined {
  const spec = agent.model ?? team.settings.defaultModel;
  return typeof spec === "object" ? spec.id : spec;
}

async function runAdapter(turn: Turn, live: Live): Promise<Completed<Adapted>> {
  const { agent, prepared, scope, state } = turn;
  const { team } = scope.run;
  const adapter = adapterOf(agent, team)!;
  const prefixed = idOf(agent, team)?.toLowerCase().startsWith(`${adapter.name.toLowerCase()}/`);
  const spec = agent.model ?? team.settings.defaultModel;
  const bare = prefixed
    ? { ...(typeof spec === "object" && spec), id: splitModelId(idOf(agent, team)!).name }
    : spec;
  const model = team.modelOf({ model: bare }, scope.run.model);
  const { messages, notices, tokens } = prepared.conversation(state);
  const variables: Record<string, Json> = {};
  const words = deltasOf(scope, "text.delta", live);
  let streamed = false;
  const task: AdapterTask = {
    agent,
    system: paragraphs(prepared.system, ...notices),
    messages: messages.slice(),
    model: model && { provider: model.provider.name, name: model.name, settings: model.settings },
    tools: toolsFor(turn, variables, live),
    signal: live.signal,
    text(piece): void {
      streamed = true;
      words.write(piece);
    },
  };
  const { cost } = await model?.provider.describe?.(model.name) ?? {};
  // Only its first call can be foreseen. The others count once it has answered.
  const foreseen = { inputTokens: tokens, outputTokens: outputAllowance(model?.settings ?? {}) };
  const settle = await reserve(scope.run.budgets, model?.id ?? adapter.name, cost, foreseen, live);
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
function toolsFor(turn: Turn, variables: Record<string, Json>, live: Live): AdapterTool[] {
  const { prepared: { offers }, scope: { run, key, path, inherited } } = turn;
  const counts = new Map<string, number>();

  async function call(name: string, args: JsonObject): Promise<ToolOutcome> {
    const fingerprint = fingerprintOf({ id: "", name, arguments: args });
    const count = (counts.get(fingerprint) ?? 0) + 1;
    counts.set(fingerprint, count);
    const id = `${fingerprint}.${count}`;
    const scope = new Scope(run, { key: `${key}:call#${id}`, path }, inherited);
    const frame = { ...turn, scope, call: { id, name, arguments: structuredClone(args) } };
    const before = run.journal.entries.findLast((entry) =>
      entry.key === scope.key && entry.type === "tool.completed"
    );
    if (before) return before as Recorded<ToolOutcome>;
    const verdict = await judge(frame, offers, undefined, live);
    const outcome = verdict.is === "allowed"
      ? await runTool(frame, verdict.tool, verdict.args, live)
      : toolFailed(frame.call, verdict.is === "refused" ? verdict.why : NEEDS_A_PERSON[verdict.kind]);
    return await run.journal.append(scope, outcome, {});
  }

  return [...offers.values()].filter(({ handoff }) => !handoff).map(({ spec }) => ({
    ...spec,
    async call(args): Promise<string> {
      const outcome = await call(spec.name, args);
      Object.assign(variables, outcome.data.detail?.variables);
      return textOf(resultOf(outcome));
    },
  }));
}

const NEEDS_A_PERSON = {
  approval: "This call needs a person's approval, which an agent behind an adapter cannot wait for.",
  in_doubt: "This call was interrupted before, and its outcome is unknown. It was not run again.",
} as const;
