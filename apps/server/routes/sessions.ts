import { viewOf } from "../../view/mod.ts";
import { audienceOf, namesAnother, sessionOwnerOf } from "../access/caller.ts";
import { json, type Route, route } from "../route.ts";
import { Session, SessionPage } from "../schemas/replies.ts";
import { SessionListQuery, SessionQuery } from "../schemas/requests.ts";

export const SESSION_ROUTES: readonly Route[] = [
  route({
    id: "listSessions",
    method: "get",
    path: "/sessions",
    summary: "List the conversations, the last updated first",
    access: "user",
    query: SessionListQuery,
    reply: { description: "One page. A user gets only their own.", json: SessionPage },
    async handle({ host, caller, query: { user_id, ...page } }) {
      if (namesAnother(caller, { user_id })) return json({ sessions: [], next: null });
      const whose = caller.operator ? { user: user_id } : { user: caller.userId, labels: caller.labels };
      return json(await host.troupe.sessions.list({ ...page, ...whose }));
    },
  }),
  route({
    id: "getSession",
    method: "get",
    path: "/sessions/{id}",
    summary: "Get a conversation",
    access: "session:owner",
    query: SessionQuery,
    reply: { description: "The session.", json: Session },
    async handle({ host: { troupe }, caller, params, query }) {
      const session = await troupe.sessions.get(params.id, sessionOwnerOf(caller, query));
      return json(viewOf(troupe, audienceOf(caller)).session(session));
    },
  }),
  route({
    id: "deleteSession",
    method: "delete",
    path: "/sessions/{id}",
    summary: "Delete a conversation",
    access: "session:operator",
    query: SessionQuery,
    reply: { status: 204, description: "It is gone." },
    refusals: [409],
    async handle({ host, caller, params, query }) {
      await host.troupe.sessions.delete(params.id, sessionOwnerOf(caller, query));
      return new Response(null, { status: 204 });
    },
  }),
];
