import { type Kind, requireName } from "../names.ts";
import { json, type Route, route } from "../route.ts";
import { Chart } from "../schemas/team.ts";

export function chartRoute(kind: Kind): Route {
  return route({
    id: `${kind}Chart`,
    method: "get",
    path: `/${kind}s/{name}/chart`,
    summary: `Get the ${kind}'s chart`,
    access: "operator",
    reply: { description: "Its steps and hand-offs, ready to draw.", json: Chart },
    async handle({ host: { troupe }, params: { name } }) {
      requireName(troupe, name, kind);
      return json(await troupe.chart(name));
    },
  });
}
