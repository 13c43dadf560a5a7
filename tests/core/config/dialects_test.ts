import assert from "node:assert/strict";
import { join } from "node:path";
import { loadCel } from "../../../core/team/expression.ts";
import { parseTemplate } from "../../../core/team/template.ts";
import { assertLines, clean, load } from "./support.ts";

await loadCel();

const withServers = (servers, env) =>
  load({
    "agents.yaml": "mcp_servers: .tool/mcp.json\nagents: []",
    ".tool/mcp.json": typeof servers === "string" ? servers : JSON.stringify(servers),
  }, env);

Deno.test("a config.json with agent_id reads as it is", async () => {
  const config = {
    agents: [
      { agent_id: "sums", role: "sub_agent", max_steps: 4, avatar: "x" },
      { agent_id: "boss", role: "main", can_call: ["sums"], session_id: "s1" },
    ],
    agent_settings: { max_depth: 2, timeout_ms: 50, tool_timeout_ms: 60, cycle_detection: false },
    mcp: { servers: { files: { command: "files" } } },
    tools: [
      { name: "crm", base_url: "https://crm.test/mcp", auth_ref: "CRM" },
      { name: "open", base_url: "https://open.test" },
      { name: "locked", base_url: "https://locked.test", auth_ref: "UNSET" },
      { name: "weather", auth_ref: "W" },
    ],
  };
  const { definition, problems, warnings, secrets, locate } = await load({
    "config.json": JSON.stringify(config, null, 1),
  }, { CRM: "crm-token" });
  assert.deepEqual([problems, secrets], [[], ["crm-token"]]);
  assertLines(warnings, [
    /agents.sums.avatar: This key is not used/,
    /tools.2.auth_ref: .*not set/,
    /tools.3.auth_ref: .*not used/,
  ]);
  assert.deepEqual(definition.agents, [
    { type: "agent", name: "sums", role: "sub_agent", maxIterations: 4 },
    { type: "agent", name: "boss", role: "main", canCall: ["sums"] },
  ]);
  const { defaultAgent, defaultSession, defaultModel, modelTimeoutMs, limits, mcpServers } = definition;
  assert.deepEqual([defaultAgent, defaultSession, defaultModel, modelTimeoutMs], [
    "boss",
    "s1",
    undefined,
    50,
  ]);
  assert.deepEqual(limits, { maxDepth: 2, toolTimeoutMs: 60, cycleDetection: false });
  assert.deepEqual(mcpServers.crm, {
    url: "https://crm.test/mcp",
    headers: { Authorization: "Bearer crm-token" },
  });
  assert.deepEqual(Object.keys(mcpServers), ["crm", "open", "locked", "files"]);
  assert.equal(locate({ message: "", path: ["agents", "sums", "name"] }).line, 4);
});

Deno.test("CrewAI's agents.yaml reads as it is, with its braces as variables", async () => {
  const { definition, problems, warnings, locate } = await load(`scout:
  role: >
    {field} scout
  goal: Find {in} for {first-name}
  backstory: 'Replies {"a": 1} or {{kept}}.'
  llm: openai/m
  max_iter: 3
  verbose: true
plain: { role: Helper }
`);
  assert.deepEqual([problems, definition.defaultModel], [[], undefined]);
  assertLines(warnings, [/:8:3: scout.verbose: This key is not used/]);
  const [scout, plain] = definition.agents;
  assert.deepEqual([scout.name, scout.model, scout.maxIterations, plain.model], [
    "scout",
    "openai/m",
    3,
    undefined,
  ]);
  assert.equal(
    parseTemplate(scout.systemPrompt)({ vars: { field: "Tide", in: "news" } }),
    'Your role: Tide scout\n\nYour goal: Find news for \n\nReplies {"a": 1} or {{kept}}.',
  );
  assert.equal(locate({ message: "", path: ["agents", "scout", "model"] }).line, 6);
});

Deno.test("an MCP file reads under any of its wrappers", async () => {
  const servers = { s: { command: "run", args: ["a"] } };
  for (const file of [servers, { mcpServers: servers }, { servers, inputs: [] }, { mcp: { servers } }]) {
    const { definition, problems, warnings } = await withServers(file);
    assert.deepEqual([definition.mcpServers, problems, warnings], [servers, [], []]);
  }
  assert.deepEqual((await withServers({ servers: { command: "x" } })).definition.mcpServers, {
    servers: { command: "x" },
  });
});

Deno.test("other programs' server keys are translated, or draw a warning", async () => {
  const { definition, problems, warnings, dir } = await withServers({
    mcpServers: {
      here: { type: "local", command: "./run", cwd: "${workspaceFolder}", timeout_ms: 5, autoApprove: [] },
      windows: { command: "py", cwd: "D:\\work" },
      remote: {
        type: "streamableHttp",
        url: "https://h.test",
        headers: { A: "${NONE:-}", B: "${input:b-id}" },
      },
      off: { url: "${UNSET}", disabled: true },
    },
  }, { "b-id": "b" });
  assert.deepEqual(problems, []);
  assertLines(warnings, [/mcp\.json:1:\d+: mcpServers.here.autoApprove: This key is not used/]);
  assert.deepEqual(definition.mcpServers, {
    here: { transport: "stdio", command: join(dir, "run"), cwd: dir, timeoutMs: 5 },
    windows: { command: "py", cwd: "D:\\work" },
    remote: { transport: "http", url: "https://h.test", headers: { A: "", B: "b" } },
  });
});

Deno.test("a server that cannot be reached as written is a problem, and keeps its name", async () => {
  const { definition, problems } = await load(
    "agents: []\nmcp_servers:\n  a:\n  b: { comand: x }\n  c: { command: x, type: sse }",
  );
  assertLines(problems, [
    /:3:3: .*either a "command" or a "url"/,
    /Did you mean "command"/,
    /on sse needs a "url"/,
  ]);
  assert.deepEqual(Object.keys(definition.mcpServers), ["a", "b", "c"]);
});

Deno.test("a missing or broken MCP file is one problem among the others", async () => {
  assertLines((await load("mcp_servers: gone.json\nagents: [{ name: a, x: 1 }]")).problems, [
    /:1:1: mcp_servers: .*gone\.json: There is no such/,
    /Unknown key/,
  ]);
  assertLines((await withServers('{\n"a": [}')).problems.slice(0, 1), [/mcp\.json:2:/]);
  assertLines((await withServers('"mcp.json"')).problems, [/Expected a map/]);
  assertLines((await withServers({ mcpServers: "mcp.json" })).problems, [/Expected a map/]);
  assert.deepEqual(
    (await clean({ "agents.yaml": "mcp_servers: m.json\nagents: []", "m.json": "" })).mcpServers,
    {},
  );
});

Deno.test("CrewAI's tasks.yaml is named as such, with what to do", async () => {
  const tasks = "research:\n  description: Study {topic}\n  expected_output: A list\n  agent: researcher\n";
  await assert.rejects(
    load({ "tasks.yaml": tasks }),
    /tasks\.yaml:1:1: This is CrewAI's tasks\.yaml.*agents\.yaml beside it.*sequential/,
  );
});
