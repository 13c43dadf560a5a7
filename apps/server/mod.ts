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

import type { Troupe } from "../../mod.ts";
import { type Handler, handlerFor } from "./app.ts";
import { Desk } from "./desk.ts";
import type { HandlerOptions } from "./options.ts";

export { serve, type Server } from "./serve.ts";
export type { Handler };
export type { HandlerOptions, RequestRecord, ServeOptions } from "./options.ts";

/** Serves a team from a server of your own. It also works the background runs, until you close the team. */
export function createHandler(troupe: Troupe, options: HandlerOptions = {}): Handler {
  const desk = new Desk(options);
  const handler = handlerFor(desk, options);
  desk.serve(troupe);
  return handler;
}
