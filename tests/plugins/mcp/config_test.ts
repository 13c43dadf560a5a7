import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { teamWith, tempFolder } from "../../support/team.ts";
import { rough } from "./support.ts";

Deno.test("a file of servers that was pasted with its code fence offers its tools", async () => {
  await using folder = await tempFolder();
  const json = JSON.stringify({ mcpServers: { s: rough() } }, null, 2).replace(/^ +/gm, "\u00a0\u00a0");
  writeFileSync(folder.file("mcp.json"), ["```json", json, "```", ""].join("\n").replaceAll("\n", "\r\n"));
  const config = { mcp_servers: "mcp.json", agents: [{ name: "a", model: "scripted/model", tools: ["s"] }] };
  await using troupe = await teamWith(["done"], { config, dir: folder.path });
  await troupe.run("a", "Go").text();
  assert.match(troupe.requests[0].tools[0].name, /^s__/);
});
