import { z } from "zod";
import { handleMcpRequest } from "../../mcp/mod.ts";
import { audienceOf, startAs } from "../access/caller.ts";
import { type Route, route } from "../route.ts";

const TAKES_A_STREAM = /text\/event-stream|\*\/\*/;

const Message = z.looseObject({});
const Messages = z.union([Message, z.array(Message).max(100)])
  .meta({ example: { jsonrpc: "2.0", id: 1, method: "tools/list" } });

export const MCP_ROUTE: Route = route({
  id: "mcp",
  method: "post",
  path: "/mcp",
  summary: "Use the agents and workflows as MCP tools, over Streamable HTTP",
  access: "user",
  body: Messages,
  reply: {
    description: "JSON-RPC messages.",
    type: "text/event-stream",
  },
  refusals: [429],
  async handle({ host, caller, request: { url, method, headers, signal }, body }) {
    const request = new Request(url, { method, headers, signal, body: JSON.stringify(body) });
    // The SDK wants both types named, though it answers with a stream. The API docs name only one.
    if (TAKES_A_STREAM.test(headers.get("accept") ?? "*/*")) {
      request.headers.set("accept", "application/json, text/event-stream");
    }
    const { user, labels } = startAs(caller, host.troupe);
    const subject = {
      user,
      labels,
      audience: audienceOf(caller),
      onError: (why: string) => host.report(why),
    };
    // Only a call is a run. A cancel must get through even at the cap.
    const isCall = [body].flat().some((message) => message.method === "tools/call");
    if (!isCall) return await handleMcpRequest(host.troupe, request, subject);

    const { troupe, leave } = await host.admit();
    let answered: Promise<void> | undefined;
    try {
      const response = await handleMcpRequest(troupe, request, subject);
      const { readable, writable } = new TransformStream();
      answered = response.body?.pipeTo(writable, { signal }).catch(() => {});
      return new Response(response.body && readable, response);
    } finally {
      Promise.resolve(answered).then(() => leave());
    }
  },
});
