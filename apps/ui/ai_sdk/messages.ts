import { type SessionOptions, StoreError, type Troupe } from "../../../mod.ts";
import type { Asked, Call, Reply } from "../entries.ts";
import { type Exchange, historyOf } from "../history.ts";
import {
  authorOf,
  isDenied,
  metadataOf,
  outputOf,
  partsOf,
  questionOf,
  sourcesOf,
  type UIMessage,
  type UIPart,
} from "./parts.ts";

/** A stored session as the messages of `useChat`, with the run that is under way. An unknown one is `not_found`. */
export async function toUIMessages(
  troupe: Troupe,
  sessionId: string,
  options: SessionOptions = {},
): Promise<UIMessage[]> {
  const history = await historyOf(troupe, sessionId, options);
  if (history.length) return history.flatMap(messagesOf);
  throw new StoreError(`There is no session "${sessionId}" for this user.`, { code: "not_found" });
}

/** An assistant's message has the id of its run, and after a question that of the answer, as in a stream. */
function messagesOf({ id, entries, turn }: Exchange): UIMessage[] {
  const metadata = turn && metadataOf(turn);
  const messages: UIMessage[] = [];
  let parts: UIPart[] = [];
  for (const entry of entries) {
    if (entry.kind === "message" || entry.kind === "answer") {
      messages.push({ id: `${entry.id}:user`, role: "user", parts: partsOf(entry.content) });
      messages.push({ id: entry.id, role: "assistant", metadata, parts: parts = [] });
      continue;
    }
    if (!messages.length) messages.push({ id, role: "assistant", metadata, parts });
    if (entry.kind === "reply") parts.push(...stepOf(entry));
    else parts.push({ type: "steering-message", id: entry.id, parts: partsOf(entry.content) });
  }
  return messages;
}

function stepOf(reply: Reply): UIPart[] {
  const { id, thinking, text, calls } = reply;
  return [
    { type: "step-start" },
    ...thinking ? [{ type: "reasoning", id, text: thinking, state: "done", ...authorOf(reply) }] : [],
    ...text ? [{ type: "text", text, state: "done", ...authorOf(reply) }] : [],
    ...sourcesOf(reply),
    ...calls.map((call) => ({
      type: `tool-${call.tool}`,
      toolCallId: call.id,
      input: call.arguments,
      ...stateOf(call),
    })),
    ...calls.flatMap((call) => call.question ? [questionOf(call, call.question)] : []),
  ];
}

function stateOf(call: Call): object {
  const { outcome, progress, question, approval: asked } = call;
  const approval = asked && approvalOf(asked);
  if (isDenied(call) && outcome) return { state: "output-denied", approval };
  const ran = { providerExecuted: true, ...asked?.answer?.approved && { approval } };
  if (outcome && "error" in outcome) return { state: "output-error", errorText: outcome.error, ...ran };
  if (outcome) return { state: "output-available", output: outputOf(outcome.content), ...ran };
  if (progress !== undefined) {
    return { state: "output-available", output: progress, preliminary: true, ...ran };
  }
  if (asked && !asked.answer) return { state: "approval-requested", approval };
  return asked && !question ? { state: "approval-responded", approval } : { state: "input-available" };
}

function approvalOf({ wait: { id, kind, preview }, answer }: Asked): object {
  const asked = { id, descriptor: { kind }, requestReason: preview };
  return answer ? { ...asked, approved: answer.approved, reason: answer.reason ?? undefined } : asked;
}
