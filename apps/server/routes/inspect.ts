import { HttpError } from "../errors.ts";
import { json, type Route, route } from "../route.ts";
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
];

function toSeq(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new HttpError(422, "invalid_request", "seq: Must be the seq of an event.");
}
