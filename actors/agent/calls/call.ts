import type { StepContext } from "../../../core/contracts/action.ts";
import type { ToolInvocation } from "../../../core/contracts/plugin.ts";
import type { Tool, ToolContext } from "../../../core/contracts/tool.ts";
import {
  ConfigurationError,
  messageOf,
  ToolInvocationError,
  type TroupeError,
} from "../../../core/data/errors.ts";
import type { Marks } from "../../../core/data/marks.ts";
import { partsOf } from "../../../core/data/message.ts";
import type { Answer, Wait } from "../../../core/data/result.ts";
import {
  type Action,
  type Attempt,
  elementOf,
  fingerprintOf,
  resultNeeded,
  type Work,
} from "../../../core/engine/action.ts";
import { actionEffect } from "../../../core/engine/executor.ts";
import { toValue } from "../../../core/engine/parsed_values.ts";
import type { Abort, Effect } from "../../../core/engine/request.ts";
import { answeredWaits, enclosedWithAnswers } from "../../../core/engine/waits.ts";
import type { CallChanges, CallResult, EntryData, Outcome } from "../../../core/journal/entries.ts";
import { valueIn } from "../../../core/journal/later.ts";
import { packVariables } from "../../../core/journal/variable_changes.ts";
import { through } from "../../../core/team/middleware.ts";
import { toText } from "../../../core/team/template.ts";
import type { Duration } from "../../../core/util/duration.ts";
import { type Json, type JsonObject, toJson } from "../../../core/util/json.ts";
import { embedderFor } from "../model/embed.ts";
import type { ToolOutcome } from "../model/held_messages.ts";
import { admit, admitInFamily } from "./call_policies.ts";
import { flowInto, markerFor, marksOfCall } from "./flow.ts";
import { needsApproval, parseArguments, toolFor } from "./gate.ts";
import { InnerCalls } from "./inner_calls.ts";
import { reviewWait } from "./review.ts";
import { cut, drain, toResult } from "./tool_result.ts";
import type { ToolBinding } from "./toolbox.ts";
import type { Call } from "./types.ts";

type CallOutcome = ToolOutcome | EntryData<"handoff.started">;

/** One call as an effect. */
export function callEffect(call: Call): Effect<CallOutcome> {
  return {
    ...actionEffect<CallResult, CallOutcome>(call.scope, new CallAction(call)),
    review: (wait, key) => reviewWait(call, wait, key),
  };
}

/** A model's call of a tool, or of another agent. Whatever becomes of it is a result for the model to read. */
class CallAction implements Action<CallResult> {
  readonly kind = "tool";
  readonly name: string;
  readonly callId: string;
  readonly throws: true | undefined;
  readonly approvalTimeout: Duration | undefined;
  readonly element: string | undefined;
  isSelfContained = true;
  readonly #call: Call;
  #tool: Tool | undefined;
  #inner: InnerCalls | undefined;
  #variables: JsonObject | undefined;
  #saved: Json | undefined;

  constructor(call: Call) {
    ({ name: this.name, id: this.callId } = call.call);
    this.approvalTimeout = call.prepared.agent.approvalTimeout;
    this.element = elementOf(call.state);
    this.throws = call.throws;
    this.#call = call;
  }

  get asked(): JsonObject {
    return this.#edited ?? this.#call.call.arguments;
  }

  get unedited(): JsonObject | undefined {
    return this.#edited && this.#call.call.arguments;
  }

  fingerprint(): string {
    return fingerprintOf(this.name, { ...this.#call.state.variables, error: undefined });
  }

  marks(): Marks {
    return marksOfCall(this.#call, this.#tool);
  }

  async prepare(abort: Abort, bound?: JsonObject): Promise<Work> {
    const [call, { scope }] = [this.#call, this.#call];
    const { tool, binding } = await toolFor(call, abort);
    const args = await parseArguments(scope, withSchema(tool, binding), this.asked, bound);
    this.#tool = tool;
    this.#inner = tool.callsTools && new InnerCalls(call, callEffect);
    return {
      // What such a tool does, the calls that it makes answer for.
      safety: tool.callsTools ? { readOnly: true } : tool,
      arguments: args.json,
      timeoutMs: tool.callsTools || binding.isOwn
        ? undefined
        : tool.timeoutMs ?? scope.run.limits.toolTimeoutMs,
      tools: this.#inner?.names,
      once: tool.once && { key: tool.once(args.value), input: args.json },
      isOwn: binding.isOwn,
      instead: binding.handoff && this.#handoff(binding.handoff),
      needsApproval: () => needsApproval(call, binding, tool, args),
      flow: () => flowInto(call, binding, tool, args),
      preview: () => tool.preview?.(args.value),
      admit: () => admit(scope, this.name),
      run: (context, attempt) => this.#run(tool, args.value, context, attempt, abort),
    };
  }

  /** `wait` may be that of a call which this one makes in its turn. */
  async check({ tool: name }: Wait, { value, arguments: args }: Answer): Promise<void> {
    const { prepared: { agent, bindings }, scope } = this.#call;
    const binding = bindings.get(name);
    if (!binding && value === undefined) {
      throw new ConfigurationError(
        `"${agent.name}" does not have the tool "${name}" here. Give it that tool, or deny the call.`,
      );
    }
    if (!binding || (!args && value !== null)) return;
    const tool = await binding.load(() => new AbortController().signal);
    if (args) await parseArguments(scope, withSchema(tool, binding), args);
    else if (tool.undo) throw resultNeeded(name);
  }

  resultOf(value: unknown): CallResult {
    const { scope, inner, throws } = this.#call;
    const keepsValue = (inner || throws || !this.#tool || this.#tool.undo || this.#tool.once) &&
      typeof value !== "string";
    const [result, saved] = [keepsValue ? toValue(value) : undefined, this.#saved];
    const { content, rest } = toResult(value, this.callId, scope);
    const { attachments } = enclosedWithAnswers(scope);
    return {
      content: attachments ? [...partsOf(content), ...attachments] : content,
      ...this.#changes(),
      ...rest && { rest },
      ...this.#tool?.pinned && { pinned: true },
      ...(result !== undefined || saved !== undefined) && { value: { result, saved } },
    };
  }

  repeatOf(first: CallResult | undefined): CallResult {
    const told = "This had already been done, and was not done again.";
    if (!first) return { content: told, value: { result: null } };
    const value = { ...first.value, result: valueIn(first) };
    return { ...this.resultOf(`${told} It gave: ${toText(value.result)}`), value };
  }

  failureOf(cause: unknown, outcome: Outcome): { error: TroupeError; result?: CallChanges } {
    if (this.#inner?.divergence) throw this.#inner.divergence;
    const warning = outcome === "not_done" ? "" : " Its outcome is unknown: it may have taken effect.";
    const error = new ToolInvocationError(cut(messageOf(cause) + warning, this.#call.scope));
    const changes = this.#changes();
    return { error, result: Object.keys(changes).length ? changes : undefined };
  }

  /** The arguments that a person put in place of the model's. */
  get #edited(): JsonObject | undefined {
    return answeredWaits(this.#call.scope).findLast(({ answer }) => answer.arguments)?.answer.arguments;
  }

  #changes(): CallChanges {
    const { scope, state } = this.#call;
    const { variables: answered } = enclosedWithAnswers(scope);
    const variables = answered ? { ...answered, ...this.#variables } : this.#variables;
    const edits = [...this.#edited ? [{ arguments: this.#edited }] : [], ...this.#inner?.edits ?? []];
    return { ...variables && packVariables(state, variables), ...edits.length > 0 && { edits } };
  }

  #handoff({ to, transfer }: NonNullable<ToolBinding["handoff"]>): EntryData<"handoff.started"> {
    const query = transfer ? "" : String(this.asked.query);
    const detail = { reports: true, ...this.#edited && { edited: query } } as const;
    return {
      type: "handoff.started",
      data: { from: this.#call.prepared.agent.name, to: to.name, query, transfer, detail },
    };
  }

  #run(tool: Tool, args: unknown, shared: StepContext, attempt: Attempt, abort: Abort): Promise<unknown> {
    const { scope, state, prepared, call } = this.#call;
    const { run, key, path } = scope;
    this.#variables = this.#saved = undefined;
    const context: ToolContext = Object.assign(shared, {
      embed: embedderFor(scope, abort),
      agent: prepared.agent,
      variables: state.variables,
      marks: state.marks,
      mark: markerFor(scope),
      setVariable: (name: string, value: unknown): void => {
        this.#variables = { ...this.#variables, [name]: toJson(value, `the variable "${name}"`) };
      },
      saveForUndo: (value: unknown): void => void (this.#saved = toJson(value, "what the undo needs")),
    });
    Object.defineProperty(context, "variables", {
      get: (): JsonObject => {
        this.isSelfContained = false;
        return state.variables;
      },
    });
    const invoke = async (each: ToolInvocation): Promise<unknown> => {
      attempt.hasBegun = true;
      return await drain(await each.tool.run(each.args, each.context), scope, call, attempt);
    };
    const layers = run.team.middleware.map((each) => each.tool?.bind(each));
    const start = (): Promise<unknown> =>
      through(layers, { runId: run.id, key, path, tool, args, context }, invoke);
    // Middleware that refuses a call has not let it act.
    attempt.hasBegun = false;
    const begin = (): Promise<unknown> => {
      if (abort.aborted) throw abort.signal.reason;
      return this.#inner ? this.#inner.during(start, context, abort) : start();
    };
    return admitInFamily(scope, this.name, shared.idempotencyKey)?.then(begin) ?? begin();
  }
}

function withSchema({ name, parameters }: Tool, { spec }: ToolBinding): Pick<Tool, "name" | "parameters"> {
  return { name, parameters: parameters ?? spec.parameters };
}
