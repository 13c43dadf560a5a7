import type { AnswerInit, Content, Json, MessageInit } from "../../../mod.ts";
import { readTurn } from "../../ui/follow.ts";
import { exchangeOf, firstRunOf, retoldId } from "../../ui/history.ts";
import { type PostedUIMessage, toUIMessageResponse } from "../../ui/mod.ts";
import { HttpError } from "../errors.ts";
import { validate } from "../input.ts";
import { digest } from "../run_ids.ts";
import type { Chat, Posted } from "./chat.ts";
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
  const runId = isRetry || message.id === messageId
    ? await askAgain(chat, messages.slice(0, messages.indexOf(message)), message, content, isRetry)
    : await chat.submit(content, { runId: await chat.runIdFor(message, content) });
  return await toUIMessageResponse(chat.troupe, runId, options);
}

/** An edit or a regenerate replaces the message's turn, and all later ones. A run that has no answer yet goes on. */
async function askAgain(
  chat: Chat,
  earlier: UIRequest["messages"],
  message: Posted,
  content: Content,
  isRetry: boolean,
): Promise<string> {
  const [latest, turns] = await Promise.all([chat.latestRun(), chat.turns()]);
  const known = [...turns, ...latest ? [latest] : []];
  const answered = await questionBefore(chat, earlier, known);
  const runId = answered?.runId ?? chat.turnOf(message, content, known)?.id;
  if (isRetry && latest && latest.id === runId && !["completed", "cancelled"].includes(latest.status)) {
    await chat.retry(latest);
    return latest.id;
  }
  const replaces = turns.find(({ id }) => id === runId)?.id;
  const ownId = await chat.runIdFor(message, content, runId);
  if (!replaces || !answered) return await chat.submit(content, { runId: ownId, replaces });
  // With the run's id in theirs, the messages are one turn, which can be replaced in its turn.
  const id = retoldId(replaces, digest(ownId).slice(0, 12));
  const messages = [...answered.messages, { role: "user", content } as const]
    .map((said, index) => ({ ...said, id: index ? `${id}:said#${index}` : id }));
  return await chat.submit("", { runId: id, replaces, messages });
}

/** Where a message answered a question, its turn began before it. This gives what was said in that up to the question. */
async function questionBefore(
  chat: Chat,
  earlier: UIRequest["messages"],
  turns: readonly { id: string }[],
): Promise<{ runId: string; messages: MessageInit[] } | undefined> {
  const began = earlier.map(({ metadata }) => firstRunOf(String(Object(metadata).run_id)));
  const runId = turns.findLast(({ id }) => firstRunOf(id) === began.at(-1))?.id;
  if (runId === undefined || !await chat.find(runId)) return undefined;
  const { entries } = await exchangeOf(chat.troupe, await readTurn(chat.troupe, runId));
  const count = began.filter((id) => id === began.at(-1)).length;
  const answer = entries.filter(({ kind }) => kind === "answer")[count - 1];
  if (!answer) return undefined;
  const messages = entries.slice(0, entries.indexOf(answer)).map((entry): MessageInit => {
    if (entry.kind !== "reply") return { role: "user", content: entry.content };
    const questions = entry.calls.map(({ question }) => question?.wait.question);
    return { role: "assistant", content: [entry.text, ...questions].filter(Boolean).join("\n\n") };
  });
  return { runId, messages: messages.filter(({ content }) => content.length) };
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
