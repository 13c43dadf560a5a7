import { createHash } from "node:crypto";
import { requireName } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { Accepted, Run, RunPage } from "../schemas/replies.ts";
import { RunQuery, RunRequest, startOptionsOf, SubmitHeaders } from "../schemas/requests.ts";

export const RUN_ROUTES: readonly Route[] = [
  route({
    id: "submitRun",
    method: "post",
    path: "/runs",
    summary: "Start a run in the background",
    body: RunRequest,
    headers: SubmitHeaders,
    reply: {
      status: 202,
      description: "The store has the run, and a worker will see it through.",
      json: Accepted,
    },
    refusals: [404, 409, 429],
    async handle({ host, body, headers: { "idempotency-key": key } }) {
      const runId = key === undefined ? crypto.randomUUID() : runIdFor(key, body.user_id);
      try {
        await host.enqueue(async (troupe) => {
          requireName(troupe, body.name, "agent", "workflow");
          const options = { ...startOptionsOf(body), runId };
          return { runId: await troupe.queue.submit(body.name, body.message ?? "", options) };
        });
      } catch (error) {
        // Whatever refuses a repeat, be it the id, the session or the cap, its run is there already.
        if (key === undefined || !await host.troupe.store.get(runId)) throw error;
      }
      return json({ runId }, { status: 202 });
    },
  }),
  route({
    id: "listRuns",
    method: "get",
    path: "/runs",
    summary: "List the runs, newest first",
    query: RunQuery,
    reply: { description: "One page.", json: RunPage },
    async handle({ host, query }) {
      const found = await host.troupe.runs.list({ ...query, limit: query.limit + 1 });
      const runs = found.slice(0, query.limit);
      return json({ runs, next: found.length > runs.length ? runs.at(-1)!.runId : null });
    },
  }),
  route({
    id: "getRun",
    method: "get",
    path: "/runs/{id}",
    summary: "Get a run",
    reply: { description: "Its result so far.", json: Run },
    handle: async ({ host, params }) => json(await host.troupe.runs.get(params.id)),
  }),
  route({
    id: "deleteRun",
    method: "delete",
    path: "/runs/{id}",
    summary: "Delete a run",
    reply: { status: 204, description: "It is gone." },
    refusals: [409],
    async handle({ host, params }) {
      await host.troupe.runs.delete(params.id);
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: "exportRun",
    method: "get",
    path: "/runs/{id}/export",
    summary: "Export a run, to replay or import it",
    reply: { description: "Its whole record, as JSON Lines.", type: "application/x-ndjson" },
    async handle({ host, params }) {
      const headers = { "content-type": "application/x-ndjson", "x-content-type-options": "nosniff" };
      return new Response(await host.troupe.runs.export(params.id), { headers });
    },
  }),
];

/** The store takes an id once, so a key holds across restarts and across servers. */
function runIdFor(key: string, userId: string | null = null): string {
  return createHash("sha256").update(JSON.stringify([userId, key])).digest("hex").slice(0, 32);
}
