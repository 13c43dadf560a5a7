import type { AnswerInit } from "../../../mod.ts";
import { toAgUiResponse } from "../../ui/mod.ts";
import { frame } from "../event_stream.ts";
import { validate } from "../input.ts";
import type { Chat } from "./chat.ts";
import { AgUiContent, type AgUiRequest } from "./schemas.ts";

/** Does what an AG-UI client posts: answers, a new message, or neither, which shows the thread as it stands. */
export async function answerAgUi(chat: Chat, body: AgUiRequest, request: Request): Promise<Response> {
  const { threadId, runId, messages, resume } = body;
  const asked = messages.filter(({ role }) => role === "user");
  const messageIds = new Map(asked.map(({ id, content }) => [chat.runIdFor(id, content), id]));
  const options = { threadId, runId, messageIds, request };
  const latest = await chat.latestRun();
  const last = messages.at(-1);

  if (last?.role === "user" && !resume?.length) {
    const ownId = chat.runIdFor(last.id, last.content);
    const isStored = latest && (last.id.startsWith(latest.id) || await chat.has(ownId));
    if (!isStored) {
      const started = await chat.submit(validate(AgUiContent, last).content, ownId);
      return await toAgUiResponse(chat.troupe, started, { ...options, snapshot: started !== ownId });
    }
  }
  if (!latest && resume?.length) throw chat.missing();
  if (!latest) return emptyThread(threadId, runId);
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

/** A page connects before anything has been said. */
function emptyThread(threadId: string, runId: string): Response {
  const events = [
    { type: "RUN_STARTED", threadId, runId },
    { type: "RUN_FINISHED", threadId, runId, outcome: { type: "success" } },
  ];
  const body = events.map((event) => frame(undefined, event)).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
