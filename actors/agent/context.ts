import { joinMarks, marksOfContent } from "../../core/data/marks.ts";
import { contentOf, createMessage, type Message, type MessageInit } from "../../core/data/message.ts";
import type { Compaction, State } from "../../core/data/state.ts";
import type { EntryData, Recorded, Steering } from "../../core/journal/entries.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { transferIn } from "./window/conversation.ts";

export type Reply = EntryData<"model.completed">;

/** Where to cut a history that has grown too long. */
export interface Cut extends Omit<Compaction, "summary"> {
  /** Whether the older messages must go even if they cannot be summarised. */
  readonly mustDrop?: boolean;
  /** The tokens that a request may take. */
  readonly limit: number;
  /** Whether a provider refused the history, as opposed to our own estimate. */
  readonly refused: boolean;
}

/** What the machine's guards need to know of the agent and its run. */
interface Rules {
  readonly name: string;
  readonly maxIterations: number;
  /** Whether its answer must fit a schema. */
  readonly structured: boolean;
  readonly outputKey?: string;
  readonly planDepth: number;
  readonly adapted: boolean;
  readonly allowIncomplete: boolean;
  /** It stops after one reply, and runs none of its calls. */
  readonly oneReply: boolean;
}

/** The agent machine's context. It is plain data, and the functions in this file are pure. */
export interface AgentContext {
  readonly state: State;
  readonly rules: Rules;
  /** The latest reply. */
  readonly reply?: Recorded<Reply>;
  /** The replies that it has had. */
  readonly replies: number;
  /** How often it has been told that its answer does not fit the schema. */
  readonly corrections: number;
  /** Whether the next reply has been counted towards `max_steps` already. */
  readonly stepTaken: boolean;
  /** The cuts that it has made for the next reply. */
  readonly cuts: readonly Cut[];
  /** Whether one of them asked for a summary. */
  readonly summarised: boolean;
  /** The levels of planning that are done, the candidates at this level, and the best plan so far. */
  readonly level: number;
  readonly branches: readonly string[];
  readonly plan?: string;
  /** Whether the agent has had its say. */
  readonly finished: boolean;
}

/** What one of the machine's actors ends with. */
export interface Update {
  readonly changes: Partial<AgentContext>;
  readonly next?: "runCalls" | "summarise" | "askAgain";
}

export function initialContext(agent: AgentDefinition, state: State): AgentContext {
  const { name, maxIterations = DEFAULTS.maxIterations, outputSchema, outputKey, planning } = agent;
  const planDepth = planning ? planning.depth ?? DEFAULTS.planning.depth : 0;
  return {
    state,
    rules: {
      name,
      maxIterations,
      structured: Boolean(outputSchema),
      outputKey,
      planDepth,
      adapted: false,
      allowIncomplete: false,
      oneReply: false,
    },
    replies: 0,
    corrections: 0,
    stepTaken: false,
    cuts: [],
    summarised: false,
    level: 0,
    branches: [],
    finished: false,
  };
}

/** An agent with a schema goes on past its iterations to mend its answer, and never stops without one. */
export function isOutOfIterations({ replies, rules }: AgentContext): boolean {
  return replies >= rules.maxIterations && !rules.structured;
}

export function stoppedShort({ state }: AgentContext): Partial<AgentContext> {
  return { state: state.stopReason === "end_turn" ? state.with({ stopReason: "max_iterations" }) : state };
}

export function afterReply(context: AgentContext, reply: Recorded<Reply>): Update {
  const { state, rules } = context;
  const {
    text,
    thinking,
    toolCalls,
    stopReason,
    detail: { native, output, invalid, steered, messages: sent } = {},
  } = reply.data;
  const message = messageAt(state, reply, {
    role: "assistant",
    content: text,
    agent: rules.name,
    ...(thinking && { metadata: { thinking } }),
    ...(toolCalls.length > 0 && { toolCalls }),
    ...(native && { native }),
  });
  const answered = !toolCalls.length && invalid === undefined;
  const messages = [...state.messages, message, ...(toolCalls.length ? [] : correction(context, reply))];
  const next = state.with({
    messages,
    content: text,
    output: null,
    stopReason,
    stepCount: state.stepCount + 1,
  });
  const changes = {
    state: withSteering(answered ? withAnswer(context, next, output) : next, reply, sent),
    reply,
    // A message from a person is a new turn, with iterations of its own.
    replies: steered ? 0 : context.replies + 1,
    corrections: context.corrections + (invalid === undefined ? 0 : 1),
    stepTaken: false,
    cuts: [],
    summarised: false,
    finished: rules.oneReply || (!steered && (answered || stopReason === "refusal")),
  };
  return toolCalls.length && !rules.oneReply ? { changes, next: "runCalls" } : { changes };
}

/** Adds the messages that a run was sent, as an entry gives them to an agent. */
export function withSteering(state: State, { key, time }: Recorded, sent: readonly Steering[] = []): State {
  if (!sent.length) return state;
  const added = sent.map((each, index) =>
    messageAt(state, { key: `${key}:${index}`, time }, { role: "user", content: contentOf(each) })
  );
  const variables = Object.assign({}, state.variables, ...sent.map((each) => each.variables));
  const marks = added.map(({ content }) => marksOfContent(content)).reduce(joinMarks, state.marks);
  return state.with({ messages: [...state.messages, ...added], variables, marks });
}

/** `state` has the calls' results. */
export function afterCalls(context: AgentContext, state: State): Partial<AgentContext> {
  const added = correction(context, context.reply!);
  return {
    state: added.length ? state.with({ messages: [...state.messages, ...added] }) : state,
    finished: context.finished ||
      transferIn(state.messages.slice(context.state.messages.length)) !== undefined,
  };
}

/** What another framework's agent left. */
export interface Adapted {
  readonly text: string;
  readonly output?: Json;
  readonly variables?: JsonObject;
}

export function afterAdapter(
  context: AgentContext,
  entry: Recorded,
  { text, output, variables }: Adapted,
): Update {
  const { state, rules } = context;
  const next = state.with({
    messages: [
      ...state.messages,
      messageAt(state, entry, { role: "assistant", content: text, agent: rules.name }),
    ],
    variables: { ...state.variables, ...variables },
    content: text,
    output: null,
    stopReason: "end_turn",
    stepCount: state.stepCount + 1,
  });
  return { changes: { state: withAnswer(context, next, output) } };
}

/** A machine reads no clock and draws no random id, so a message takes both from an entry. */
export function messageAt(
  { id }: State,
  { key, time }: Pick<Recorded, "key" | "time">,
  init: MessageInit,
): Message {
  return createMessage({ ...init, id: id + key, timestamp: time });
}

function withAnswer({ rules: { outputKey } }: AgentContext, state: State, output: Json | undefined): State {
  if (outputKey === undefined && output === undefined) return state;
  const value = output === undefined ? state.content : output;
  const variables = outputKey === undefined ? state.variables : { ...state.variables, [outputKey]: value };
  return state.with({ variables, output: output ?? null });
}

function correction({ rules, state }: AgentContext, { data, time, key }: Recorded<Reply>): Message[] {
  if (data.detail?.invalid === undefined) return [];
  const content =
    `Your answer does not fit the JSON Schema. ${data.detail.invalid}\nAnswer again, with JSON alone.`;
  return [messageAt(state, { key: `${key}:correction`, time }, { role: "user", content, agent: rules.name })];
}
