import { type AnswerInit, type Json, textOf, type Wait } from "../../../mod.ts";
import { idleThread, toAgUiResponse } from "../../ui/ag_ui/stream.ts";
import { readTurn } from "../../ui/follow.ts";
import { isOfRun } from "../../ui/history.ts";
import { validate } from "../input.ts";
import type { Chat } from "./chat.ts";
import { AgUiDecision, type AgUiRequest, contentOfAgUiMessage } from "./schemas.ts";

type PostedMessage = AgUiRequest["messages"][number];

/** Does what an AG-UI client posts: answers, results, a new or edited message, or none, which shows the thread. */
export async function answerAgUi(chat: Chat, body: AgUiRequest, request: Request): Promise<Response> {
  const { threadId, runId, messages, resume, tools } = body;
  let latest = await chat.latestRun();
  const turns = await chat.turns();
  const known = [...turns, ...latest ? [latest] : []];
  const messageIds = new Map(
    messages.filter(({ role }) => role === "user").map((message) => [
      chat.turnOf(message, message.content, known)?.id ?? chat.idsOf(message, message.content).id,
      message.id,
    ]),
  );
  const options = { threadId, runId, messageIds, request, audience: chat.audience };
  const last = messages.at(-1);

  if (last?.role === "user" && !resume?.length) {
    const turn = chat.turnOf(last, last.content, turns);
    const isEdit = turn && !chat.hasWordsOf(last, turn.id) &&
      textOf(turn.content) !== textOf(await contentOfAgUiMessage(last.content));
    const ownId = turn && !isEdit ? turn.id : await chat.runIdFor(last, last.content, turn?.id);
    const own = await chat.find(ownId);
    // A run that fails before it starts, as where `deps` throws, never reaches its session.
    if (own && (!latest || own.createdAt > latest.createdAt)) latest = own;
    if (!own && (isEdit || !(turn || (latest && isOfRun(last.id, latest.id))))) {
      const start = { runId: ownId, replaces: turn?.id, clientTools: tools ?? undefined };
      const started = await chat.submit(await contentOfAgUiMessage(last.content), start);
      messageIds.set(ownId, last.id);
      return await toAgUiResponse(chat.troupe, started, { ...options, snapshot: started !== ownId });
    }
  }
  if (!latest && resume?.length) throw chat.missing();
  if (!latest) return idleThread(chat.troupe, chat.reading, options);
  const results = await resultsIn(chat, latest.id, messages);
  if (resume?.length || results.size) {
    await chat.answer(latest.id, (wait) => results.get(wait.id) ?? answerIn(resume ?? [], wait));
  } // A client with no messages has only come to look.
  else if (last) await chat.retry(latest);
  return await toAgUiResponse(chat.troupe, latest.id, { ...options, snapshot: true });
}

/** What the client's own tools gave, by the ids of the waits. No other call takes a result from a client. */
async function resultsIn(
  chat: Chat,
  runId: string,
  messages: readonly PostedMessage[],
): Promise<Map<string, AnswerInit>> {
  const posted = messages.filter(({ role, toolCallId }) =>
    role === "tool" && isOfRun(String(toolCallId), runId)
  );
  if (!posted.length) return new Map();
  const turn = await readTurn(chat.troupe, runId);
  return new Map(turn.calls.flatMap(({ id, question }): [string, AnswerInit][] => {
    const result = posted.findLast(({ toolCallId }) => toolCallId === id);
    if (!result || !question || question.answer || !turn.isForClient(question.wait)) return [];
    const { error, content = null } = result;
    return [[
      question.wait.id,
      error ? { approved: false, reason: String(error) } : { value: content as Json },
    ]];
  }));
}

/** A payload is read as its interrupt's `responseSchema` describes it, which allows other keys too. */
function answerIn(resume: NonNullable<AgUiRequest["resume"]>, { id, kind }: Wait): AnswerInit | undefined {
  const entry = resume.findLast(({ interruptId }) => interruptId === id);
  if (!entry) return undefined;
  if (entry.status === "cancelled") return { approved: false };
  const payload = entry.payload ?? {};
  if (kind === "question" && Object(payload).value !== undefined) {
    return { value: Object(payload).value as Json };
  }
  const { approved, reason, editedArgs, arguments: args, value } = validate(AgUiDecision, payload);
  if (approved === false) return { approved, reason: reason ?? undefined };
  return {
    approved,
    reason: reason ?? undefined,
    ...kind === "approval" ? { arguments: editedArgs ?? args ?? undefined } : { value: value as Json },
  };
}
