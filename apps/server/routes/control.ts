import { json, type Route, route } from "../route.ts";
import { Accepted, Forked, Result } from "../schemas/replies.ts";
import { AnswerRequest, ForkRequest } from "../schemas/requests.ts";

/** Each of these goes through the store, so it works on a run that another process has. */
export const CONTROL_ROUTES: readonly Route[] = [
  route({
    id: "answerWait",
    method: "post",
    path: "/runs/{id}/approvals/{wait_id}",
    summary: "Approve or deny a tool call",
    body: AnswerRequest,
    reply: { status: 202, description: "The answer is recorded, and the run goes on.", json: Accepted },
    refusals: [409],
    async handle({ host, params: { id: runId, wait_id: id }, body: { approved, reason, by } }) {
      await host.troupe.queue.answer(runId, {
        id,
        approved,
        reason: reason ?? undefined,
        by: by ?? undefined,
      });
      return json({ runId }, { status: 202 });
    },
  }),
  route({
    id: "cancelRun",
    method: "post",
    path: "/runs/{id}/cancel",
    summary: "Cancel a run",
    reply: { description: "It has ended.", json: Result },
    refusals: [409],
    handle: async ({ host, params }) => json(await host.troupe.cancel(params.id)),
  }),
  route({
    id: "resumeRun",
    method: "post",
    path: "/runs/{id}/resume",
    summary: "Carry on a run that failed, was cancelled or was interrupted",
    reply: { status: 202, description: "It goes on in the background.", json: Accepted },
    refusals: [409, 422, 429],
    async handle({ host, params: { id: runId } }) {
      const resumed = await host.enqueue(({ queue }) => queue.resume(runId).then(() => ({ runId })));
      return json(resumed, { status: 202 });
    },
  }),
  route({
    id: "forkRun",
    method: "post",
    path: "/runs/{id}/fork",
    summary: "Start a run that keeps another's outcomes up to a point",
    body: ForkRequest,
    reply: { status: 202, description: "The new run goes on in the background.", json: Forked },
    refusals: [409, 429],
    handle: async ({ host, params, body }) =>
      json(await host.enqueue(({ queue }) => queue.fork(params.id, body)), { status: 202 }),
  }),
];
