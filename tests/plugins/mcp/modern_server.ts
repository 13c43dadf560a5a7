// deno-lint-ignore-file no-explicit-any
// A server on the official SDK of revision 2026-07-28. As a program, it serves stdio and adds its pid to ./pids.
import { appendFileSync, existsSync } from "node:fs";
import { createMcpHandler, inputRequired, McpServer, ResourceTemplate } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (text: string): any => ({ content: [{ type: "text", text }] });

export function shop(era: string, state = { grown: false, changed() {} }) {
  const server = new McpServer({ name: "shop", version: "1" }, { instructions: "Prices are in euros." });
  server.registerTool("era", {}, () => text(era));
  const inputSchema = z.object({ region: z.string().meta({ "x-mcp-header": "Region" }) });
  server.registerTool("stock", { inputSchema }, ({ region }) => text(`3 in ${region}`));
  const addGrown = () => server.registerTool("grown", {}, () => text("grown"));
  if (state.grown) addGrown();
  server.registerTool("grow", {}, () => (state.grown = true, addGrown(), state.changed(), text("ok")));
  // It asks what it is given to ask, and then repeats what it got.
  server.registerTool(
    "ask",
    { inputSchema: z.object({ requests: z.any() }) },
    ({ requests }, { mcpReq }): any => {
      const state = mcpReq.requestState();
      if (state) return text(JSON.stringify({ state, ...mcpReq.inputResponses }));
      const entries = Object.entries(requests).map((
        [key, params],
      ) => [key, { method: "elicitation/create", params }]);
      return inputRequired({ inputRequests: Object.fromEntries(entries), requestState: "order-7" });
    },
  );
  server.registerResource("terms", "shop://terms", { mimeType: "text/plain" }, ({ href }) => (
    { contents: [{ uri: href, text: "No refunds." }] }
  ));
  server.registerResource(
    "order",
    new ResourceTemplate("shop://orders/{id}", { list: undefined }),
    {},
    ({ href }, { id }) => (
      { contents: [{ uri: href, text: `Order ${id}` }] }
    ),
  );
  return server;
}

/** The same on loopback. `guard` may answer a request first. */
export function serveShop(guard?: (request: Request) => Promise<Response | undefined>, factory = shop) {
  const state = { grown: false, changed: () => handler.notify.toolsChanged() };
  const handler = createMcpHandler(({ era }) => factory(era, state), { legacy: "reject" });
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => await guard?.(request) ?? await handler.fetch(request),
  );
  const stop = async () => (await handler.close(), await server.shutdown());
  return { url: `http://127.0.0.1:${server.addr.port}/mcp`, stop, [Symbol.asyncDispose]: stop };
}

if (import.meta.main) {
  const [legacy, delay] = Deno.args;
  const isFirst = !existsSync("pids");
  appendFileSync("pids", `${Deno.pid}\n`);
  if (isFirst) await new Promise((resolve) => setTimeout(resolve, Number(delay)));
  serveStdio(({ era }) => shop(era), { legacy: legacy as "serve" | "reject" });
}
