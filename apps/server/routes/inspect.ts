import { HttpError } from "../errors.ts";
import { json, type Route, route } from "../route.ts";
import { ForkPoint, RunDetail, RunMessage, StepOutputs, WaitContext } from "../schemas/inspect.ts";
import { ModelRequest, StepInputs } from "../schemas/replies.ts";

export const INSPECT_ROUTES: readonly Route[] = [
  route({
    id: "getModelRequest",
    method: "get",
    path: "/runs/{id}/requests/{seq}",
    summary: "Get what a model was asked, by the seq of its reply or of the failure",
    access: "run:operator",
    reply: { description: "The request as it was then, whatever the config is now.", json: ModelRequest },
    refusals: [409, 422],
    handle: async ({ host, params }) => json(await host.troupe.runs.request(params.id, toSeq(params.seq))),
  }),
  route({
    id: "getStepInputs",
    method: "get",
    path: "/runs/{id}/steps/{seq}",
    summary: "Get what a step was given, by the seq of its start",
    access: "run:operator",
    reply: { description: "Its message and variables.", json: StepInputs },
    refusals: [409, 422],
    handle: async ({ host, params }) => json(await host.troupe.runs.stepInputs(params.id, toSeq(params.seq))),
  }),
  route({
    id: "getStepOutputs",
    method: "get",
    path: "/runs/{id}/steps/{seq}/outputs",
    summary: "Get what a step that is a function gave, by the seq of its start",
    access: "run:operator",
    reply: { description: "Its answer and variables.", json: StepOutputs },
    refusals: [409, 422],
    handle: async ({ host, params }) =>
      json(await host.troupe.runs.stepOutputs(params.id, toSeq(params.seq))),
  }),
  route({
    id: "getRunMessage",
    method: "get",
    path: "/runs/{id}/message",
    summary: "Get the whole message that a run was started with",
    access: "run:operator",
    reply: { description: "Its text, or its parts.", json: RunMessage },
    handle: async ({ host, params }) => json({ content: await host.troupe.runs.message(params.id) }),
  }),
  route({
    id: "getRunDetail",
    method: "get",
    path: "/runs/{id}/detail",
    summary: "Get a run's charges, doubts and children",
    access: "run:operator",
    reply: { description: "Each has the key of its events.", json: RunDetail },
    handle: async ({ host, params }) => json(await host.troupe.runs.detail(params.id)),
  }),
  route({
    id: "getWaitContext",
    method: "get",
    path: "/runs/{id}/waits/{wait_id}",
    summary: "Get what stands behind an open wait",
    access: "run:operator",
    reply: { description: "Its step's input, or the untrusted text that holds its call.", json: WaitContext },
    refusals: [409, 422],
    handle: async ({ host, params }) => json(await host.troupe.runs.waitContext(params.id, params.wait_id)),
  }),
  route({
    id: "getForkPoint",
    method: "get",
    path: "/runs/{id}/fork_points/{seq}",
    summary: "Find where to fork so that a step or a call is done afresh, by the seq of its start",
    access: "run:operator",
    reply: { description: "The place, and what such a fork asks about.", json: ForkPoint },
    refusals: [422],
    handle: async ({ host, params }) => json(await host.troupe.runs.forkPoint(params.id, toSeq(params.seq))),
  }),
];

function toSeq(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new HttpError(422, "invalid_request", "seq: Must be the seq of an event.");
}
