import type { Json } from "../../core/util/json.ts";
import type { Message, ToolCall } from "../../core/data/message.ts";
import type { Completed, Recorded } from "../../core/engine/entries.ts";
import { failed } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";
import type { Compile } from "../compile.ts";
import type { Adapted } from "./adapter.ts";
import type { AgentFrame, PreparedAgent } from "./prepare.ts";
import { type CallResult, TRANSFER_KEY } from "./call_result.ts";
import type { Replied } from "./model_call.ts";
import type { Search } from "./planning.ts";
import { maxIterationsOf } from "./think.ts";
import type { Attempt } from "./tool_attempt.ts";

export interface AgentInput extends AgentFrame {
  readonly compile: Compile;
}

/** The agent machine's context. The functions here are its only transitions, and all are pure. */
export interface Progress extends AgentInput, Search {
  /** The latest reply. */
  readonly reply?: Recorded<Replied>;
  /** The results of its calls so far, in the order that they came. */
  readonly results: readonly CallResult[];
  /** How many of its calls wait for a person. */
  readonly waits: number;
  /** Whether the agent has had its say. */
  readonly finished: boolean;
}

export function begin(input: AgentInput): Progress {
  return {
    ...input,
    // The first state makes it.
    prepared: undefined as unknown as PreparedAgent,
    replies: 0,
    corrections: 0,
    cuts: [],
    summarised: false,
    level: 0,
    branches: [],
    results: [],
    waits: 0,
    finished: false,
  };
}

/** An agent with a schema goes on past its iterations to mend its answer, and never stops without one. */
export function isOutOfIterations(progress: Progress): boolean {
  return progress.replies >= maxIterationsOf(progress) && !progress.agent.outputSchema;
}

export function outOfIterations({ state }: Progress): Partial<Progress> {
  return { state: state.stopReason === "end_turn" ? state.with({ stopReason: "max_iterations" }) : state };
}

export function withReply(progress: Progress, reply: Recorded<Replied>): Partial<Progress> {
  const { agent, scope, state } = progress;
  const { text, thinking, toolCalls, stopReason, detail: { native, output, invalid } = {} } = reply.data;
  const message = scope.message({
    role: "assistant",
    content: text,
    timestamp: reply.time,
    agent: agent.name,
    ...(thinking && { metadata: { thinking } }),
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(native && { native }),
  }, reply.key);
  const answered = !toolCalls.length && invalid === undefined;
  const messages = [...state.messages, message, ...(toolCalls.length ? [] : correction(progress, reply))];
  const next = state.with({
    messages,
    content: text,
    output: null,
    stopReason,
    stepCount: state.stepCount + 1,
  });
  return {
    state: answered ? withAnswer(progress, next, output) : next,
    reply,
    replies: progress.replies + 1,
    corrections: progress.corrections + (invalid === undefined ? 0 : 1),
    cuts: [],
    summarised: false,
    results: [],
    finished: answered || stopReason === "refusal" || scope.run.input.oneReply === true,
  };
}

export function withAdapted(
  progress: Progress,
  { data, time, key }: Recorded<Completed<Adapted>>,
): Partial<Progress> {
  const { agent, scope, state } = progress;
  const { text, output, variables } = data.result;
  const message = scope.message(
    { role: "assistant", content: text, timestamp: time, agent: agent.name },
    key,
  );
  const next = state.with({
    messages: [...state.messages, message],
    variables: { ...state.variables, ...variables },
    content: text,
    output: null,
    stopReason: "end_turn",
    stepCount: state.stepCount + 1,
  });
  return { state: withAnswer(progress, next, output) };
}

/** The inputs of the child actors for the latest reply's calls. */
export function callsOf(
  { agent, prepared: { offers }, compile, reply, scope, state }: Progress,
): Attempt[] {
  const { toolCalls, stopReason, detail } = reply!.data;
  const ruledOut = stopReason === "end_turn" ? detail?.invalid : NOT_RUN[stopReason];
  const transfer = toolCalls.find(({ name }) => offers.get(name)?.handoff?.transfer);
  return toolCalls.map((call, position) => {
    const refusal = ruledOut ?? objectionTo(call);
    return { agent, state, compile, offers, call, position, refusal, scope: scope.next("call") };
  });

  function objectionTo(call: ToolCall): string | undefined {
    if (detail?.redacted?.includes(call.id)) return NOT_RUN.redacted;
    if (call !== transfer && offers.get(call.name)?.handoff?.transfer) return NOT_RUN.secondTransfer;
  }
}

/** Results join the conversation in the order of the calls, however they came. */
export function withResults(progress: Progress, last: CallResult): Partial<Progress> {
  const results = [...progress.results, last].sort((a, b) => a.position - b.position);
  const error = results.find((result) => result.error)?.error;
  const { messages, variables, stepCount } = progress.state;
  const state = progress.state.with({
    messages: [
      ...messages,
      ...results.map(({ message }) => message),
      ...correction(progress, progress.reply!),
    ],
    variables: results.reduce(
      (all, result) => result.variables ? { ...all, ...result.variables } : all,
      variables,
    ),
    stepCount: results.reduce((count, { steps = 0 }) => count + steps, stepCount),
  });
  const transferred = results.some(({ message }) => TRANSFER_KEY in message.metadata);
  return {
    state: error ? failed(state, error, progress.scope) : state,
    finished: progress.finished || transferred || error !== undefined,
  };
}

const NOT_RUN = {
  max_tokens: "Your reply was cut off by its token limit, so this call did not run. Make a shorter one.",
  refusal: "The reply was a refusal, so this call did not run.",
  redacted: "The arguments held a credential, so this call did not run. Make it without the credential.",
  secondTransfer: "Only a reply's first transfer counts.",
} as const;

function withAnswer({ agent: { outputKey } }: Progress, state: State, output: Json | undefined): State {
  if (outputKey === undefined && output === undefined) return state;
  const value = output === undefined ? state.content : output;
  const variables = outputKey === undefined ? state.variables : { ...state.variables, [outputKey]: value };
  return state.with({ variables, output: output ?? null });
}

function correction({ agent, scope }: Progress, { data, time, key }: Recorded<Replied>): Message[] {
  if (data.detail?.invalid === undefined) return [];
  const content =
    `Your answer does not fit the JSON Schema. ${data.detail.invalid}\nAnswer again, with JSON alone.`;
  return [scope.message({ role: "user", content, timestamp: time, agent: agent.name }, `${key}:correction`)];
}
