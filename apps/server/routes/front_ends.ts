import { z } from "zod";
import type { Wait } from "../../../mod.ts";
import { hasEnded } from "../../statuses.ts";
import { withTenant } from "../../ui/history.ts";
import { toUIMessageResponse, toUIMessages } from "../../ui/mod.ts";
import { isShownInChat } from "../../ui/turn.ts";
import { namesAnother, sessionOwnerOf } from "../access/caller.ts";
import { answerableBy } from "../access/rules.ts";
import { answerAgUi } from "../front_ends/ag_ui.ts";
import { answerUseChat } from "../front_ends/ai_sdk.ts";
import { readChat } from "../front_ends/body.ts";
import { Chat } from "../front_ends/chat.ts";
import { AgUiRequest, UIMessage, UIRequest, UIStreamQuery } from "../front_ends/schemas.ts";
import { type Call, type Route, route } from "../route.ts";
import { SessionQuery } from "../schemas/requests.ts";

const EVENTS = "text/event-stream";

/** A session is kept by its user, so a caller reaches no chat but their own. */
export const FRONT_END_ROUTES: readonly Route[] = [
  route({
    id: "sendUIMessage",
    method: "post",
    path: "/ui/{name}",
    summary: "Chat through the AI SDK's useChat",
    access: "user",
    body: UIRequest,
    readBody: readChat,
    refusesInText: true,
    reply: { description: "The AI SDK's UI message stream, until the run ends or waits.", type: EVENTS },
    refusals: [409, 429],
    async handle(call) {
      const { params, body, request } = call;
      return await answerUseChat(await Chat.open(call, params.name, body.id, body), body, request);
    },
  }),
  route({
    id: "getUIMessages",
    method: "get",
    path: "/ui/{name}/{id}",
    summary: "Get a chat's history, for useChat to start from",
    access: "user",
    query: SessionQuery,
    reply: { description: "Its messages, with the run that is under way.", json: z.array(UIMessage) },
    async handle(call) {
      const { troupe, id, reading } = await chatOf(call);
      return Response.json(await toUIMessages(troupe, id, reading), {
        headers: { "cache-control": "no-store" },
      });
    },
  }),
  route({
    id: "resumeUIStream",
    method: "get",
    path: "/ui/{name}/{id}/stream",
    summary: "Stream a chat's latest message again, as after a reload",
    access: "user",
    query: UIStreamQuery,
    refusesInText: true,
    reply: { description: "The AI SDK's UI message stream, from the message's start.", type: EVENTS },
    otherReplies: [{ status: 204, description: "No run is under way." }],
    async handle(call) {
      const { request, query } = call;
      const chat = await chatOf(call);
      const run = await chat.latestRun();
      const follows = query.follow === "true";
      if (!run || !follows && hasEnded(run.status)) {
        return new Response(null, { status: 204 });
      }
      const mayAnswer = await answerableBy(call, run);
      const staysOpenFor = (wait: Wait): boolean => follows && !(isShownInChat(wait) && mayAnswer(wait));
      return await toUIMessageResponse(chat.troupe, run.id, {
        request,
        staysOpenFor,
        audience: chat.audience,
      });
    },
  }),
  route({
    id: "runAgUi",
    method: "post",
    path: "/ag-ui/{name}",
    summary: "Chat through AG-UI",
    access: "user",
    body: AgUiRequest,
    readBody: readChat,
    refusesInText: true,
    reply: { description: "AG-UI's events, until the run ends or waits.", type: EVENTS },
    refusals: [409, 429],
    async handle(call) {
      const { params, body, request } = call;
      const chat = await Chat.open(call, params.name, body.threadId, body.forwardedProps ?? {});
      return await answerAgUi(chat, body, request);
    },
  }),
];

async function chatOf(call: Call<unknown, z.infer<typeof SessionQuery>, unknown>): Promise<Chat> {
  const { host, caller, params: { name, id }, query } = call;
  const owner = sessionOwnerOf(caller, query);
  const { labels } = await withTenant(host.troupe, id, owner);
  const chat = await Chat.open(call, name, id, { user_id: owner.user, labels });
  if (namesAnother(caller, query)) throw chat.missing();
  return chat;
}
