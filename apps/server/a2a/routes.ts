import { z } from "zod";
import { requireName } from "../names.ts";
import { type Route, route } from "../route.ts";
import { cardOf } from "./card.ts";

const RpcRequest = z.looseObject({})
  .meta({ example: { jsonrpc: "2.0", id: 1, method: "ListTasks", params: {} } });
const RpcHeaders = z.object({
  "a2a-version": z.string().optional().meta({ description: "Must be 1.0.", example: "1.0" }),
});

export const A2A_ROUTES: readonly Route[] = [
  route({
    id: "getAgentCard",
    method: "get",
    path: "/a2a/{name}/.well-known/agent-card.json",
    summary: "Get the A2A card of an agent or a workflow",
    access: "user",
    reply: { description: "The card.", json: z.record(z.string(), z.unknown()) },
    async handle(call) {
      await requireName(call, call.params.name, "agent", "workflow");
      return Response.json(cardOf(call), { headers: { "cache-control": "no-store" } });
    },
  }),
  route({
    id: "a2a",
    method: "post",
    path: "/a2a/{name}",
    summary: "Use an agent or a workflow over A2A 1.0",
    access: "user",
    body: RpcRequest,
    headers: RpcHeaders,
    reply: {
      description: "A JSON-RPC reply, or a stream of them.",
      json: z.record(z.string(), z.unknown()),
      type: "text/event-stream",
    },
    refusals: [429],
    async handle(call) {
      await requireName(call, call.params.name, "agent", "workflow");
      const { answerRpc } = await import("./rpc.ts");
      return await answerRpc(call, call.body, call.headers["a2a-version"]);
    },
  }),
];
