import type { Desk } from "../desk.ts";
import { eventFrame, EventStream, frame } from "../event_stream.ts";
import { type Route, route } from "../route.ts";
import { EventHeaders, EventQuery } from "../schemas/requests.ts";

export const EVENTS_ROUTE: Route = route({
  id: "followRun",
  method: "get",
  path: "/runs/{id}/events",
  summary: "Stream a run's events, recorded and then live",
  query: EventQuery,
  headers: EventHeaders,
  reply: {
    description: "Each event under its type, with its seq as the id. It stays open through a wait.",
    type: "text/event-stream",
  },
  async handle({ desk, request, params: { id }, query, headers }) {
    await desk.troupe.runs.get(id);
    const stream = new EventStream(request);
    const after = Number(headers["last-event-id"] || query.after || 0);
    relay(desk, id, after, query.follow === "true", stream).then(() => stream.end(), (error) => {
      const { message: detail, code } = desk.explain(error);
      stream.end(frame("error", { run_id: id, detail, code }));
    });
    return stream.toResponse();
  },
});

/** After a reload, it carries on through the new team, which is the one that has the live text. */
async function relay(
  desk: Desk,
  runId: string,
  after: number,
  follow: boolean,
  stream: EventStream,
): Promise<void> {
  for (let interrupted = true; interrupted && desk.isServing;) {
    const { troupe, ending } = desk.shift;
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
