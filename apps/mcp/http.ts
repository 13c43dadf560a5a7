import {
  createMcpHandler,
  isJSONRPCRequest,
  isLegacyRequest,
  type Server,
  WebStandardStreamableHTTPServerTransport as HttpTransport,
} from "@modelcontextprotocol/server";
import type { Troupe } from "../../mod.ts";
import { serverFor } from "./server.ts";
import type { McpSubject } from "./subject.ts";

/**
 * A legacy cancel comes in a request of its own, and names the call by a number that every client uses. So each client
 * is given a session id, which stands for nothing but tells its calls from another's.
 */
const SESSION = "mcp-session-id";

/** The servers that are still answering, by client and call. */
const answering = new WeakMap<Troupe, Map<string, Server>>();

export async function handle(troupe: Troupe, request: Request, subject: McpSubject): Promise<Response> {
  if (request.method !== "POST") {
    const error = { code: -32000, message: "This server keeps no stream or session. Use POST." };
    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 405, headers: { allow: "POST" } });
  }
  if (await isLegacyRequest(request)) return await handleLegacy(troupe, request, subject);
  // A stream keeps a long run's connection alive, and shows when its client leaves.
  const handler = createMcpHandler(() => serverFor(troupe, subject), {
    legacy: "reject",
    responseMode: "sse",
  });
  return await handler.fetch(request);
}

/** Serves the revisions before 2026-07-28. The SDK's handler does too, but there a cancel reaches no call. */
async function handleLegacy(troupe: Troupe, request: Request, subject: McpSubject): Promise<Response> {
  const session = request.headers.get(SESSION) ?? crypto.randomUUID();
  const server = serverFor(troupe, subject);
  const transport = new HttpTransport({ sessionIdGenerator: undefined });
  routeCancels(troupe, [subject.user, subject.labels?.tenant, session], server, transport);
  await server.connect(transport);

  const close = (): Promise<void> => server.close();
  const { body, status, headers } = await transport.handleRequest(request);
  const init = { status, headers: [...headers, [SESSION, session]] satisfies [string, string][] };
  if (!body || !headers.get("content-type")?.startsWith("text/event-stream")) {
    await close();
    return new Response(body, init);
  }
  // The pipe ends with the last answer, or as soon as the client leaves.
  const { readable, writable } = new TransformStream();
  body.pipeTo(writable).then(close, close);
  return new Response(readable, init);
}

function routeCancels(troupe: Troupe, client: unknown[], server: Server, transport: HttpTransport): void {
  const calls = answering.get(troupe) ?? new Map<string, Server>();
  const own: string[] = [];
  const keyOf = (id: unknown): string => JSON.stringify([...client, id]);
  answering.set(troupe, calls);
  transport.onmessage = (message) => {
    if (!isJSONRPCRequest(message)) return;
    own.push(keyOf(message.id));
    calls.set(keyOf(message.id), server);
  };
  server.onclose = () => own.forEach((key) => calls.delete(key));
  server.setNotificationHandler(
    "notifications/cancelled",
    ({ params }) => calls.get(keyOf(params.requestId))?.close(),
  );
}
