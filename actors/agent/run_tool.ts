import { InputRequired } from "../../core/contracts/outcome.ts";
import type { ToolInvocation } from "../../core/contracts/plugin.ts";
import type { Safety, Tool, ToolContext } from "../../core/contracts/tool.ts";
import { messageOf } from "../../core/data/errors.ts";
import type { ToolCall } from "../../core/data/message.ts";
import type { State } from "../../core/data/state.ts";
import { Deadline } from "../../core/engine/deadline.ts";
import type { EntryData } from "../../core/engine/entries.ts";
import {
  type EarlierAttempt,
  fingerprintOf,
  isUnsafe,
  leavesOutcomeUnknown,
  recordStart,
} from "../../core/engine/outcome.ts";
import type { Live, WaitEntry } from "../../core/engine/request.ts";
import { idempotencyKeyOf, type Scope } from "../../core/engine/scope.ts";
import { packVariables, unpackVariables } from "../../core/engine/variable_changes.ts";
import { answeredWaits, waitFor, type WaitInit } from "../../core/engine/waits.ts";
import { through } from "../../core/team/middleware.ts";
import { timeAfter } from "../../core/util/duration.ts";
import { type Json, type JsonObject, toJson } from "../../core/util/json.ts";
import { yieldToEventLoop } from "../../core/util/time.ts";
import { embedderFor } from "./embed.ts";
import type { PreparedAgent } from "./prepare.ts";
import { cut, toResult, toValue } from "./tool_result.ts";

/** One call, in its own scope. */
export interface Call {
  readonly prepared: PreparedAgent;
  readonly scope: Scope;
  /** As it was when the model asked. */
  readonly state: State;
  readonly call: ToolCall;
  /** Why it may not run, where that is known from the start. */
  readonly refusal?: string;
  /** Set where a person changed its arguments. */
  readonly edited?: JsonObject;
  /** Whether another tool makes it, and so gets its value. */
  readonly inner?: boolean;
}

/** A call that has been checked, and may run. */
export interface Allowed {
  readonly tool: Tool;
  readonly args: unknown;
  readonly safety: Safety;
  readonly earlier: EarlierAttempt;
}

export type ToolOutcome = EntryData<"tool.completed" | "tool.failed">;
export type CallWait = Omit<WaitInit, "tool" | "arguments" | "callId" | "expiresAt">;

/** What there is to record about a call besides its result. */
interface Extras {
  readonly durationMs?: number;
  readonly variables?: JsonObject;
  readonly doubt?: string;
  readonly inDoubt?: boolean;
  /** Whether the value itself is needed again, and not only what the model is shown. */
  readonly keepsValue?: boolean;
  readonly saved?: Json;
  readonly pinned?: boolean;
}

const MOST_PROGRESS_EVENTS = 1000;

/** Runs a call that has been allowed. Whatever the tool does, the outcome is for the model to see. */
export async function runTool(
  asked: Call,
  { tool, args, safety, earlier }: Allowed,
  live: Live,
  innerTools?: (context: ToolContext) => ToolContext["tools"],
): Promise<ToolOutcome | WaitEntry> {
  const { call, scope, state, prepared } = asked;
  const { run, key, path } = scope;
  const data = { tool: call.name, callId: call.id, arguments: call.arguments };
  await recordStart(
    scope,
    safety,
    earlier,
    live,
    (detail) => ({ type: "tool.started", data: { ...data, detail } }),
  );

  const deadline = new Deadline(
    "tool",
    tool.callsTools ? Infinity : tool.timeoutMs ?? run.limits.toolTimeoutMs,
    live,
  );
  const question = answeredWaits(scope).findLast(({ wait }) => wait.kind === "question");
  let variables: Record<string, Json> | undefined;
  let saved: Json | undefined;
  const context: ToolContext = {
    get signal(): AbortSignal {
      return deadline.signal;
    },
    idempotencyKey: idempotencyKeyOf(run.id, earlier.key),
    runId: run.id,
    ...run.subject,
    embed: embedderFor(scope, live),
    agent: prepared.agent,
    variables: state.variables,
    setVariable: (name, value) =>
      void (variables = { ...variables, [name]: toJson(value, `the variable "${name}"`) }),
    saveForUndo: (value) => void (saved = toJson(value, "what the undo needs")),
    answer: question && { value: question.answer.value ?? null, state: question.kept },
  };
  if (innerTools) Object.assign(context, { tools: innerTools(context) });
  const invocation: ToolInvocation = { runId: run.id, key, path, tool, args, context };
  const layers = run.team.middleware.map((each) => each.tool?.bind(each));
  const invoke = async (each: ToolInvocation): Promise<unknown> =>
    await drain(await each.tool.run(each.args, each.context), asked, deadline);
  const startedAt = Date.now();
  try {
    const standIn = run.trial && !tool.callsTools &&
      run.trial.standIn({ ...call, kind: "tool", key, safety, idempotencyKey: context.idempotencyKey });
    if (standIn) variables = unpackVariables(state.variables, standIn);
    const value = standIn ? standIn.value : await deadline.race(through(layers, invocation, invoke));
    const keepsValue = asked.inner || tool.undo !== undefined;
    return toolCompleted(asked, value, {
      durationMs: Date.now() - startedAt,
      variables,
      doubt: earlier.fingerprint,
      keepsValue,
      saved,
      pinned: tool.pinned,
    });
  } catch (error) {
    if (error instanceof InputRequired) {
      const { state: kept, ...words } = error.question;
      return waitOn(asked, { kind: "question", ...words }, kept);
    }
    const inDoubt = !safety.readOnly && leavesOutcomeUnknown(error);
    const told = inDoubt
      ? `${messageOf(error)} Its outcome is unknown: it may have taken effect.`
      : messageOf(error);
    // With its key kept, an idempotent call is safe to make again whatever went wrong.
    const keepsKey = inDoubt || (!safety.readOnly && !isUnsafe(safety));
    const doubt = keepsKey ? fingerprintOf(call.name, call.arguments) : undefined;
    return toolFailed(asked, cut(told, scope), {
      durationMs: Date.now() - startedAt,
      variables,
      doubt,
      inDoubt,
    });
  }
}

export function waitOn({ call, scope, prepared }: Call, wait: CallWait, kept?: Json): WaitEntry {
  const expiresAt = wait.kind === "in_doubt" ? null : timeAfter(prepared.agent.approvalTimeout);
  return waitFor(
    scope,
    { ...wait, tool: call.name, arguments: call.arguments, callId: call.id, expiresAt },
    kept,
  );
}

export function toolCompleted(asked: Call, value: unknown, extras: Extras): EntryData<"tool.completed"> {
  const { call: { name: tool, id: callId }, scope } = asked;
  const { durationMs = 0, keepsValue, saved, pinned } = extras;
  const result = keepsValue && typeof value !== "string" ? toValue(value) : undefined;
  const { content, rest } = toResult(value, callId, scope);
  const kept = result !== undefined || saved !== undefined ? { value: { result, saved } } : undefined;
  const data = { tool, callId, content, durationMs };
  const detail = detailOf(
    asked,
    extras,
    kept || rest || pinned ? { ...kept, ...rest && { rest }, ...pinned && { pinned } } : undefined,
  );
  return { type: "tool.completed", data: detail ? { ...data, detail } : data };
}

export function toolFailed(asked: Call, message: string, extras: Extras = {}): EntryData<"tool.failed"> {
  const { durationMs = 0, inDoubt } = extras;
  const detail = detailOf(asked, extras);
  const data = {
    tool: asked.call.name,
    callId: asked.call.id,
    error: { code: "tool_failed", message } as const,
    durationMs,
  };
  return { type: "tool.failed", data: { ...data, ...inDoubt && { inDoubt }, ...detail && { detail } } };
}

function detailOf(
  { state, edited }: Call,
  { variables, doubt }: Extras,
  rest?: object,
): ToolOutcome["data"]["detail"] {
  if (!variables && !doubt && !edited && !rest) return undefined;
  return {
    ...variables && packVariables(state.variables, variables),
    ...doubt && { doubt },
    ...edited && { arguments: edited },
    ...rest,
  };
}

/** A generator's yields are progress, and its result is what it returns, or else its yields joined. */
async function drain(value: unknown, { scope, call }: Call, deadline: Deadline): Promise<unknown> {
  if (typeof Object(value).next !== "function" || typeof Object(value).throw !== "function") return value;
  const generator = value as AsyncGenerator<unknown, unknown>;
  let joined = "";
  for (let count = 0; !deadline.over; count++) {
    const step = await generator.next();
    if (step.done) return step.value === undefined ? joined : step.value;
    const piece = toJson(step.value, "the tool's progress");
    if (joined.length <= scope.run.limits.maxToolOutput) {
      joined += typeof piece === "string" ? piece : `${JSON.stringify(piece)}\n`;
      const data = {
        tool: call.name,
        callId: call.id,
        value: typeof piece === "string" ? cut(piece, scope) : piece,
      };
      if (count < MOST_PROGRESS_EVENTS && !deadline.over) scope.note({ type: "tool.progress", data });
    }
    await yieldToEventLoop();
  }
  await generator.return(undefined);
}
