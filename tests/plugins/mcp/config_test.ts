import assert from "node:assert/strict";
import { BUILTIN_PATTERNS as patterns } from "../../../actors/patterns/mod.ts";
import { writeFileSync } from "node:fs";
import { loadConfig } from "../../../core/config/mod.ts";
import { createTroupe } from "../../../mod.ts";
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

async function load(servers: object) {
  await using folder = await tempFolder();
  writeFileSync(folder.file("mcp.json"), JSON.stringify(servers));
  writeFileSync(folder.file("agents.yaml"), "mcp_servers: mcp.json\nagents: []");
  return await loadConfig("agents.yaml", { dir: folder.path, env: () => undefined, patterns });
}

Deno.test("a key that is no server is left out, with a warning unless it is a comment", async () => {
  const s = { command: "x" };
  const keys = {
    _comment: "Ours",
    "//": ["a", "b"],
    version: 1,
    preferences: { theme: "dark" },
    gone: null,
    s,
  };
  for (const file of [keys, { mcpServers: keys }]) {
    const { definition, problems, warnings } = await load(file);
    assert.deepEqual([definition.mcpServers, problems], [{ s }, []]);
    assert.deepEqual(warnings.map(({ path }) => path.at(-1)), ["version", "preferences", "gone"]);
  }
});

Deno.test("oauth is read, and half of a client is a mistake", async () => {
  const url = "https://shop.example/mcp";
  const issuer = "https://login.example";
  const { definition, problems } = await load({
    whole: {
      url,
      oauth: { client_id: "id", client_secret: "secret", issuer, scope: "a b", callback_port: 8123 },
    },
    no_id: { url, oauth: { client_secret: "secret" } },
    no_issuer: { url, oauth: { client_id: "id", client_secret: "secret" } },
    no_secret: { url, oauth: { client_id: "id", grant: "client_credentials" } },
  });
  assert.deepEqual(definition.mcpServers.whole.oauth, {
    clientId: "id",
    clientSecret: "secret",
    issuer,
    scope: "a b",
    callbackPort: 8123,
  });
  assert.deepEqual(problems.map(({ path }) => path.at(-1)), ["no_id", "no_issuer", "no_secret"]);
  assert.match(problems[1].message, /^Add "issuer"/);
});

Deno.test("a secret that is given in code needs its issuer too", async () => {
  const s = { url: "https://shop.example/mcp", oauth: { clientId: "id", clientSecret: "secret" } };
  await assert.rejects(createTroupe({ mcpServers: { s } }), {
    code: "config_invalid",
    message: /^mcpServers.s: Add "issuer"/,
  });
});
