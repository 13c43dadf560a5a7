import { viewOfRun } from "../access/rules.ts";
import { HttpError } from "../errors.ts";
import { EventStream, frame } from "../event_stream.ts";
import { Relay } from "../relay.ts";
import { type Route, route } from "../route.ts";
import { EventHeaders, EventQuery } from "../schemas/requests.ts";

export const EVENTS_ROUTE: Route = route({
  id: "followRun",
  method: "get",
  path: "/runs/{id}/events",
  summary: "Stream a run's events, recorded and then live",
  access: "run:reader",
  query: EventQuery,
  headers: EventHeaders,
  reply: {
    description: "Each event under its type, with its seq as the id. It stays open through a wait.",
    type: "text/event-stream",
  },
  async handle({ host, caller, request, params: { id }, query, headers }) {
    const run = await host.troupe.store.get(id);
    if (!run) throw new HttpError(404, "not_found", `There is no run "${id}".`);
    const stream = new EventStream(request);
    const after = Number(headers["last-event-id"] || query.after) || undefined;
    const view = viewOfRun({ host, caller }, run);
    const follow = query.follow === "until_wait" ? query.follow : query.follow === "true";
    const relay = new Relay(host, stream, id, { view, after, follow, catchUp: query.catch_up === "true" });
    // The comment tells the end of the events from the end of a connection.
    relay.run().then((isWhole) => stream.end(isWhole ? ": end\n\n" : ""), (error) => {
      const { message: detail, code } = host.explain(error, caller);
      stream.end(frame("error", { run_id: id, detail, code }));
    });
    return stream.toResponse();
  },
});
