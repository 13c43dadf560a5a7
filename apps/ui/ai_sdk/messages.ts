import { type KeysOf, requireKnownKeys, StoreError, type Troupe } from "../../../mod.ts";
import type { Asked, Call, Reply } from "../entries.ts";
import { type ChatOptions, type Exchange, historyOf, withTenant } from "../history.ts";
import { authorOf, isDenied, metadataOf, outputOf, partsOf, questionOf, sourcesOf } from "./parts.ts";
import type { UIApproval, UIApprovalRequest, UICallState, UIMessage, UIPart } from "./types.ts";

const CHAT_KEYS: KeysOf<ChatOptions> = { user: true, labels: true, audience: true };

/** A stored session as the messages of `useChat`, with the run that is under way. An unknown one is `not_found`. */
export async function toUIMessages(
  troupe: Troupe,
  sessionId: string,
  options: ChatOptions = {},
): Promise<UIMessage[]> {
  requireKnownKeys(options, CHAT_KEYS, "toUIMessages");
  const history = await historyOf(troupe, sessionId, {
    ...options,
    ...await withTenant(troupe, sessionId, options),
  });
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
  const parts: UIPart[] = [{ type: "step-start" }];
  if (thinking) parts.push({ type: "reasoning", id, text: thinking, state: "done", ...authorOf(reply) });
  if (text) parts.push({ type: "text", text, state: "done", ...authorOf(reply) });
  return [
    ...parts,
    ...sourcesOf(reply),
    ...calls.map((call): UIPart => ({
      type: `tool-${call.tool}`,
      toolCallId: call.id,
      input: call.arguments,
      ...stateOf(call),
    })),
    ...calls.flatMap((call) => call.question ? [questionOf(call, call.question)] : []),
  ];
}

function stateOf(call: Call): UICallState {
  const { outcome, progress, question, approval: asked } = call;
  if (isDenied(call) && outcome) return { state: "output-denied", approval: decisionOf(asked!, false) };
  const ran = { providerExecuted: true, ...asked?.answer?.approved && { approval: decisionOf(asked, true) } };
  if (outcome && "error" in outcome) return { state: "output-error", errorText: outcome.error, ...ran };
  if (outcome) return { state: "output-available", output: outputOf(outcome.content), ...ran };
  if (progress !== undefined) {
    return { state: "output-available", output: progress, preliminary: true, ...ran };
  }
  if (asked && !asked.answer) return { state: "approval-requested", approval: requestOf(asked) };
  if (!asked?.answer || question) return { state: "input-available" };
  return { state: "approval-responded", approval: decisionOf(asked, asked.answer.approved) };
}

function requestOf({ wait: { id, kind, preview } }: Asked): UIApprovalRequest {
  return { id, descriptor: { kind }, requestReason: preview };
}

function decisionOf<Approved extends boolean>(asked: Asked, approved: Approved): UIApproval<Approved> {
  return { ...requestOf(asked), approved, reason: asked.answer?.reason ?? undefined };
}
