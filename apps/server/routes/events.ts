import type { TeamHost } from "../team_host.ts";
import { eventFrame, EventStream, frame } from "../event_stream.ts";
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
  async handle({ host, request, params: { id }, query, headers }) {
    await host.troupe.runs.get(id);
    const stream = new EventStream(request);
    const after = Number(headers["last-event-id"] || query.after || 0);
    relay(host, id, after, query.follow === "true", stream).then(() => stream.end(), (error) => {
      const { message: detail, code } = host.explain(error);
      stream.end(frame("error", { run_id: id, detail, code }));
    });
    return stream.toResponse();
  },
});

/** After a reload, it carries on through the new team, which is the one that has the live text. */
async function relay(
  host: TeamHost,
  runId: string,
  after: number,
  follow: boolean,
  stream: EventStream,
): Promise<void> {
  for (let interrupted = true; interrupted && host.isServing;) {
    const { troupe, ending } = host.generation;
    const signal = AbortSignal.any([stream.left, ending]);
    for await (const event of troupe.runs.events(runId, { after, follow, signal })) {
      if (stream.left.aborted) return;
      after = event.seq ?? after;
      stream.write(eventFrame(event));
      await stream.ready();
    }
    interrupted = ending.aborted && !stream.left.aborted;
  }
}
