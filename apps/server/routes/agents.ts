import { z } from "zod";
import type { AgentProfile } from "../../../mod.ts";
import { requireName, teamOf } from "../names.ts";
import { json, type Route, route, type Visit } from "../route.ts";
import { AgentResult } from "../schemas/replies.ts";
import { AgentRequest, StartHeaders } from "../schemas/requests.ts";
import { Agent, AgentSummary } from "../schemas/team.ts";
import { chartRoute } from "./chart.ts";
import { runAsStream, runToEnd, STREAM_REPLY } from "./foreground.ts";

export const AGENT_ROUTES: readonly Route[] = [
  route({
    id: "listAgents",
    method: "get",
    path: "/agents",
    summary: "List the agents",
    access: "user",
    reply: { description: "The agents.", json: z.array(AgentSummary) },
    handle: async (call) => json((await agentsOf(call)).map(summaryOf)),
  }),
  route({
    id: "getAgent",
    method: "get",
    path: "/agents/{name}",
    summary: "Get an agent",
    access: "agent:operator",
    reply: { description: "The agent.", json: Agent },
    async handle(call) {
      await requireName(call, call.params.name, "agent");
      const agent = (await agentsOf(call)).find(({ name }) => name === call.params.name)!;
      const { systemPrompt, tools, canCall, canSpawn, maxIterations, inputSchema, outputSchema } = agent;
      return json({
        ...summaryOf(agent),
        systemPrompt,
        tools,
        canCall,
        canSpawn,
        maxIterations,
        inputSchema,
        outputSchema,
      });
    },
  }),
  route({
    id: "executeAgent",
    method: "post",
    path: "/agents/{name}/execute",
    summary: "Ask an agent, and wait for its answer",
    access: "user",
    body: AgentRequest,
    headers: StartHeaders,
    reply: { description: "The run has completed, or waits for a person.", json: AgentResult },
    refusals: [409, 429],
    async handle(call) {
      const result = await runToEnd("agent", call);
      return json({ agentName: call.params.name, response: result.content, ...result });
    },
  }),
  route({
    id: "streamAgent",
    method: "post",
    path: "/agents/{name}/execute/stream",
    summary: "Ask an agent, and stream its run",
    access: "user",
    body: AgentRequest,
    headers: StartHeaders,
    reply: STREAM_REPLY,
    refusals: [409, 429],
    handle: (call) => runAsStream("agent", call),
  }),
  chartRoute("agent"),
];

async function agentsOf(visit: Visit): Promise<AgentProfile[]> {
  return (await teamOf(visit)).filter((profile) => profile.type === "agent");
}

function summaryOf({ name, description, model }: AgentProfile): object {
  return { name, description, provider: model?.provider ?? null, modelName: model?.name ?? null };
}
