import { createHash } from "node:crypto";
import { readableBy } from "../access/rules.ts";
import { requireName } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { Accepted, Run, RunPage } from "../schemas/replies.ts";
import { RunQuery, RunRequest, SubmitHeaders } from "../schemas/requests.ts";
import { startOptionsOf } from "../start_options.ts";

export const RUN_ROUTES: readonly Route[] = [
  route({
    id: "submitRun",
    method: "post",
    path: "/runs",
    summary: "Start a run in the background",
    access: "user",
    body: RunRequest,
    headers: SubmitHeaders,
    reply: {
      status: 202,
      description: "The store has the run, and a worker will see it through.",
      json: Accepted,
    },
    refusals: [404, 409, 429],
    async handle(call) {
      const { host, body, headers: { "idempotency-key": key } } = call;
      const options = startOptionsOf(call);
      const runId = key === undefined ? crypto.randomUUID() : runIdFor(key, options.user);
      const accepted = await host.enqueue(async (troupe) => {
        requireName(troupe, body.name, "agent", "workflow");
        // Where the message answers a question, the id is that of the run that asked.
        return { runId: await troupe.queue.submit(body.name, body.message ?? "", { ...options, runId }) };
      }).catch(async (error) => {
        // Whatever refuses a repeat, be it the id, the session or the cap, its run is there already.
        if (key === undefined || !await host.troupe.store.get(runId)) throw error;
        return { runId };
      });
      return json(accepted, { status: 202 });
    },
  }),
  route({
    id: "listRuns",
    method: "get",
    path: "/runs",
    summary: "List the runs, newest first",
    access: "user",
    query: RunQuery,
    reply: { description: "One page of the runs that the caller may read.", json: RunPage },
    async handle({ host, caller, query: { user_id: user, label: labels, limit, ...query } }) {
      const readable = readableBy(caller, { user, labels });
      const found = readable ? await host.troupe.runs.list({ ...query, ...readable, limit: limit + 1 }) : [];
      const runs = found.slice(0, limit);
      return json({ runs, next: found.length > runs.length ? runs.at(-1)!.runId : null });
    },
  }),
  route({
    id: "getRun",
    method: "get",
    path: "/runs/{id}",
    summary: "Get a run",
    access: "run:reader",
    reply: { description: "Its result so far.", json: Run },
    handle: async ({ host, params }) => json(await host.troupe.runs.get(params.id)),
  }),
  route({
    id: "deleteRun",
    method: "delete",
    path: "/runs/{id}",
    summary: "Delete a run",
    access: "run:operator",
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
    access: "run:operator",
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
