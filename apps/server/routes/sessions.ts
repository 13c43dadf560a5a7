import { json, type Route, route } from "../route.ts";
import { Session } from "../schemas/replies.ts";
import { SessionQuery } from "../schemas/requests.ts";

export const SESSION_ROUTES: readonly Route[] = [
  route({
    id: "getSession",
    method: "get",
    path: "/sessions/{id}",
    summary: "Get a conversation",
    query: SessionQuery,
    reply: { description: "The session.", json: Session },
    handle: async ({ host, params, query }) =>
      json(await host.troupe.sessions.get(params.id, { user: query.user_id })),
  }),
  route({
    id: "deleteSession",
    method: "delete",
    path: "/sessions/{id}",
    summary: "Delete a conversation",
    query: SessionQuery,
    reply: { status: 204, description: "It is gone." },
    refusals: [409],
    async handle({ host, params, query }) {
      await host.troupe.sessions.delete(params.id, { user: query.user_id });
      return new Response(null, { status: 204 });
    },
  }),
];
