import { z } from "zod";
import { VERSION } from "../../../mod.ts";
import { A2A_ROUTES } from "../a2a/routes.ts";
import { OPENAI_ROUTES } from "../openai/routes.ts";
import { json, type Route, route } from "../route.ts";
import { AGENT_ROUTES } from "./agents.ts";
import { CONTROL_ROUTES } from "./control.ts";
import { DRAIN_ROUTE } from "./drain.ts";
import { EVENTS_ROUTE } from "./events.ts";
import { FRONT_END_ROUTES } from "./front_ends.ts";
import { INBOX_ROUTES } from "./inbox.ts";
import { INSPECT_ROUTES } from "./inspect.ts";
import { MCP_ROUTE } from "./mcp.ts";
import { QUEUE_ROUTES } from "./queue.ts";
import { PROTECTION_ROUTES } from "./protection.ts";
import { REPORT_ROUTES } from "./reports.ts";
import { RUN_ROUTES } from "./runs.ts";
import { SESSION_ROUTES } from "./sessions.ts";
import { WORKFLOW_ROUTES } from "./workflows.ts";

const HEALTH_ROUTE: Route = route({
  id: "health",
  method: "get",
  path: "/health",
  summary: "Tell that the server is up",
  access: "public",
  reply: { description: "It is up.", json: z.object({ status: z.literal("ok"), version: z.string() }) },
  handle: () => json({ status: "ok", version: VERSION }),
});

const STATUS_ROUTE: Route = route({
  id: "status",
  method: "get",
  path: "/status",
  summary: "Tell whether the config on disk is the one in use",
  access: "operator",
  reply: {
    description: "Why the last edit of the config could not be loaded, or null.",
    json: z.object({ config_error: z.string().nullable() }),
  },
  handle: ({ host }) => json({ configError: host.configError && host.redact(host.configError) }),
});

/** Every route of the API, under its heading in the docs. */
export const ROUTES: Readonly<Record<string, readonly Route[]>> = {
  Agents: AGENT_ROUTES,
  Workflows: WORKFLOW_ROUTES,
  Runs: [...RUN_ROUTES, EVENTS_ROUTE, ...INSPECT_ROUTES, ...CONTROL_ROUTES],
  Queue: [...QUEUE_ROUTES, DRAIN_ROUTE],
  Inbox: INBOX_ROUTES,
  Sessions: SESSION_ROUTES,
  Reports: REPORT_ROUTES,
  "Customers' data": PROTECTION_ROUTES,
  "Front ends": FRONT_END_ROUTES,
  OpenAI: OPENAI_ROUTES,
  MCP: [MCP_ROUTE],
  A2A: A2A_ROUTES,
  Health: [HEALTH_ROUTE, STATUS_ROUTE],
};
