import { z } from "zod";
import type { Wait } from "../../../mod.ts";
import { toUIMessageResponse, toUIMessages } from "../../ui/mod.ts";
import { answerAgUi } from "../front_ends/ag_ui.ts";
import { answerUseChat } from "../front_ends/ai_sdk.ts";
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
    reply: { description: "The AI SDK's UI message stream, until the run ends or waits.", type: EVENTS },
    refusals: [409, 429],
    handle: ({ host, caller, params, body, request }) =>
      answerUseChat(new Chat(host, caller, params.name, body.id, body), body, request),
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
      const { troupe, id, user } = chatOf(call);
      return Response.json(await toUIMessages(troupe, id, { user, labels: call.caller.labels }), {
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
    reply: { description: "The AI SDK's UI message stream, from the message's start.", type: EVENTS },
    otherReplies: [{ status: 204, description: "No run is under way." }],
    async handle(call) {
      const { request, caller: { operator, canApprove }, query } = call;
      const chat = chatOf(call);
      const run = await chat.latestRun();
      const follows = query.follow === "true";
      if (!run || !follows && ["completed", "failed", "cancelled"].includes(run.status)) {
        return new Response(null, { status: 204 });
      }
      const mayAnswer = {
        question: true,
        approval: operator || canApprove,
        in_doubt: operator,
        signal: false,
        timer: false,
      };
      const staysOpenFor = ({ kind }: Wait): boolean => follows && !mayAnswer[kind];
      return await toUIMessageResponse(chat.troupe, run.id, { request, staysOpenFor });
    },
  }),
  route({
    id: "runAgUi",
    method: "post",
    path: "/ag-ui/{name}",
    summary: "Chat through AG-UI",
    access: "user",
    body: AgUiRequest,
    reply: { description: "AG-UI's events, until the run ends or waits.", type: EVENTS },
    refusals: [409, 429],
    handle: ({ host, caller, params, body, request }) =>
      answerAgUi(
        new Chat(host, caller, params.name, body.threadId, body.forwardedProps ?? {}),
        body,
        request,
      ),
  }),
];

function chatOf({ host, caller, params, query }: Call<unknown, z.infer<typeof SessionQuery>, unknown>): Chat {
  const chat = new Chat(host, caller, params.name, params.id, query);
  if (query.user_id !== undefined && query.user_id !== chat.user) throw chat.missing();
  return chat;
}
