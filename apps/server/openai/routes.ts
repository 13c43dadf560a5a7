import { z } from "zod";
import { requireName, teamOf } from "../names.ts";
import { type Route, route } from "../route.ts";
import { CHAT_ROUTE } from "./chat/route.ts";
import { RESPONSES_ROUTE } from "./responses/route.ts";

const Model = z.object({
  id: z.string(),
  object: z.literal("model"),
  created: z.int(),
  owned_by: z.string(),
})
  .meta({ id: "Model" });

const ModelList = z.object({ object: z.literal("list"), data: z.array(Model) }).meta({
  id: "ModelList",
});

export const OPENAI_ROUTES: readonly Route[] = [
  route({
    id: "listModels",
    method: "get",
    path: "/v1/models",
    summary: "List the agents and workflows as models",
    access: "user",
    reply: { description: "The models.", json: ModelList },
    handle: async (call) =>
      Response.json({ object: "list", data: (await teamOf(call)).map(({ name }) => modelOf(name)) }),
  }),
  route({
    id: "getModel",
    method: "get",
    path: "/v1/models/{name}",
    summary: "Get an agent or a workflow as a model",
    access: "user",
    reply: { description: "The model.", json: Model },
    async handle(call) {
      await requireName(call, call.params.name, "agent", "workflow");
      return Response.json(modelOf(call.params.name));
    },
  }),
  CHAT_ROUTE,
  RESPONSES_ROUTE,
];

function modelOf(id: string): object {
  return { id, object: "model", created: Math.floor(performance.timeOrigin / 1000), owned_by: "troupe" };
}
