import { serveStatic } from "@hono/node-server/serve-static";
import type { Identity, Troupe } from "@troupe/agents";
import { createHandler } from "@troupe/agents/server";
import { Hono } from "hono";
import { accounts } from "./shops.ts";

/** Here a user's id is their token. Check your own session cookie or JWT instead. */
function authenticate(request: Request): Identity | undefined {
  const userId = request.headers.get("authorization")?.replace("Bearer ", "") ?? "";
  const account = accounts.get(userId);
  return account && { userId, labels: { tenant: account.tenant }, canApprove: account.isManager };
}

export function createApp(troupe: Troupe, pageFolder: string): Hono {
  const agents = createHandler(troupe, { basePath: "/api", authenticate });
  return new Hono()
    .get("/accounts", (c) => c.json(Object.fromEntries(accounts)))
    .all("/api/*", (c) => agents(c.req.raw))
    .use(serveStatic({ root: pageFolder }));
}
