// An MCP server that shows what a branch changes: git_server.ts REPOSITORY BASE
import { execFileSync } from "node:child_process";
import { argv } from "node:process";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const [repository, base] = argv.slice(2);
const range = `${base}...HEAD`;

function diff(...args: string[]): CallToolResult {
  const options = { cwd: repository, encoding: "utf8", maxBuffer: 30_000_000 } as const;
  const text = execFileSync("git", ["diff", "--no-color", "--no-ext-diff", range, ...args], options);
  return { content: [{ type: "text", text }] };
}

serveStdio(() => {
  const server = new McpServer({ name: "git", version: "1.0.0" });
  const annotations = { readOnlyHint: true };

  server.registerTool(
    "changed_files",
    { description: "Lists the changed files.", annotations },
    () => diff("--name-only"),
  );
  server.registerTool(
    "diff",
    {
      description: "Shows the change to a file or a folder.",
      inputSchema: z.object({ path: z.string() }),
      annotations,
    },
    ({ path }) => diff("--", path),
  );
  return server;
});
