import type { RunInfo, Runs } from "../../../mod.ts";
import { userOf } from "../access/caller.ts";
import { mayRead, readableBy, viewOfRun } from "../access/rules.ts";
import { HttpError } from "../errors.ts";
import { requireName } from "../names.ts";
import { accepted, commandOf } from "../receipts.ts";
import { json, type Route, route, type Visit } from "../route.ts";
import { Accepted, Run, RunPage } from "../schemas/replies.ts";
import { ExportQuery, RunQuery, RunRequest, StartHeaders } from "../schemas/requests.ts";
import { startOptionsOf } from "../start_options.ts";

const MOST_AT_ONCE = 200;

export const RUN_ROUTES: readonly Route[] = [
  route({
    id: "submitRun",
    method: "post",
    path: "/runs",
    summary: "Start a run in the background",
    access: "user",
    body: RunRequest,
    headers: StartHeaders,
    reply: {
      status: 202,
      description: "The store has the run, and a worker will see it through.",
      json: Accepted,
    },
    refusals: [403, 404, 409, 429],
    async handle(call) {
      const { host, caller, body } = call;
      const priority = body.priority ?? undefined;
      if (priority !== undefined && !caller.operator) {
        throw new HttpError(403, "forbidden", "Only an operator can set a priority.");
      }
      const options = { ...await startOptionsOf(call), priority };
      const { runId } = options;
      const added = await host.enqueue(async (troupe) => {
        await requireName(call, body.name, "agent", "workflow");
        // Where the message answers a question, the id is that of the run that asked.
        return { runId: await troupe.queue.submit(body.name, body.message ?? "", options) };
      }).catch(async (error) => {
        // Whatever refuses a repeat, be it the id, the session or the cap, its run is there already.
        const first = runId === undefined ? undefined : await host.troupe.store.get(runId);
        if (!first) throw error;
        return { runId: first.id };
      });
      const hasJoined = added.runId !== runId;
      return accepted(
        added.runId,
        hasJoined ? await commandOf(call, added.runId, { idempotencyKey: runId }) : undefined,
      );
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
    async handle({ host, caller, query: { user_id: user, label: labels, limit, ...rest } }) {
      const { session_id: session, id_prefix: idPrefix, needs_person: needsPerson, ...others } = rest;
      const query = { ...others, session, idPrefix, needsPerson };
      const readable = readableBy(caller, { user, labels });
      const found = readable ? await listFor({ host, caller }, { ...query, ...readable }, limit + 1) : [];
      const runs = found.slice(0, limit).map((run) => viewOfRun({ host, caller }, run).run(run));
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
    async handle(call) {
      const run = await call.host.troupe.runs.get(call.params.id);
      return json(viewOfRun(call, run).run(run));
    },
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
    query: ExportQuery,
    reply: { description: "Its whole record, as JSON Lines.", type: "application/x-ndjson" },
    async handle({ host, caller, params, query }) {
      const headers = { "content-type": "application/x-ndjson", "x-content-type-options": "nosniff" };
      return new Response(await host.troupe.runs.export(params.id, { by: userOf(caller, query.by) }), {
        headers,
      });
    },
  }),
];

/** The first `count` runs that the caller may read. No filter of a store says all of that. */
export async function listFor(
  visit: Visit,
  query: Parameters<Runs["list"]>[0],
  count: number,
  fits: (run: RunInfo) => boolean = () => true,
): Promise<RunInfo[]> {
  const found: RunInfo[] = [];
  for (let after = query?.after, limit = Math.min(count, MOST_AT_ONCE);; limit = MOST_AT_ONCE) {
    const page = await visit.host.troupe.runs.list({ ...query, after, limit });
    for (const run of page) if (fits(run) && await mayRead(visit, run)) found.push(run);
    if (found.length >= count || page.length < limit) return found.slice(0, count);
    after = page.at(-1)!.runId;
  }
}
