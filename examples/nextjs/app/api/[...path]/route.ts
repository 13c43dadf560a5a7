import process from "node:process";
import type { Identity } from "@troupe/agents";
import { createHandler, type Handler } from "@troupe/agents/server";
import { after } from "next/server";
import { currentUser } from "../../../lib/login.ts";
import { getTeam } from "../../../lib/team.ts";

/** Each customer approves their own orders: an approver reaches only the runs that have their labels. */
async function authenticate(): Promise<Identity | undefined> {
  const userId = await currentUser();
  return userId ? { userId, labels: { customer: userId }, canApprove: true } : undefined;
}

let handler: Handler | undefined;

async function handle(request: Request): Promise<Response> {
  const troupe = await getTeam();
  handler ??= createHandler(troupe, {
    basePath: "/api",
    authenticate,
    apiKey: process.env.TROUPE_API_KEY,
    waitUntil: after,
  });
  return await handler(request);
}

export { handle as DELETE, handle as GET, handle as POST };
