import type { ToolInvocation } from "../../core/contracts/plugin.ts";
import type { Tool, ToolContext } from "../../core/contracts/tool.ts";
import { digest } from "../../core/util/digest.ts";
import { messageOf } from "../../core/data/errors.ts";
import { isRecord, type Json, toJson } from "../../core/util/json.ts";
import { type Content, isPart, type Part, type ToolCall } from "../../core/data/message.ts";
import { through } from "../../core/team/middleware.ts";
import type { EntryData } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import { idempotencyKeyOf, type Scope } from "../../core/engine/scope.ts";
import { yieldToEventLoop } from "../../core/util/time.ts";
import type { AgentFrame } from "./prepare.ts";
import { Deadline } from "./deadline.ts";

/** One call, in its own scope. */
export interface CallFrame extends AgentFrame {
  readonly call: ToolCall;
}

export type ToolOutcome = EntryData<"tool.completed" | "tool.failed">;

const MOST_PROGRESS_EVENTS = 1000;

/** The same for any two calls of one tool with equal arguments. */
export function fingerprintOf({ name, arguments: args }: ToolCall): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => a < b ? -1 : 1)) : value;
  return digest(name + JSON.stringify(args, sorted));
}

export function toolFailed(
  { name, id }: ToolCall,
  message: string,
  durationMs = 0,
): EntryData<"tool.failed"> {
  return {
    type: "tool.failed",
    data: { tool: name, callId: id, error: { code: "tool_failed", message }, durationMs },
  };
}

/** What the model is told. */
export function resultOf(outcome: ToolOutcome): Content {
  return outcome.type === "tool.failed" ? `Error: ${outcome.data.error.message}` : outcome.data.content;
}

/** Runs a call that has been checked and allowed. Whatever the tool does, the outcome is for the model to see. */
export async function runTool(frame: CallFrame, tool: Tool, args: unknown, live: Live): Promise<ToolOutcome> {
  const { agent, call, scope, state } = frame;
  const { run, key, path } = scope;
  const named = { tool: call.name, callId: call.id };
  const started = { ...named, arguments: call.arguments };
  if (tool.idempotent) {
    scope.note({ type: "tool.started", data: started });
  } else {
    // On disk first, so that no crash can hide that the tool may have acted.
    const data = { ...started, detail: { unsafe: true } };
    await run.journal.append(scope, { type: "tool.started", data }, { sync: true });
  }
  if (live.aborted) throw live.signal.reason;

  const doubt = !tool.idempotent && run.journal.summary.doubted.size ? fingerprintOf(call) : undefined;
  const deadline = new Deadline(tool.timeoutMs ?? run.limits.toolTimeoutMs, live);
  let variables: Record<string, Json> | undefined;
  const context: ToolContext = {
    get signal(): AbortSignal {
      return deadline.signal;
    },
    idempotencyKey: idempotencyKeyOf(run.id, (doubt && run.journal.summary.doubted.get(doubt)) || key),
    runId: run.id,
    userId: run.userId,
    agent,
    variables: state.variables,
    setVariable: (name, value) =>
      void (variables = { ...variables, [name]: toJson(value, `the variable "${name}"`) }),
  };
  const invocation: ToolInvocation = { runId: run.id, key, path, tool, args, context };
  const layers = run.team.middleware.map((each) => each.tool?.bind(each));
  const invoke = async (each: ToolInvocation): Promise<unknown> =>
    await drain(await each.tool.run(each.args, each.context), frame, deadline);
  const startedAt = Date.now();
  try {
    const content = toContent(await deadline.race(through(layers, invocation, invoke)), scope);
    const detail = (variables || doubt) && { detail: { variables, doubt } };
    return {
      type: "tool.completed",
      data: { ...named, content, durationMs: Date.now() - startedAt, ...detail },
    };
  } catch (error) {
    const unknown = deadline.passed && !tool.idempotent;
    const told = unknown
      ? `${messageOf(error)} Its outcome is unknown: it may have taken effect.`
      : messageOf(error);
    const { type, data } = toolFailed(call, cut(told, scope), Date.now() - startedAt);
    return {
      type,
      data: { ...data, detail: { variables, doubt: unknown ? fingerprintOf(call) : undefined } },
    };
  }
}

/** A generator's yields are progress, and its result is what it returns, or else its yields joined. */
async function drain(value: unknown, { scope, call }: CallFrame, deadline: Deadline): Promise<unknown> {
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

function toContent(value: unknown, scope: Scope): Content {
  if (Array.isArray(value) && value.every(isPart) && value.some(({ type }) => type !== "text")) {
    return value.map((part): Part =>
      part.type === "text" ? { type: "text", text: cut(part.text, scope) } : { ...part }
    );
  }
  if (value === undefined) return "Done.";
  return cut(typeof value === "string" ? value : asJson(value), scope);
}

/** A tool that has acted must not look failed because of what it returned, or the model would call it again. */
function asJson(value: unknown): string {
  try {
    return JSON.stringify(value, plainly) ?? String(value);
  } catch (error) {
    return `The tool ran, but its result cannot be shown, as it is not JSON: ${messageOf(error)}`;
  }
}

function plainly(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
}

function cut(whole: string, { run: { limits: { maxToolOutput }, team } }: Scope): string {
  if (whole.length <= maxToolOutput) return whole;
  // Hidden first, as half a credential would no longer be recognised.
  const kept = team.secrets.redact(whole).slice(0, maxToolOutput).toWellFormed();
  return `${kept}\n[Cut: ${whole.length - maxToolOutput} more characters were left out.]`;
}
