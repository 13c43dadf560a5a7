import { z } from "zod";
import { requireName } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { WorkflowResult } from "../schemas/replies.ts";
import { WorkflowRequest } from "../schemas/requests.ts";
import { Workflow } from "../schemas/team.ts";
import { chartRoute } from "./chart.ts";
import { withInputSchema } from "./profile.ts";
import { runAsStream, runToEnd, STREAM_REPLY } from "./foreground.ts";

export const WORKFLOW_ROUTES: readonly Route[] = [
  route({
    id: "listWorkflows",
    method: "get",
    path: "/workflows",
    summary: "List the workflows",
    access: "user",
    reply: { description: "The workflows.", json: z.array(z.object({ name: z.string() })) },
    handle: ({ host }) => json(host.troupe.workflows.list().map(({ name }) => ({ name }))),
  }),
  route({
    id: "getWorkflow",
    method: "get",
    path: "/workflows/{name}",
    summary: "Get a workflow",
    access: "user",
    reply: { description: "The workflow.", json: Workflow },
    handle({ host: { troupe }, params }) {
      requireName(troupe, params.name, "workflow");
      return withInputSchema(troupe.list().find(({ name }) => name === params.name)!);
    },
  }),
  route({
    id: "runWorkflow",
    method: "post",
    path: "/workflows/{name}/run",
    summary: "Run a workflow, and wait for its result",
    access: "user",
    body: WorkflowRequest,
    reply: { description: "The run has completed, or waits for a person.", json: WorkflowResult },
    refusals: [409, 429],
    handle: async (call) => json({ workflowName: call.params.name, ...await runToEnd("workflow", call) }),
  }),
  route({
    id: "streamWorkflow",
    method: "post",
    path: "/workflows/{name}/run/stream",
    summary: "Run a workflow, and stream its run",
    access: "user",
    body: WorkflowRequest,
    reply: STREAM_REPLY,
    refusals: [409, 429],
    handle: (call) => runAsStream("workflow", call),
  }),
  chartRoute("workflow"),
];
