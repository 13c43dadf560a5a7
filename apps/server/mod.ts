/**
 * A team over HTTP: its routes, streams, OpenAI and MCP endpoints, docs and studio.
 *
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 * import { createHandler } from "@troupe/agents/server";
 *
 * const handler = createHandler(await createTroupe({ config: "agents.yaml" }));
 * console.log(await (await handler(new Request("http://localhost/agents"))).json());
 * ```
 *
 * @module
 */

import { requireKnownKeys, type Troupe } from "../../mod.ts";
import { type Handler, handlerFor } from "./app.ts";
import { checkDrainOptions } from "./draining.ts";
import { TeamHost } from "./team_host.ts";
import { HANDLER_KEYS, type HandlerOptions } from "./options.ts";

export { serve, type Server } from "./serve.ts";
export type { Handler };
export type { HandlerOptions, RequestRecord, ServeOptions } from "./options.ts";

/** Serves a team from a server of your own. From its first request, it also works the background runs. */
export function createHandler(troupe: Troupe, options: HandlerOptions = {}): Handler {
  requireKnownKeys(options, HANDLER_KEYS, "createHandler");
  checkDrainOptions(options);
  const host = new TeamHost(options);
  const handler = handlerFor(host, options);
  return (request) => {
    // Not sooner, since a framework loads each route's module while it builds.
    if (!host.isServing) host.serve(troupe);
    return handler(request);
  };
}
