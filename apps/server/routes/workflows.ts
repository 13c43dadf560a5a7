import { z } from "zod";
import { kindOf, requireName, teamOf } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { WorkflowResult } from "../schemas/replies.ts";
import { StartHeaders, WorkflowRequest } from "../schemas/requests.ts";
import { Workflow } from "../schemas/team.ts";
import { chartRoute } from "./chart.ts";
import { runAsStream, runToEnd, STREAM_REPLY } from "./foreground.ts";

export const WORKFLOW_ROUTES: readonly Route[] = [
  route({
    id: "listWorkflows",
    method: "get",
    path: "/workflows",
    summary: "List the workflows",
    access: "user",
    reply: { description: "The workflows.", json: z.array(z.object({ name: z.string() })) },
    handle: async (call) =>
      json((await teamOf(call)).filter((each) => kindOf(each) === "workflow").map(({ name }) => ({ name }))),
  }),
  route({
    id: "getWorkflow",
    method: "get",
    path: "/workflows/{name}",
    summary: "Get a workflow",
    access: "user",
    reply: { description: "The workflow.", json: Workflow },
    async handle(call) {
      await requireName(call, call.params.name, "workflow");
      return json((await teamOf(call)).find(({ name }) => name === call.params.name)!);
    },
  }),
  route({
    id: "runWorkflow",
    method: "post",
    path: "/workflows/{name}/run",
    summary: "Run a workflow, and wait for its result",
    access: "user",
    body: WorkflowRequest,
    headers: StartHeaders,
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
    headers: StartHeaders,
    reply: STREAM_REPLY,
    refusals: [409, 429],
    handle: (call) => runAsStream("workflow", call),
  }),
  chartRoute("workflow"),
];
