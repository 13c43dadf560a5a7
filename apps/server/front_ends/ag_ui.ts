import type { AnswerInit, Json, Wait } from "../../../mod.ts";
import { idleThread, toAgUiResponse } from "../../ui/ag_ui/stream.ts";
import { isOfRun } from "../../ui/history.ts";
import { validate } from "../input.ts";
import type { Chat } from "./chat.ts";
import { AgUiDecision, type AgUiRequest, contentOfAgUiMessage } from "./schemas.ts";

/** Does what an AG-UI client posts: answers, a new message, or neither, which shows the thread as it stands. */
export async function answerAgUi(chat: Chat, body: AgUiRequest, request: Request): Promise<Response> {
  const { threadId, runId, messages, resume } = body;
  const asked = messages.filter(({ role }) => role === "user");
  const messageIds = new Map(
    asked.flatMap((message) =>
      [...Object.values(chat.idsOf(message, message.content)), Object(message.metadata).run_id].map((
        runId,
      ) => [runId, message.id])
    ),
  );
  const options = { threadId, runId, messageIds, request, audience: chat.audience };
  let latest = await chat.latestRun();
  const last = messages.at(-1);

  if (last?.role === "user" && !resume?.length) {
    const ownId = await chat.runIdFor(last, last.content);
    const own = await chat.find(ownId);
    // A run that fails before it starts, as where `deps` throws, never reaches its session.
    if (own && (!latest || own.createdAt > latest.createdAt)) latest = own;
    if (!own && !(latest && isOfRun(last.id, latest.id))) {
      const started = await chat.submit(await contentOfAgUiMessage(last.content), ownId);
      return await toAgUiResponse(chat.troupe, started, { ...options, snapshot: started !== ownId });
    }
  }
  if (!latest && resume?.length) throw chat.missing();
  if (!latest) return idleThread(chat.troupe, chat.reading, options);
  if (resume?.length) await chat.answer(latest.id, (wait) => answerIn(resume, wait));
  // A client with no messages has only come to look.
  else if (last) await chat.retry(latest);
  return await toAgUiResponse(chat.troupe, latest.id, { ...options, snapshot: true });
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
