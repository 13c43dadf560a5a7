import { type Kind, requireName } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { Chart } from "../schemas/team.ts";

export function chartRoute(kind: Kind): Route {
  return route({
    id: `${kind}Chart`,
    method: "get",
    path: `/${kind}s/{name}/chart`,
    summary: `Get the ${kind}'s chart`,
    access: `${kind}:operator`,
    reply: { description: "Its steps and hand-offs, ready to draw.", json: Chart },
    async handle(call) {
      await requireName(call, call.params.name, kind);
      return json(await call.host.troupe.chart(call.params.name));
    },
  });
}
