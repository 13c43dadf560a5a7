import { isDeepStrictEqual } from "node:util";
import type { AnswerInit, Content, Json } from "../../../mod.ts";
import { readTurn } from "../../ui/follow.ts";
import { exchangeOf } from "../../ui/history.ts";
import { type PostedUIMessage, toUIMessageResponse } from "../../ui/mod.ts";
import { HttpError } from "../errors.ts";
import { validate } from "../input.ts";
import type { Chat } from "./chat.ts";
import { contentOfUIMessage, UIApproval, type UIRequest } from "./schemas.ts";

/** Does what `useChat` posts: a new message, another try, or the answers inside an assistant's message. */
export async function answerUseChat(chat: Chat, body: UIRequest, request: Request): Promise<Response> {
  const { messages, messageId, trigger } = body;
  const options = { request, audience: chat.audience };
  const isRetry = trigger === "regenerate-message";
  const message = !isRetry && messages.find(({ id }) => id === messageId) || messages.at(-1)!;
  if (message.role === "assistant") {
    const runId = await giveAnswers(chat, message);
    return await toUIMessageResponse(chat.troupe, runId, { ...options, continues: message });
  }
  if (message.role !== "user") {
    throw new HttpError(
      422,
      "invalid_request",
      "messages: Must end with a message of the user or the assistant.",
    );
  }
  const content = await contentOfUIMessage(message.parts);
  const runId = isRetry
    ? await tryAgain(chat, content)
    : await chat.submit(content, await chat.runIdFor(message, content));
  return await toUIMessageResponse(chat.troupe, runId, options);
}

/** A run that has not come to an answer goes on. Stored turns are never rewritten, so any other is asked anew. */
async function tryAgain(chat: Chat, content: Content): Promise<string> {
  const run = await chat.latestRun();
  if (!run || run.status === "completed" || run.status === "cancelled") return await chat.submit(content);
  const { entries } = await exchangeOf(chat.troupe, await readTurn(chat.troupe, run.id, chat.audience));
  const isItsMessage = entries.some((entry) =>
    entry.kind !== "reply" && isDeepStrictEqual(entry.content, content)
  );
  if (!isItsMessage) return await chat.submit(content);
  await chat.retry(run);
  return run.id;
}

/** Only decisions are taken from the client's parts: never an input, nor the output of a call that asked nothing. */
async function giveAnswers(chat: Chat, { parts, metadata }: PostedUIMessage): Promise<string> {
  const { run_id: named, seq } = Object(metadata);
  const runId = typeof named === "string" && await chat.find(named) ? named : (await chat.latestRun())?.id;
  if (runId === undefined) throw chat.missing();
  const turn = await readTurn(chat.troupe, runId, chat.audience);
  const questions = new Map<unknown, string | undefined>(
    turn.calls.map(({ id, question }) => [id, question?.wait.id]),
  );
  const answers = new Map<string, AnswerInit>();
  for (const { state, approval, toolCallId, output, errorText, providerExecuted } of parts) {
    const question = providerExecuted ? undefined : questions.get(toolCallId);
    if (state === "approval-responded") {
      const { id, approved, reason } = validate(UIApproval, approval);
      answers.set(id, { approved, reason: reason ?? undefined });
    } else if (question && state === "output-available") {
      answers.set(question, { value: (output ?? null) as Json });
    } else if (question && state === "output-error") {
      answers.set(question, { approved: false, reason: String(errorText) });
    }
  }
  // Where someone else answered first, the client is shown what came of that.
  const hasNews = !turn.result || turn.result.status !== (await chat.troupe.runs.get(runId)).status ||
    turn.seq > seq;
  if (await chat.answer(runId, ({ id }) => answers.get(id)) || hasNews) return runId;
  throw new HttpError(409, "conflict", "This no longer waits for an answer. Please reload the page.");
}
