import {
  type Content,
  createMessage,
  type Message,
  partsOf,
  textOf,
  type ToolCall,
} from "../../../core/data/message.ts";
import type { Compaction, State } from "../../../core/data/state.ts";
import { estimateMessageTokens } from "../../../core/team/models.ts";
import { digest } from "../../../core/util/digest.ts";
import { FIND_TOOLS, namesFound } from "../calls/find_tools.ts";
import { CUT_KEY, shown } from "./shorten.ts";

const BEGIN = said("Begin.");
const CONTINUE = said("Continue.");

/** The metadata key that marks a transfer's result, and holds the receiver's name. */
export const TRANSFER_KEY = "transfer_to";

const conversations = new WeakMap<object, Map<string, Conversation>>();
const attributions = new WeakMap<Message, Message>();
const measures = new WeakMap<Message, { hash: string; tokens: number }>();

/**
 * The history as one agent's model sees it, and the one place that mends it for every provider: others' work is
 * attributed context, each call has a unique id and a result, and the last turn is never the assistant's.
 *
 * It is a cache over the State. Each request adds only what is new, so a long run is not quadratic.
 */
export class Conversation {
  readonly messages: Message[] = [];
  /** The text of the State's system messages. */
  readonly notices: string[] = [];
  readonly compaction: Compaction;
  hash = "";
  tokens = 0;
  turns = 0;
  /** Whether anything is out of view that `read_result` can bring back. */
  hasCuts = false;
  /** The tools that have been called or found, in that order. */
  readonly knownTools: Set<string> = new Set();
  readonly #agent: string;
  readonly #callIds = new Set<string>();
  /** The calls that lack a result, each under the id that the State knows it by. */
  #unanswered: [string, ToolCall][] = [];
  #read: number;
  #seen: readonly Message[] = [];
  /** Whether it ends in messages of its own making, which only the same execution of the agent may build on. */
  #isPadded = false;

  constructor(agent: string, { compaction, messages }: State) {
    this.#agent = agent;
    this.compaction = compaction;
    this.#read = compaction.keptFrom;
    const { summary, sideEffects, pinned } = compaction;
    for (const [index, message] of messages.slice(0, this.#read).entries()) {
      if (message.role === "system") this.#add(message);
      this.#noteTools(message);
      if (pinned && message.role === "tool") this.hasCuts = true;
      // Its call is gone, so a result that stays is told in words.
      if (pinned?.includes(index)) {
        this.#push(isTurn(message) ? message : attributed(shown(message, index, compaction)));
      }
    }
    if (summary) {
      this.#push(
        said(`A summary of the conversation so far:\n\n${summary}${sideEffects ? `\n\n${sideEffects}` : ""}`),
      );
    }
  }

  /** Whether a State has only added to what this has read. */
  leadsTo({ compaction, messages }: State, isSameExecution: boolean): boolean {
    if (compaction !== this.compaction) return false;
    if (isSameExecution) return true;
    if (this.#isPadded) return false;
    return messages.length >= this.#seen.length &&
      this.#seen.every((message, index) => message === messages[index]);
  }

  catchUp({ messages }: State): this {
    if (messages === this.#seen && this.messages.length) return this;
    this.#seen = messages;
    for (; this.#read < messages.length; this.#read++) {
      const message = messages[this.#read];
      const inView = shown(message, this.#read, this.compaction);
      if (CUT_KEY in inView.metadata) this.hasCuts = true;
      this.#noteTools(message);
      this.#add(inView);
    }
    const length = this.messages.length;
    this.#answerAll();
    this.#giveTurn();
    this.#isPadded ||= this.messages.length > length;
    return this;
  }

  /** Models leave ids out and use them again. A new one has nine letters and digits, which every API takes. */
  withUniqueIds(calls: readonly ToolCall[]): ToolCall[] {
    const given = new Set<string>();
    return calls.map((call) => {
      let { id } = call;
      for (let salt = 0; !id || given.has(id) || this.#callIds.has(id); salt++) {
        id = digest(`${this.messages.length} ${given.size} ${salt}`).padStart(9, "0").slice(-9);
      }
      given.add(id);
      return id === call.id ? call : { ...call, id };
    });
  }

  #noteTools({ role, toolName, content }: Message): void {
    if (role !== "tool" || toolName === undefined) return;
    this.knownTools.add(toolName);
    if (toolName === FIND_TOOLS.name) {
      for (const name of namesFound(textOf(content))) this.knownTools.add(name);
    }
  }

  #add(message: Message): void {
    if (message.role === "system") return void this.notices.push(textOf(message.content));
    if (message.role === "tool" && this.#answer(message)) return;
    this.#answerAll();
    const own = message.agent === undefined || message.agent === this.#agent;
    if (message.role === "user") {
      if (isTurn(message)) this.turns++;
      if (own) this.#push(message);
    } else if (message.role === "assistant" && own) this.#addReply(message);
    else this.#push(attributed(message));
  }

  #addReply(message: Message): void {
    const asked = message.toolCalls ?? [];
    if (!asked.length && !textOf(message.content).trim()) return;
    this.#giveTurn();
    const calls = this.withUniqueIds(asked);
    for (const { id } of calls) this.#callIds.add(id);
    this.#unanswered = calls.map((call, index) => [asked[index].id, call]);
    this.#push(
      calls.every((call, index) => call === asked[index]) ? message : { ...message, toolCalls: calls },
    );
  }

  #answer(result: Message): boolean {
    const index = this.#unanswered.findIndex(([id]) => id === result.toolCallId);
    if (index < 0) return false;
    const [[, { id, name }]] = this.#unanswered.splice(index, 1);
    const fits = id === result.toolCallId && name === result.toolName;
    this.#push(fits ? result : { ...result, toolCallId: id, toolName: name });
    return true;
  }

  #answerAll(): void {
    for (const [, { id, name }] of this.#unanswered.splice(0)) {
      this.#push({
        ...said("Error: this call has no result."),
        role: "tool",
        toolCallId: id,
        toolName: name,
        isError: true,
      });
    }
  }

  #giveTurn(): void {
    const last = this.messages.at(-1);
    if (!last || last.role === "assistant") this.#push(last ? CONTINUE : BEGIN);
  }

  #push(message: Message): void {
    const { hash, tokens } = measure(message);
    this.messages.push(message);
    this.hash = digest(this.hash + hash);
    this.tokens += tokens;
  }
}

/**
 * An agent's view of a State. The view with which an execution ends is kept for its next in the run, so that a loop
 * does not read the whole history again on each pass.
 */
export function conversationOf(run: object, agent: string, state: State, own?: Conversation): Conversation {
  if (own?.leadsTo(state, true)) return own.catchUp(state);
  const left = conversations.get(run)?.get(agent);
  conversations.get(run)?.delete(agent);
  return (left?.leadsTo(state, false) ? left : new Conversation(agent, state)).catchUp(state);
}

export function leaveConversation(run: object, agent: string, conversation: Conversation): void {
  conversations.set(run, (conversations.get(run) ?? new Map()).set(agent, conversation));
}

/** Who was last given the conversation in these messages. */
export function transferIn(messages: readonly Message[]): string | undefined {
  const receiver = messages.findLast(({ metadata }) => TRANSFER_KEY in metadata)?.metadata[TRANSFER_KEY];
  return typeof receiver === "string" ? receiver : undefined;
}

/** Whether a person said it. A user message with an agent's name is Troupe's own word to that agent. */
export function isTurn({ role, agent }: Message): boolean {
  return role === "user" && agent === undefined;
}

function measure(message: Message): { hash: string; tokens: number } {
  let measured = measures.get(message);
  if (!measured) {
    const calls = message.toolCalls?.map((call) => [call.name, call.arguments]);
    const content = typeof message.content === "string" ? message.content : JSON.stringify(message.content);
    const hash = digest(`${message.role} ${calls ? JSON.stringify(calls) : ""} ${content}`);
    measures.set(message, measured = { hash, tokens: estimateMessageTokens(message) });
  }
  return measured;
}

/** A message that is only sent, and never joins the State. */
export function said(content: Content): Message {
  return createMessage({ id: "", timestamp: "", role: "user", content });
}

/** An assistant's or a tool's message in words, with its author's name. */
export function narrate(
  { role, agent = "assistant", content, toolCalls = [], toolName = "a tool" }: Message,
): string {
  const text = textOf(content);
  if (role === "tool") return `[${toolName} returned to ${agent}]\n${text}`;
  const calls = toolCalls.map((call) =>
    `[${agent} called ${call.name} with ${JSON.stringify(call.arguments)}]`
  );
  return [...(text || !calls.length ? [`[${agent} said]\n${text}`] : []), ...calls].join("\n");
}

function attributed(message: Message): Message {
  let told = attributions.get(message);
  if (!told) {
    const text = narrate(message);
    const media = partsOf(message.content).filter(({ type }) => type !== "text");
    attributions.set(message, told = said(media.length ? [{ type: "text", text }, ...media] : text));
  }
  return told;
}
