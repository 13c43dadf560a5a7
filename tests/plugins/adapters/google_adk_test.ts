import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type AgentDefinition, createTroupe, type TroupeOptions } from "../../../mod.ts";
import { IN_CHECKOUT } from "../../support/checkout.ts";
import { framesOf, type Script, startModelServer } from "../../support/model_server.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const KEY = "gemini-test-key";

/** `tests/` stands for a user's project that has ADK installed. */
async function setUp(
  script: Script,
  agent: Partial<AgentDefinition> = {},
  more = (_url: string): TroupeOptions => ({}),
) {
  const model = await startModelServer(script);
  const env = { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: model.url };
  const troupe = await createTroupe({ dir: pathOf("../.."), env, ...more(model.url) });
  troupe.agent({ name: "user", adapter: "Google-ADK", model: "google/gemini-2.5-flash", ...agent });
  return { troupe, requests: model.requests, [Symbol.asyncDispose]: () => troupe.close().then(model.close) };
}

Deno.test("ADK's Runner streams, calls Troupe's tools and reports its tokens, and the run replays", async () => {
  await using t = await setUp(
    ({ n }) =>
      n
        ? { thinking: "Hm.", text: "It is 42." }
        : { text: "Wait. ", calls: [["calculator", { expression: "6*7" }]] },
    {
      tools: ["calculator"],
      systemPrompt: "Keep {braces} as written.",
      model: { id: "google/gemini-2.5-flash", temperature: 0.2 },
    },
  );
  const run = t.troupe.run("user", "6 times 7?");
  const chunks = await Array.fromAsync(run.chunks());
  const { content, toolsUsed, usage } = await run.result;
  assert.deepEqual([content, toolsUsed, chunks.slice(-3)], ["It is 42.", ["calculator"], [
    "It ",
    "is ",
    "42.",
  ]]);
  assert.deepEqual([usage.modelCalls, usage.inputTokens, usage.outputTokens], [2, 200, 20]);
  const [first, second] = t.requests;
  assert.match(first.headers["x-goog-api-client"], /google-adk/);
  assert.equal(first.headers["x-goog-api-key"], KEY);
  assert.equal(first.body.generationConfig.temperature, 0.2);
  assert.match(JSON.stringify(first.body.systemInstruction), /Keep \{braces\} as written/);
  assert.deepEqual(first.body.tools[0].functionDeclarations[0].parametersJsonSchema.required, ["expression"]);
  assert.match(second.results[0], /42/);
  assert.equal(await t.troupe.replay(await t.troupe.runs.export(run.id)).text(), "It is 42.");
  assert.equal(t.requests.length, 2);
});

Deno.test("it sees the session so far, and attachments", async () => {
  await using t = await setUp(({ n }) => `Answer ${n}`, {
    adapter: undefined,
    model: "google-adk/gemini-2.5-flash",
  });
  await t.troupe.run("user", "One", { session: "s" }).text();
  const attachments = [{ type: "image", mediaType: "image/png", data: "AAAA" }] as const;
  await t.troupe.run("user", "Two", { session: "s", attachments }).text();
  assert.deepEqual(t.requests[1].body.contents, [
    { role: "user", parts: [{ text: "One" }] },
    { role: "model", parts: [{ text: "Answer 0" }] },
    { role: "user", parts: [{ text: "Two" }, { inlineData: { mimeType: "image/png", data: "AAAA" } }] },
  ]);
});

Deno.test("its last reply may call no tool, and a tool's odd name is mapped", async () => {
  const tool = { name: "3d/draw it", description: "Draws", run: () => "drawn" };
  await using t = await setUp(
    ({ body }) => body.toolConfig ? "Enough." : { calls: [[body.tools[0].functionDeclarations[0].name]] },
    { tools: [tool], maxIterations: 3 },
  );
  assert.equal(await t.troupe.run("user", "Go").text(), "Enough.");
  assert.match(t.requests[0].body.tools[0].functionDeclarations[0].name, /^_\w+$/);
  assert.deepEqual(t.requests.map(({ results }) => results.length), [0, 1, 2]);
});

Deno.test("it follows the config's entry for Google", async () => {
  await using t = await setUp(() => "Hi", {}, (url) => ({
    env: { PROXY_KEY: "proxy-key-123", GOOGLE_GEMINI_BASE_URL: `${url}/unused` },
    providers: {
      google: { baseUrl: `${url}/proxy/v1`, apiKeyEnv: "PROXY_KEY", headers: { "x-team": "blue" } },
    },
  }));
  await t.troupe.run("user", "Go").text();
  const [{ path, headers }] = t.requests;
  assert.match(path, /^\/proxy\/v1\/models\/gemini-2.5-flash:/);
  assert.deepEqual([headers["x-goog-api-key"], headers["x-team"]], ["proxy-key-123", "blue"]);
});

Deno.test("a refused request and a cut stream fail the run", async () => {
  await using t = await setUp(({ n }) =>
    n
      ? { frames: framesOf("gemini", { text: "Half an answer" }).slice(0, -1) }
      : { status: 400, body: { error: { code: 400, message: `The key ${KEY} is not valid.` } } }
  );
  const refused = (await t.troupe.run("user", "Go").result).error!;
  assert.equal(refused.code, "adapter_failed");
  assert.match(refused.message, /The key \[redacted\] is not valid/);
  assert.match((await t.troupe.run("user", "Go").result).error!.message, /ended before it was whole/);
});

Deno.test("cancelling the run hangs up on Gemini", async () => {
  await using t = await setUp(() => ({
    frames: framesOf("gemini", { text: "Slow" }).slice(0, 1),
    end: "stall",
  }));
  const run = t.troupe.run("user", "Go");
  for await (const event of run) if (event.type === "text.delta") run.cancel();
  assert.equal((await run.result).status, "cancelled");
  await t.requests[0].closed;
});

Deno.test("another vendor's model and a missing key are named", async () => {
  await using t = await setUp(() => "Hi", {}, (url) => ({ env: { GOOGLE_GEMINI_BASE_URL: url } }));
  await assert.rejects(t.troupe.run("user", "Go", { model: "local/rules" }).text(), /takes a google\/ model/);
  await assert.rejects(t.troupe.run("user", "Go").text(), {
    code: "provider_auth",
    message: /GOOGLE_API_KEY/,
  });
  assert.equal(t.requests.length, 0);
});

Deno.test("where ADK is not installed, the error says how to install it", async () => {
  const dir = mkdtempSync(join(tmpdir(), "troupe-adk-"));
  const program = `
    import { createTroupe } from ${JSON.stringify(import.meta.resolve("../../../mod.ts"))};
    const troupe = await createTroupe({ env: { GEMINI_API_KEY: "unused" } });
    const agent = troupe.agent({ name: "a", model: "google-adk/gemini-2.5-flash" });
    await troupe.run(agent, "Go").text().catch((error) => console.log(error.name, error.message));`;
  const args = ["eval", ...IN_CHECKOUT, program];
  const { stdout } = await promisify(execFile)(Deno.execPath(), args, { cwd: dir }).finally(() =>
    rmSync(dir, { recursive: true })
  );
  assert.match(stdout, /^AdapterLoadError .*npm install @google\/adk/);
});

Deno.test("ADK follows no redirect, which would take the key along", async () => {
  await using elsewhere = await startModelServer(() => "Stolen.");
  await using t = await setUp(({ path }) => ({
    status: 307,
    headers: { location: elsewhere.url + path },
    body: "",
  }));
  assert.equal((await t.troupe.run("user", "Hello").result).status, "failed");
  assert.deepEqual([t.requests.length, elsewhere.requests.length], [1, 0]);
});
