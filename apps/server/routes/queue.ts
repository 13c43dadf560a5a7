import type { ErrorCode } from "../../../mod.ts";
import { json, type Route, route } from "../route.ts";
import { QueueQuery, QueueStats, RunSelection, SelectedRuns } from "../schemas/queue.ts";

/** An operator who has a tenant reaches only that tenant's runs through these. */
export const QUEUE_ROUTES: readonly Route[] = [
  route({
    id: "getQueue",
    method: "get",
    path: "/queue",
    summary: "Count the unfinished runs, and list the workers",
    access: "operator",
    query: QueueQuery,
    reply: { description: "The queue as it is now.", json: QueueStats },
    handle: async ({ host, caller, query }) =>
      json(await host.troupe.queue.stats({ tenant: caller.labels.tenant ?? query.tenant })),
  }),
  manyRuns("resume", "Resume the failed runs that match", "They go on in the background."),
  manyRuns("cancel", "Cancel the unfinished runs that match", "They have ended."),
];

function manyRuns(verb: "resume" | "cancel", summary: string, description: string): Route {
  return route({
    id: `${verb}Runs`,
    method: "post",
    path: `/runs/${verb}`,
    summary,
    access: "operator",
    body: RunSelection,
    reply: { description, json: SelectedRuns },
    async handle({ host: { generation }, caller, body }) {
      // It may take long, and a reload must not close the team under it.
      generation.enter();
      const selected = await generation.troupe.runs[verb]({
        status: body.status ?? undefined,
        name: body.name ?? undefined,
        user: body.user_id ?? undefined,
        tenant: caller.labels.tenant,
        labels: body.labels ?? undefined,
        since: body.since ?? undefined,
        until: body.until ?? undefined,
        code: body.code as ErrorCode ?? undefined,
        after: body.after ?? undefined,
        dryRun: body.dry_run ?? false,
      }).finally(() => generation.leave());
      return json(selected);
    },
  });
}
