/**
 * Serves a team's agents and workflows as MCP tools. The MCP SDK loads on first use.
 *
 * @module
 */

import { type KeysOf, requireKnownKeys, type Troupe } from "../../mod.ts";
import type { McpSubject } from "./subject.ts";

export type { Audience } from "../view/mod.ts";
export type { McpSubject };

/**
 * Serves one client on standard input and output, and resolves when it leaves, which cancels its runs. Meanwhile
 * `console.log` writes to standard error.
 */
export async function serveMcpOverStdio(troupe: Troupe): Promise<void> {
  await (await import("./stdio.ts")).serve(troupe);
}

/**
 * Answers one request of MCP's Streamable HTTP, and keeps nothing once it is answered. It checks no key, `Host` or
 * `Origin`: that is for the server that mounts it. Its runs get the user and the labels of `subject`.
 */
export async function handleMcpRequest(
  troupe: Troupe,
  request: Request,
  subject: McpSubject = {},
): Promise<Response> {
  requireKnownKeys(
    subject,
    { user: true, labels: true, audience: true, onError: true } satisfies KeysOf<typeof subject>,
    "handleMcpRequest",
  );
  return await (await import("./http.ts")).handle(troupe, request, subject);
}
