import type { AnswerInit } from "../../../mod.ts";
import { idleThread, toAgUiResponse } from "../../ui/ag_ui/stream.ts";
import { isOfRun } from "../../ui/history.ts";
import { validate } from "../input.ts";
import type { Chat } from "./chat.ts";
import { AgUiContent, type AgUiRequest } from "./schemas.ts";

/** Does what an AG-UI client posts: answers, a new message, or neither, which shows the thread as it stands. */
export async function answerAgUi(chat: Chat, body: AgUiRequest, request: Request): Promise<Response> {
  const { threadId, runId, messages, resume } = body;
  const asked = messages.filter(({ role }) => role === "user");
  const messageIds = new Map(asked.map(({ id, content }) => [chat.runIdFor(id, content), id]));
  const options = { threadId, runId, messageIds, request };
  let latest = await chat.latestRun();
  const last = messages.at(-1);

  if (last?.role === "user" && !resume?.length) {
    const ownId = chat.runIdFor(last.id, last.content);
    const own = await chat.find(ownId);
    // A run that fails before it starts, as where `deps` throws, never reaches its session.
    if (own && (!latest || own.createdAt > latest.createdAt)) latest = own;
    if (!own && !(latest && isOfRun(last.id, latest.id))) {
      const started = await chat.submit(validate(AgUiContent, last).content, ownId);
      return await toAgUiResponse(chat.troupe, started, { ...options, snapshot: started !== ownId });
    }
  }
  if (!latest && resume?.length) throw chat.missing();
  if (!latest) return idleThread(chat.troupe, chat.user, options);
  if (resume?.length) await chat.answer(latest.id, answersIn(resume));
  // A client with no messages has only come to look.
  else if (last) await chat.retry(latest);
  return await toAgUiResponse(chat.troupe, latest.id, { ...options, snapshot: true });
}

function answersIn(resume: NonNullable<AgUiRequest["resume"]>): Map<string, AnswerInit> {
  return new Map(resume.map(({ interruptId, status, payload }) => [
    interruptId,
    status === "cancelled" ? { approved: false } : (payload ?? {}) as AnswerInit,
  ]));
}
