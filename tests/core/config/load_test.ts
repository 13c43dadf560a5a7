import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createTroupe } from "../../../mod.ts";
import { tempFolder } from "../../support/team.ts";
import { assertLines, clean, load, loadObject } from "./support.ts";

const modelOf = async (model, defaults = {}) => {
  const { definition, problems } = await loadObject({ defaults, agents: [{ name: "a", model }] });
  assert.deepEqual(problems, []);
  return definition.agents[0].model;
};

Deno.test("every section becomes a definition, and the user's own keys keep their spelling", async () => {
  const { definition, problems, dir, file } = await load({
    "team/agents.yaml": `
defaults: { model: lab/big }
providers:
  my_lab: { base_url: "http://127.0.0.1:1/v1", max_retries: 0, headers: { x-team_id: 7 }, prices: { x-ai/m_1: { input: 0, output: 2.5 } } }
plugins: [./shop.ts, ~/mine.ts, 'lib\\tools.ts']
tool_settings: { web_fetch: { allow_hosts: [a.test] } }
limits: { max_steps: 7, cycle_detection: false, cost_usd: 0.5 }
agents:
  - name: clerk
    system_prompt: Costs \${PRICE}
    output_schema: { properties: { total_due: { const: null }, x-kept: {} } }
    context: { keep_turns: 0 }
    memory: { max_results: 2 }
    planning: { depth: 1, model: { temperature: 0 } }
    fallback: [lab/small, { max_tokens: 9 }]
    skills: ../skills
    knowledge: [kb]
workflows:
  - { name: each, type: map, over: vars.xs, run: clerk, max_items: 3, output_key: all_of }
  - { name: one, type: graph, entry: clerk }
policies:
  - { from: clerk, never_reaches: pay }
  - { tool: pay, requires: approval }
`,
  });
  assert.deepEqual([problems, file], [[], join(dir, "agents.yaml")]);
  assert.deepEqual(definition, {
    defaultModel: "lab/big",
    providers: {
      my_lab: {
        baseUrl: "http://127.0.0.1:1/v1",
        maxRetries: 0,
        headers: { "x-team_id": "7" },
        prices: { "x-ai/m_1": { input: 0, output: 2.5 } },
      },
    },
    plugins: [join(dir, "shop.ts"), join(homedir(), "mine.ts"), join(dir, "lib/tools.ts")],
    mcpServers: {},
    toolSettings: { web_fetch: { allow_hosts: ["a.test"] } },
    limits: { maxSteps: 7, cycleDetection: false, costUsd: 0.5 },
    agents: [{
      type: "agent",
      name: "clerk",
      systemPrompt: "Costs ${PRICE}",
      outputSchema: { properties: { total_due: { const: null }, "x-kept": {} } },
      context: { keepTurns: 0 },
      memory: { maxResults: 2 },
      planning: { type: "tree_of_thought", depth: 1, model: { id: "lab/big", temperature: 0 } },
      fallback: ["lab/small", { id: "lab/big", maxTokens: 9 }],
      skills: [join(dir, "../skills")],
      knowledge: [join(dir, "kb")],
    }],
    workflows: [
      { name: "each", type: "map", over: "vars.xs", run: "clerk", maxItems: 3, outputKey: "all_of" },
      { name: "one", type: "graph", entry: "clerk", edges: [] },
    ],
    policies: [{ from: "clerk", neverReaches: "pay" }, { tool: "pay", requires: "approval" }],
  });
});

Deno.test("a model map becomes an id with only the keys that were written", async () => {
  assert.deepEqual(await modelOf({ litellm_model: "a/b/c", provider: "z", top_k: null, top_p: 0 }), {
    id: "a/b/c",
    topP: 0,
  });
  assert.deepEqual(await modelOf({ provider: "Anthropic", model_name: "m" }), { id: "anthropic/m" });
  assert.deepEqual(await modelOf({ provider: "google-adk", model_name: "gemini-x" }), {
    id: "google-adk/gemini-x",
  });
  assert.deepEqual(await modelOf({ model_name: "gemini-x" }), { id: "google/gemini-x" });
  assert.deepEqual(await modelOf({ model_name: "lab/m" }), { id: "lab/m" });
  assert.deepEqual(await modelOf({ provider: "openai" }), { id: "openai/" });
  assert.deepEqual(await modelOf({ max_tokens: 5 }, { model: { litellm_model: "a/b", top_p: 1 } }), {
    id: "a/b",
    maxTokens: 5,
  });
  assert.equal(await modelOf(null), undefined);
  assertLines((await loadObject({ agents: [{ name: "a", model: { top_p: 1 } }] })).problems, [
    /agents.a.model: Name the model/,
  ]);
});

Deno.test("YAML, JSON, TOML and an object give the same definition", async () => {
  const data = {
    limits: { tokens: 5 },
    agents: [{ name: "a", system_prompt: "See http://x /* y */ 😀", tools: ["t"] }],
  };
  const { definition } = await loadObject(data);
  assert.equal(definition.agents[0].systemPrompt, data.agents[0].system_prompt);
  assert.deepEqual(await clean(JSON.stringify(data)), definition);
  const json = JSON.stringify(data, null, "\t").replace("😀", "\\ud83d\\ude00").replace(
    '"t"',
    '"t", /* more */',
  );
  assert.deepEqual(await clean({ "a.json": `// The team\n${json}` }), definition);
  const toml =
    `limits.tokens = 5\n[[agents]]\nname = "a"\nsystem_prompt = "See http://x /* y */ 😀"\ntools = ["t"]`;
  assert.deepEqual(await clean({ "a.toml": toml }), definition);
});

Deno.test("a file reads the same however it was saved", async () => {
  const text = "agents:\n  - name: a\n    system_prompt: |\n      Café\n      “five” €\n";
  const expected = await clean(text);
  assert.equal(expected.agents[0].systemPrompt, "Café\n“five” €\n");
  const legacy = { "“": "\x93", "”": "\x94", "€": "\x80" };
  for (
    const saved of [
      `\uFEFF${text}`,
      text.replaceAll("\n", "\r\n"),
      text.replaceAll("\n", "\r\r\n"),
      text.replaceAll("\n", "\r"),
      `---\n${text}---\n`,
      `\`\`\`yaml\n${text}\`\`\`\n`,
      text.replace(/^ +|(?<=[-:]) /gm, (spaces) => "\u00A0".repeat(spaces.length)),
      ...["", "\uFEFF"].flatMap((
        mark,
      ) => [Buffer.from(mark + text, "utf16le"), Buffer.from(mark + text, "utf16le").swap16()]),
      Buffer.from(text.replace(/[“”€]/g, (sign) => legacy[sign]), "latin1"),
    ]
  ) assert.deepEqual(await clean(saved), expected);
});

Deno.test("short and loose forms read as the clean ones do", async () => {
  assert.deepEqual(
    await clean(`
x-base: &base { max_iterations: "3", identity: yes, role: ignored }
x-more: &more { memory: "Off", role: ignored }
limits: { tokens: 200_000 }
mcp_servers: { x-note: 1, s: { command: py, args: [3.10, 007, True, ""] } }
agents:
  - { role: 1, <<: [*base, *more], name: a, tools: one, can_call: , approval: "", x-why: z }
  -
workflows: [{ name: w, type: DAG, steps: [{ name: a, needs: b }] }]`),
    await clean(`
limits: { tokens: 200000 }
mcp_servers: { s: { command: py, args: ["3.10", "007", "True", ""] } }
agents: [{ name: a, role: "1", max_iterations: 3, identity: true, memory: false, tools: [one], approval: [] }]
workflows: [{ name: w, type: dag, steps: [{ name: a, needs: [b] }] }]`),
  );
});

Deno.test("variables expand from the environment and then from .env, once", async () => {
  const { definition, dotenv, problems } = await load({
    "agents.yaml": `
defaults:
  model:
    litellm_model: \${MODEL:-local/rules}
    max_tokens: \${MAX}
    extra_params:
      seen: ["\${EMPTY:-\${NONE:-inner}}", "$\${MAX}", "\${env:TRICK}", "\${constructor:-own}"]
agents: [{ name: a }]`,
    ".env": "MODEL=file/m\nMAX=12\nEMPTY=",
  }, { MODEL: "real/m", TRICK: "${MAX} $&" });
  assert.deepEqual([problems, dotenv], [[], { MODEL: "file/m", MAX: "12", EMPTY: "" }]);
  assert.deepEqual(definition.defaultModel, {
    id: "real/m",
    maxTokens: 12,
    extraParams: { seen: ["inner", "${MAX}", "${MAX} $&", "own"] },
  });
});

Deno.test("an unset variable is a problem in a model, and a warning in a provider or a server", async () => {
  const { definition, problems, warnings } = await loadObject({
    providers: { openai: { base_url: "${PROXY}/v1", max_retries: "${N}" } },
    mcp_servers: { s: { url: "${WHERE}" } },
    agents: [{ name: "a", model: "${MODEL}" }],
  });
  assertLines(problems, [/agents.a.model: The variable MODEL is not set/]);
  assertLines(warnings, [
    /base_url: The variable PROXY/,
    /max_retries: The variable N/,
    /s.url: The variable WHERE/,
  ]);
  // Dropping the address would send the proxy's traffic to the public host.
  assert.deepEqual(definition.providers, { openai: { baseUrl: "${PROXY}/v1" } });
});

Deno.test("credentials are listed as secrets, and ordinary values are not", async () => {
  const { secrets } = await load({
    "agents.yaml": JSON.stringify({
      agents: [],
      providers: { p: { headers: { "x-api-key": "header-key", Accept: "application/json" } } },
      mcp_servers: {
        remote: {
          url: "https://h.test/?k=${REAL_TOKEN}",
          headers: { Authorization: "Bearer bearer-token", "X-Token": "${UNSET}" },
        },
        local: { command: "x", env: { DB_PASSWORD: "db-password", PYTHONPATH: "/usr/lib/python" } },
      },
    }),
    ".env":
      "LAB_KEY=dotenv-key\nMODEL=local/rules\nKEY_FILE=/etc/key\nDB=postgres://me:url-password@h/db\nAUTHOR=Somebody\nMAX_TOKENS=20000000",
  }, { REAL_TOKEN: "real-token" });
  assert.deepEqual(secrets.sort(), [
    "bearer-token",
    "db-password",
    "dotenv-key",
    "header-key",
    "real-token",
    "url-password",
  ]);
});

Deno.test("TOML that was pasted with its code fence and no-break spaces reads as it was meant", async () => {
  await using folder = await tempFolder();
  writeFileSync(
    folder.file("agents.toml"),
    '```toml\n[[agents]]\nname\u00A0=\u00A0"a"\nmodel = "local/rules"\n```\n',
  );
  await using troupe = await createTroupe({ config: folder.file("agents.toml") });
  assert.deepEqual(troupe.list().map(({ name }) => name), ["a"]);
});
