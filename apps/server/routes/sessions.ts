import { userOf } from "../access/caller.ts";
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
      const user = caller.operator ? user_id : caller.userId;
      if (user_id !== undefined && user_id !== user) return json({ sessions: [], next: null });
      return json(await host.troupe.sessions.list({ ...page, user }));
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
    handle: async ({ host, caller, params, query }) =>
      json(
        await host.troupe.sessions.get(params.id, {
          user: userOf(caller, query.user_id),
          labels: caller.labels,
        }),
      ),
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
      await host.troupe.sessions.delete(params.id, {
        user: userOf(caller, query.user_id),
        labels: caller.labels,
      });
      return new Response(null, { status: 204 });
    },
  }),
];
