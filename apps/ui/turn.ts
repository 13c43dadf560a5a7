import { isDeepStrictEqual } from "node:util";
import type { Json, RunEvent, RunResult, Wait, WaitKind } from "../../mod.ts";
import { INSIDE_A_CALL, type View } from "../view/mod.ts";
import {
  type Asked,
  type Call,
  type Change,
  type Entry,
  newReply,
  type Reply,
  type Said,
} from "./entries.ts";

type EventOf<Type extends RunEvent["type"]> = RunEvent & { readonly type: Type };

/** Where a call keeps each kind of wait. A chat does not show the others. */
const PLACES: Readonly<Record<WaitKind, "approval" | "question" | undefined>> = {
  approval: "approval",
  in_doubt: "approval",
  question: "question",
  signal: undefined,
  child: undefined,
  timer: undefined,
};

/** A chat is its user's own, so a question to someone else has no place in it. */
export function isShownInChat({ kind, of }: Pick<Wait, "kind" | "of">): boolean {
  return PLACES[kind] !== undefined && of !== "approver";
}

/**
 * One run as a chat shows it, built from its events. Streams and histories both come from here, so they agree.
 *
 * Only one reply streams at a time, as a client can take back only the latest. What happens meanwhile is held.
 */
export class Turn {
  readonly runId: string;
  readonly entries: Entry[] = [];
  /** The `seq` of the last recorded event. */
  seq = 0;
  /** How the run ended or paused, until it goes on. */
  result: RunResult | undefined;
  /** What it last waited for, in full. It is not for showing. */
  waits: readonly Wait[] = [];
  /** The tools that the user's own page runs. */
  clientTools: readonly string[] = [];
  readonly #view: View;
  #streaming: { readonly key: string; readonly reply: Reply } | undefined;
  #held: RunEvent[] = [];
  /** The keys of the replies that have been completed since the run last went on. */
  readonly #whole = new Set<string>();
  readonly #replies = new Map<string, Reply>();
  readonly #calls = new Map<string, Call>();
  /** How many calls each visit of an agent has made, by the key of that visit. */
  readonly #callCounts = new Map<string, number>();

  constructor(runId: string, view: View) {
    this.runId = runId;
    this.#view = view;
  }

  get calls(): Call[] {
    return [...this.#calls.values()];
  }

  /** Whether a wait is for the result of a tool that the page runs. */
  isForClient({ kind, tool }: Wait): boolean {
    return kind === "question" && this.clientTools.includes(tool);
  }

  /** Takes in an event as its changes are read. */
  *apply(event: RunEvent): Generator<Change> {
    // The store may give a whole reply just before its deltas are heard.
    if (event.seq === undefined && this.#whole.has(event.key)) return;
    if (event.type === "model.completed") this.#whole.add(event.key);
    if (event.type === "run.resumed") this.#whole.clear();
    this.seq = event.seq ?? this.seq;
    if (event.type === "run.started") this.clientTools = event.clientTools ?? [];
    if (event.type === "run.waiting") this.waits = event.result.waiting;
    const shown = this.#view.event(event);
    if (shown) yield* this.#takeInTurn(shown);
  }

  *#takeInTurn(event: RunEvent): Generator<Change> {
    const { key } = this.#streaming ?? {};
    if (key !== undefined && event.key !== key) {
      if (!breaksOff(event, key)) return void this.#held.push(event);
      yield* this.#dropStreaming();
      yield* this.#release();
      return yield* this.#takeInTurn(event);
    }
    yield* this.#take(event);
    if (!this.#streaming) yield* this.#release();
  }

  *#release(): Generator<Change> {
    for (const event of this.#held.splice(0)) yield* this.#takeInTurn(event);
  }

  *#take(event: RunEvent): Generator<Change> {
    if (event.type === "approval.requested") return yield* this.#wait(event);
    const call = this.#calls.get(event.key);
    if (call) return yield* this.#update(call, event);
    if (INSIDE_A_CALL.test(event.key)) return;
    switch (event.type) {
      case "thinking.delta":
        return yield* this.#add(event, "thinking", event.text);
      case "text.delta":
        return yield* this.#add(event, "text", event.text);
      case "model.retrying":
        return yield* this.#dropStreaming();
      case "model.completed":
        return event.purpose === "reply" ? yield* this.#complete(event) : undefined;
      case "message.received": {
        const said: Said = { kind: "steering", id: this.runId + event.key, content: event.message };
        this.entries.push(said);
        return yield { type: "steered", said };
      }
      case "run.resumed":
        this.result = undefined;
        return yield* this.#reopenWaits();
      case "run.completed":
      case "run.failed":
      case "run.cancelled":
      case "run.waiting":
        this.result = event.result;
        if (event.type === "run.completed") yield* this.#conclude(event.result);
        if (event.type === "run.cancelled") yield* this.#dropWaits();
    }
  }

  #replyAt({ key, path }: RunEvent): Reply {
    if (this.#streaming) return this.#streaming.reply;
    // A reply that failed its run is asked for again under the same key.
    const id = this.#replies.has(key) ? `${this.runId}${key}:${this.entries.length}` : this.runId + key;
    this.#streaming = { key, reply: newReply(id, path.at(-1) ?? "") };
    this.entries.push(this.#streaming.reply);
    return this.#streaming.reply;
  }

  *#add(event: RunEvent, type: "thinking" | "text", piece: string): Generator<Change> {
    const reply = this.#replyAt(event);
    reply[type] += piece;
    if (piece) yield { type, reply, piece };
  }

  *#dropStreaming(): Generator<Change> {
    if (!this.#streaming) return;
    const { reply } = this.#streaming;
    this.#streaming = undefined;
    this.entries.pop();
    yield { type: "reply.void", reply };
  }

  *#complete(event: EventOf<"model.completed">): Generator<Change> {
    const { key, text, thinking = "", citations = [], toolCalls } = event;
    // Deltas are not recorded, so a reader may have missed some.
    if (this.#streaming && !leadsTo(this.#streaming.reply, thinking, text)) yield* this.#dropStreaming();
    const reply = this.#replyAt(event);
    yield* this.#add(event, "thinking", thinking.slice(reply.thinking.length));
    yield* this.#add(event, "text", text.slice(reply.text.length));

    const visit = key.slice(0, key.lastIndexOf(":"));
    const first = (this.#callCounts.get(visit) ?? 0) - (this.#replies.get(key)?.calls.length ?? 0);
    toolCalls.forEach((call, index) =>
      this.#addCall(reply, `${visit}:call#${first + index}`, call.name, call.arguments)
    );
    reply.citations = citations;
    this.#callCounts.set(visit, first + toolCalls.length);
    this.#replies.set(key, reply);
    this.#streaming = undefined;
    yield { type: "reply.ended", reply };
  }

  #addCall(reply: Reply, key: string, tool: string, args: Call["arguments"]): Call {
    const call = { id: this.runId + key, replyId: reply.id, tool, arguments: args };
    reply.calls.push(call);
    this.#calls.set(key, call);
    return call;
  }

  *#wait(event: EventOf<"approval.requested">): Generator<Change> {
    const { key, kind, tool, path } = event;
    if (!isShownInChat(event)) return;
    let call = this.#calls.get(key);
    if (!call) {
      // The calls of a callee, of code and of a step are shown only once they need a person.
      const reply = newReply(`${this.runId}${key}:wait`, path.at(-1) ?? "");
      call = this.#addCall(reply, key, tool, event.arguments);
      this.entries.push(reply);
      yield { type: "reply.ended", reply };
    }
    if (kind === "approval" && !isDeepStrictEqual(call.arguments, event.arguments)) {
      // An approver is shown a hidden call from here on.
      call.arguments = event.arguments;
      yield { type: "call.changed", call };
    }
    const asked: Asked = { wait: event };
    call[PLACES[kind]!] = asked;
    call.outcome = call.progress = undefined;
    yield { type: "call.waits", call, asked };
  }

  *#update(call: Call, event: RunEvent): Generator<Change> {
    switch (event.type) {
      case "approval.resolved":
        return yield* this.#answer(call, event);
      case "tool.started":
        call.outcome = undefined;
        return;
      case "tool.progress":
        call.progress = event.value;
        return yield { type: "call.progress", call };
      case "tool.completed":
        return yield end(call, { content: event.content });
      case "tool.failed":
        return yield end(call, { error: event.error.message });
      case "handoff.completed":
        return yield end(call, event.error ? { error: event.error.message } : { content: event.content });
    }
  }

  *#answer(call: Call, answer: EventOf<"approval.resolved">): Generator<Change> {
    const asked = [call.approval, call.question].find((each) => each?.wait.id === answer.id);
    if (!asked) return;
    asked.answer = answer;
    call.arguments = answer.arguments ?? call.arguments;
    if (asked === call.question && answer.value !== undefined && !this.isForClient(asked.wait)) {
      this.entries.push({
        kind: "answer",
        id: answerId(this.runId, answer.id),
        content: inWords(answer.value),
      });
    }
    yield { type: "call.answered", call, asked };
    // A step is no tool, so no event tells how it ended.
    if (!asked.wait.callId) {
      yield end(call, answer.approved ? { content: "" } : { error: answer.reason ?? "" });
    }
  }

  /** A cancelled run takes no answer, so a page must not go on asking for one. */
  *#dropWaits(): Generator<Change> {
    for (const [call, asked] of this.#unanswered()) {
      asked.isDropped = true;
      if (asked === call.question) yield { type: "question.dropped", call, asked };
      yield end(call, { error: "This was cancelled." });
    }
  }

  *#reopenWaits(): Generator<Change> {
    for (const [call, asked] of this.#unanswered().filter(([, { isDropped }]) => isDropped)) {
      asked.isDropped = false;
      call.outcome = undefined;
      yield { type: "call.changed", call };
      yield { type: "call.waits", call, asked };
    }
  }

  #unanswered(): [Call, Asked][] {
    return this.calls.flatMap((call) =>
      [call.approval, call.question].flatMap((asked): [Call, Asked][] =>
        asked && !asked.answer ? [[call, asked]] : []
      )
    );
  }

  /** An answer that no model gave, as a function's, comes last. */
  *#conclude({ content }: RunResult): Generator<Change> {
    if (!content || this.entries.some((entry) => entry.kind === "reply" && entry.text === content)) return;
    const reply = { ...newReply(`${this.runId}:result`, ""), text: content };
    this.entries.push(reply);
    yield { type: "text", reply, piece: content };
    yield { type: "reply.ended", reply };
  }
}

/** Names the answer to a question. */
export function answerId(runId: string, waitId: string): string {
  return `${runId}:${waitId}`;
}

/** Whether an event means that the reply under `key` will never be completed. */
function breaksOff(event: RunEvent, key: string): boolean {
  return event.type.startsWith("run.") || event.type === "step.failed" && isInside(key, event.key);
}

function isInside(key: string, outer: string): boolean {
  return key.startsWith(`${outer}:`) || key.startsWith(`${outer}/`);
}

function leadsTo(soFar: Reply, thinking: string, text: string): boolean {
  return soFar.text
    ? soFar.thinking === thinking && text.startsWith(soFar.text)
    : thinking.startsWith(soFar.thinking);
}

function end(call: Call, outcome: Call["outcome"]): Change {
  call.outcome = outcome;
  return { type: "call.ended", call };
}

function inWords(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
