// An MCP server with one unsafe tool. It outlives every process that is killed.
import { setTimeout as sleep } from "node:timers/promises";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { ledgerIn } from "./ledger.ts";

export function serveCarrier(dir: string) {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: "carrier", version: "1" });
    server.registerTool("insure", { inputSchema: z.object({ order: z.string() }) }, async ({ order }) => {
      ledgerIn(dir).note(order, "carrier__insure");
      await sleep(2);
      return { content: [{ type: "text", text: "Insured." }] };
    });
    return server;
  });
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => handler.fetch(request),
  );
  return {
    url: `http://127.0.0.1:${server.addr.port}/mcp`,
    [Symbol.asyncDispose]: () => handler.close().then(() => server.shutdown()),
  };
}
