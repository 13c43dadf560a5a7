import type { RunResult, StopReason } from "../../../mod.ts";
import type { Asked, Call, Change, Reply } from "../entries.ts";
import { errorInChat } from "../errors.ts";
import type { Turn } from "../turn.ts";
import { authorOf, isDenied, metadataOf, outputOf, partsOf, questionOf, sourcesOf } from "./parts.ts";
import type { PostedUIMessage } from "./types.ts";

/** A piece of the stream. */
type Chunk = PostedUIMessage["parts"][number];

const FINISH_REASONS: Readonly<Record<StopReason, string>> = {
  end_turn: "stop",
  max_tokens: "length",
  max_iterations: "other",
  refusal: "content-filter",
};

/** Writes changes as the chunks of one message. Each reply is a step. */
export class ChunkWriter {
  readonly #turn: Turn;
  /** The calls that the message has. A chunk about any other would fail the chat. */
  readonly #calls = new Set<unknown>();
  /** Those of its last step, where alone a client looks for a call whose input changes. */
  readonly #lastCalls = new Set<unknown>();
  #isInStep = false;
  #open: { readonly type: "text" | "reasoning"; readonly id: string } | undefined;

  /** `parts` are those that the client's message has already. */
  constructor(turn: Turn, parts: PostedUIMessage["parts"]) {
    this.#turn = turn;
    for (const { type, toolCallId } of parts) {
      if (type === "step-start") this.#lastCalls.clear();
      this.#calls.add(toolCallId);
      this.#lastCalls.add(toolCallId);
    }
  }

  *write(change: Change): Generator<Chunk> {
    if ("call" in change && !this.#calls.has(change.call.id)) {
      if (change.type !== "call.waits") return;
      yield* this.#startStep();
      yield this.#input(change.call);
      yield* this.#finishStep();
    }
    switch (change.type) {
      case "thinking":
        return yield* this.#delta("reasoning", change.reply, change.piece);
      case "text":
        return yield* this.#delta("text", change.reply, change.piece);
      case "reply.void":
        this.#open = undefined;
        return yield { type: "reset-step" };
      case "reply.ended":
        yield* this.#startStep();
        yield* this.#close();
        yield* sourcesOf(change.reply);
        for (const call of change.reply.calls) yield this.#input(call);
        return yield* this.#finishStep();
      case "call.waits":
        return yield* this.#ask(change.call, change.asked);
      case "call.answered":
        return yield* this.#answer(change.call, change.asked);
      case "question.dropped":
        return yield* this.#keep(questionOf(change.call, change.asked));
      case "call.changed":
        return yield* this.#replace(change.call, "This call is shown again below.");
      case "call.progress":
        return yield result("available", change.call, { output: change.call.progress, preliminary: true });
      case "call.ended":
        return yield outcomeOf(change.call);
      case "steered":
        this.#isInStep = false;
        return yield { type: "steering-message", id: change.said.id, parts: partsOf(change.said.content) };
      case "run.ended":
        yield { type: "message-metadata", messageMetadata: metadataOf(this.#turn) };
        return yield endOf(change.result);
    }
  }

  *#startStep(): Generator<Chunk> {
    if (this.#isInStep) return;
    this.#isInStep = true;
    this.#lastCalls.clear();
    yield { type: "start-step" };
  }

  *#finishStep(): Generator<Chunk> {
    this.#isInStep = false;
    yield { type: "finish-step" };
  }

  *#delta(type: "text" | "reasoning", reply: Reply, delta: string): Generator<Chunk> {
    const { id } = reply;
    if (this.#open?.type !== type) {
      yield* this.#startStep();
      yield* this.#close();
      this.#open = { type, id };
      yield { type: `${type}-start`, id, ...authorOf(reply) };
    }
    yield { type: `${type}-delta`, id, delta };
  }

  *#close(): Generator<Chunk> {
    if (this.#open) yield { type: `${this.#open.type}-end`, id: this.#open.id };
    this.#open = undefined;
  }

  #input({ id, tool, arguments: input }: Call): Chunk {
    this.#calls.add(id);
    this.#lastCalls.add(id);
    return { type: "tool-input-available", toolCallId: id, toolName: tool, input };
  }

  *#ask(call: Call, asked: Asked): Generator<Chunk> {
    const { id: approvalId, kind, preview: reason } = asked.wait;
    if (asked === call.approval) {
      return yield {
        type: "tool-approval-request",
        approvalId,
        toolCallId: call.id,
        approvalDescriptor: { kind },
        reason,
      };
    }
    // A call that stayed approved would have the client send that approval again.
    if (call.approval && this.#lastCalls.has(call.id)) yield this.#input(call);
    yield* this.#keep(questionOf(call, asked));
  }

  *#answer(call: Call, asked: Asked): Generator<Chunk> {
    if (asked === call.question) return yield* this.#keep(questionOf(call, asked));
    const { id: approvalId, approved, reason, arguments: edited } = asked.answer!;
    yield { type: "tool-approval-response", approvalId, approved, reason: reason ?? undefined };
    if (edited) yield* this.#replace(call, "A person changed this call.");
  }

  /** A client changes a call's input only in the last step. An earlier one is ended, and the call is added anew. */
  *#replace(call: Call, errorText: string): Generator<Chunk> {
    if (!this.#lastCalls.has(call.id)) yield result("error", call, { errorText });
    yield* this.#keep(this.#input(call));
  }

  /** A step that has been reset is left open for its next attempt, unless it gets a part that must outlive that. */
  *#keep(chunk: Chunk): Generator<Chunk> {
    this.#isInStep = false;
    yield chunk;
  }
}

/** `providerExecuted` tells the client that the result is not one for it to send back. */
function result(kind: "available" | "error", { id }: Call, fields: object): Chunk {
  return { type: `tool-output-${kind}`, toolCallId: id, providerExecuted: true, ...fields };
}

function outcomeOf(call: Call): Chunk {
  const outcome = call.outcome!;
  if (isDenied(call)) return { type: "tool-output-denied", toolCallId: call.id };
  if ("error" in outcome) return result("error", call, { errorText: outcome.error });
  return result("available", call, { output: outputOf(outcome.content) });
}

function endOf(result: RunResult): Chunk {
  const { status, stopReason } = result;
  const error = errorInChat(result);
  if (error) return { type: "error", errorText: error.message };
  const finishReason = status === "waiting"
    ? "tool-calls"
    : stopReason
    ? FINISH_REASONS[stopReason]
    : "other";
  return { type: "finish", finishReason };
}
