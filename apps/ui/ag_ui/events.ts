import { type RunResult, textOf, type Wait } from "../../../mod.ts";
import { embedded } from "../../json_schema.ts";
import type { Call, Change, Reply } from "../entries.ts";
import { errorInChat, type Failure } from "../errors.ts";
import type { Turn } from "../turn.ts";
import { resultOf, thinkingOf } from "./messages.ts";

/** The client's own names for its request, which the first and last events repeat. */
export interface Names {
  readonly threadId: string;
  readonly runId: string;
}

const REASONS: Readonly<Record<Wait["kind"], string>> = {
  approval: "tool_call",
  question: "input_required",
  in_doubt: "troupe:in_doubt",
  signal: "troupe:signal",
  child: "troupe:child",
  timer: "troupe:timer",
};

const DECISION = { approved: { type: "boolean" }, reason: { type: "string" } };

/** A client offers to edit a call only where its schema has `editedArgs`. */
const APPROVAL: object = {
  type: "object",
  properties: { ...DECISION, editedArgs: { type: "object", description: "Replaces all of the arguments." } },
  required: ["approved"],
};

const DOUBT: object = {
  type: "object",
  properties: { ...DECISION, value: { description: "The call's result, where it did happen." } },
  required: ["approved"],
};

/** Writes changes as the events of AG-UI. */
export class EventWriter {
  readonly #turn: Turn;
  readonly #names: Names;
  #open: { readonly type: "thinking" | "text"; readonly messageId: string } | undefined;

  constructor(turn: Turn, names: Names) {
    this.#turn = turn;
    this.#names = names;
  }

  *write(change: Change): Generator<object> {
    switch (change.type) {
      case "thinking":
      case "text":
        return yield* this.#delta(change.type, change.reply, change.piece);
      case "reply.void":
        return yield* this.#close();
      case "reply.ended":
        yield* this.#close();
        for (const call of change.reply.calls) yield* callEvents(call);
        return;
      case "call.changed":
        // A call that is sent again replaces the first.
        return yield* callEvents(change.call);
      case "call.answered":
        if (change.asked.answer?.arguments) yield* callEvents(change.call);
        return;
      case "call.progress":
        return yield {
          type: "CUSTOM",
          name: "tool.progress",
          value: { toolCallId: change.call.id, value: change.call.progress },
        };
      case "call.ended": {
        const { id: messageId, ...result } = resultOf(change.call);
        return yield { type: "TOOL_CALL_RESULT", messageId, ...result };
      }
      case "steered": {
        const { id: messageId, content } = change.said;
        yield { type: "TEXT_MESSAGE_START", messageId, role: "user" };
        yield { type: "TEXT_MESSAGE_CONTENT", messageId, delta: textOf(content) };
        return yield { type: "TEXT_MESSAGE_END", messageId };
      }
      case "run.ended":
        return yield this.#end(change.result);
    }
  }

  *#delta(type: "thinking" | "text", reply: Reply, delta: string): Generator<object> {
    const messageId = type === "text" ? reply.id : thinkingOf(reply).id;
    if (this.#open?.type !== type) {
      yield* this.#close();
      this.#open = { type, messageId };
      if (type === "text") {
        yield { type: "TEXT_MESSAGE_START", messageId, role: "assistant", name: reply.agent || undefined };
      } else {
        yield { type: "REASONING_START", messageId };
        yield { type: "REASONING_MESSAGE_START", messageId, role: "reasoning" };
      }
    }
    yield { type: type === "text" ? "TEXT_MESSAGE_CONTENT" : "REASONING_MESSAGE_CONTENT", messageId, delta };
  }

  *#close(): Generator<object> {
    const { type, messageId } = this.#open ?? {};
    this.#open = undefined;
    if (type === "text") yield { type: "TEXT_MESSAGE_END", messageId };
    if (type !== "thinking") return;
    yield { type: "REASONING_MESSAGE_END", messageId };
    yield { type: "REASONING_END", messageId };
  }

  #end(result: RunResult): object {
    const { status, error, output, waiting } = result;
    const shown = errorInChat(result);
    if (shown) return { ...errorEvent(shown), metadata: { error } };
    // A client runs its own tools once a run has finished, and posts their results.
    const interrupts = waiting.filter((wait) => !this.#turn.isForClient(wait)).map((wait) =>
      this.#interrupt(wait)
    );
    const outcome = status === "waiting" && interrupts.length
      ? { type: "interrupt", interrupts }
      : { type: status === "cancelled" ? "cancelled" : "success" };
    return { type: "RUN_FINISHED", ...this.#names, outcome, result: output ?? undefined };
  }

  #interrupt({ id, kind, of, question, preview, choices, schema = {}, expiresAt }: Wait): object {
    const call = this.#turn.calls.find((call) =>
      [call.approval?.wait.id, call.question?.wait.id].includes(id)
    );
    const responses: Record<Wait["kind"], object | undefined> = {
      approval: APPROVAL,
      in_doubt: DOUBT,
      question: {
        type: "object",
        properties: { value: embedded(schema, "#/properties/value") },
        required: ["value"],
      },
      signal: undefined,
      child: undefined,
      timer: undefined,
    };
    return {
      id,
      reason: of === "approver" ? "troupe:approver" : REASONS[kind],
      toolCallId: call?.id,
      message: question ?? preview,
      responseSchema: call && responses[kind],
      expiresAt: expiresAt ?? undefined,
      metadata: choices && { choices },
    };
  }
}

export function errorEvent({ message, code }: Failure): object {
  return { type: "RUN_ERROR", message, code };
}

function* callEvents({ id: toolCallId, replyId, tool, arguments: args }: Call): Generator<object> {
  yield { type: "TOOL_CALL_START", toolCallId, toolCallName: tool, parentMessageId: replyId };
  yield { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(args) };
  yield { type: "TOOL_CALL_END", toolCallId };
}
