import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { HOSTS } from "../../providers/hosts.ts";
import { builtinProviders } from "../../providers/mod.ts";
import { startModelServer } from "../support/model_server.ts";
import { APIS, listener, providersWith, requestOf, served } from "./support.ts";

const ask = (
  world: ReturnType<typeof providersWith>,
  name: string,
  request = {},
) => world.get(name).stream(requestOf(request), listener().stream);

Deno.test("making the providers reads no variable", () => {
  const host = { env: () => assert.fail("read"), secret() {}, warn() {} };
  const providers = builtinProviders({
    Mine: { baseUrl: "http://127.0.0.1" },
    plugin: { maxRetries: 1 },
  }, host);
  const names = providers.map(({ name }) => name);
  assert.deepEqual([names.includes("mine"), names.includes("plugin")], [true, false]);
  const withDefault = providers.filter(({ defaultModel }) => defaultModel).map(({ name }) => name);
  assert.deepEqual(withDefault, ["local", "openai", "anthropic", "google", "gemini"]);
});

Deno.test("every host is moved by its variable, and sent its own key", async () => {
  await using server = await startModelServer(() => "Hi");
  for (const [name, { urlEnv, keyEnv, cloud }] of HOSTS) {
    if (cloud) continue;
    const key = keyEnv!.length ? `key-of-${name}` : undefined;
    const world = providersWith({}, { [urlEnv![0]]: `${server.url}/`, [keyEnv!.at(-1)!]: ` ${key}\r\n` });
    assert.equal((await ask(world, name)).text, "Hi");
    const { headers } = server.requests.at(-1)!;
    assert.equal(headers["x-goog-api-key"] ?? headers.authorization?.replace("Bearer ", ""), key, name);
    assert.deepEqual(world.secrets, key ? [key] : []);
  }
  const paths = Object.fromEntries(
    [...HOSTS].filter(([, { cloud }]) => !cloud).map(([name], n) => [name, server.requests[n].path]),
  );
  assert.deepEqual([paths.openai, paths.anthropic, paths.azure, paths.ollama], [
    "/chat/completions",
    "/v1/messages",
    "/openai/v1/responses",
    "/v1/chat/completions",
  ]);
});

Deno.test("what is missing is named, before and at the call", async () => {
  const world = providersWith({
    mine: { baseUrl: "http://127.0.0.1", apiKeyEnv: "MY_KEY" },
    lost: { api: "chat" },
  });
  const expected = {
    openai: /OPENAI_API_KEY/,
    gemini: /GOOGLE_API_KEY or GEMINI_API_KEY/,
    huggingface: /HF_TOKEN/,
    hosted_vllm: /HOSTED_VLLM_API_BASE/,
    bedrock: /AWS_REGION/,
    vertex_ai: /VERTEXAI_PROJECT/,
    mine: /MY_KEY/,
    lost: /providers\.lost\.base_url/,
  };
  for (const [name, message] of Object.entries(expected)) {
    assert.match(world.get(name).missingSetup!()!, message);
    await assert.rejects(ask(world, name), { code: "provider_auth", message });
  }
  assert.deepEqual([
    world.get("ollama").missingSetup!(),
    world.get("local").missingSetup!(),
  ], [undefined, undefined]);
});

Deno.test("checking the setup registers the key and the headers that look secret", () => {
  const headers = { "X-Api-Key": "header-key", "X-Pass": "Bearer header-token", "X-Team": "not-secret" };
  const world = providersWith({ google: { headers } }, {
    GOOGLE_API_KEY: "first-key",
    GEMINI_API_KEY: "second-key",
  });
  assert.equal(world.get("google").missingSetup!(), undefined);
  assert.deepEqual(world.secrets, ["first-key", "header-key", "header-token"]);
});

Deno.test("a bad address, key or header is explained without being quoted", () => {
  const baseUrl = "http://127.0.0.1";
  const world = providersWith({
    bare: { baseUrl: "localhost:8080" },
    login: { baseUrl: "http://me:hunter2@127.0.0.1" },
    pasted: { baseUrl, apiKeyEnv: "KEY" },
    header: { baseUrl, headers: { "x-token": "hunter2\nmore" } },
  }, { KEY: "hunter2…" });
  for (
    const [name, message] of Object.entries({
      bare: /http:/,
      login: /password/,
      pasted: /ASCII/,
      header: /x-token/,
    })
  ) {
    assert.match(world.get(name).missingSetup!()!, message);
    assert.doesNotMatch(world.get(name).missingSetup!()!, /hunter2/);
  }
});

Deno.test("a model's own address gets the model's key, and never the provider's", async () => {
  await using elsewhere = await startModelServer(() => "Hi");
  const env = () => ({ OPENAI_API_KEY: "usual-key", OPENAI_ORG_ID: "usual-org" });
  await using model = await served(undefined, ["Hi"], {
    name: "openai",
    env,
    headers: { "x-token": "usual-token" },
  });
  await model.ask({ settings: { baseUrl: elsewhere.url } });
  await model.ask({ settings: { baseUrl: elsewhere.url, apiKey: "own-key" } });
  assert.deepEqual(
    elsewhere.requests.map(({ headers }) => headers.authorization),
    [undefined, "Bearer own-key"],
  );
  assert.doesNotMatch(JSON.stringify(elsewhere.requests), /usual/);

  for (let user = 0; user < 70; user++) {
    await model.ask({ settings: { apiKey: `key-${user}` } });
  }
  await model.ask();
  const [last, usual] = model.requests.slice(-2).map(({ headers }) => headers);
  assert.deepEqual([last.authorization, usual.authorization], ["Bearer key-69", "Bearer usual-key"]);
  assert.equal(usual["openai-organization"], "usual-org");
});

Deno.test("under named permissions, no SDK sends or prints what it finds in the process's variables", async () => {
  await using server = await startModelServer(() => "Hi");
  const script = `
    import { listener, providersWith, requestOf } from ${JSON.stringify(import.meta.resolve("./support.ts"))};
    for (const api of ${JSON.stringify(APIS)}) {
      const mock = providersWith({ mock: { api, baseUrl: "${server.url}" } }).get("mock");
      console.log((await mock.stream(requestOf(), listener().stream)).text);
    }
    const openai = providersWith({ openai: { baseUrl: "${server.url}" } }, { OPENAI_API_KEY: "own" }).get("openai");
    console.log((await openai.stream(requestOf(), listener().stream)).text);`;
  const names = "OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID ANTHROPIC_API_KEY " +
    "ANTHROPIC_AUTH_TOKEN GOOGLE_API_KEY GEMINI_API_KEY OPENAI_CUSTOM_HEADERS ANTHROPIC_CUSTOM_HEADERS";
  const ambient = Object.fromEntries(names.split(" ").map((name) => [name, "x-ambient: ambient"]));
  const env = { ...Deno.env.toObject(), ...ambient, OPENAI_LOG: "debug", ANTHROPIC_LOG: "debug" };
  const child = promisify(execFile)(Deno.execPath(), [
    "run",
    "-q",
    "-RES",
    "--allow-net=127.0.0.1",
    "-",
  ], { env });
  child.child.stdin!.end(script);
  const { stdout, stderr } = await child;
  assert.deepEqual([stdout, stderr], ["Hi\n".repeat(5), ""]);
  assert.doesNotMatch(JSON.stringify(server.requests), /ambient/);
});

Deno.test("the catalogue prices known models, cache included, and says nothing of others", async () => {
  const world = providersWith({ mine: { baseUrl: "http://127.0.0.1" } });
  const info = await world.get("anthropic").describe!("claude-sonnet-4-5");
  const cost = info.cost!({
    inputTokens: 3000,
    outputTokens: 1000,
    cachedTokens: 1000,
    cacheWriteTokens: 1000,
  });
  assert.deepEqual([info.window, cost.toFixed(5)], [200_000, ((3 + 0.3 + 3.75 + 15) / 1000).toFixed(5)]);
  assert.ok(info.cost!({ inputTokens: 1, outputTokens: 0, cachedTokens: 5 }) > 0);
  assert.equal(world.get("anthropic").describe!("claude-sonnet-4-5"), info);
  assert.equal((await world.get("openai").describe!("unheard-of")).cost, undefined);
  for (const name of ["mine", "ollama"]) {
    assert.deepEqual(world.get(name).describe!("gpt-4.1"), {});
  }
});

Deno.test("each host's id is one that the catalogue has", async () => {
  const { findProvider } = await import("@pydantic/genai-prices");
  for (const { catalogue } of HOSTS.values()) {
    if (catalogue) {
      assert.equal(findProvider({ providerId: catalogue })?.id, catalogue);
    }
  }
});

Deno.test("retired models are reported, and current ones are not", async () => {
  const { get } = providersWith();
  assert.match((await get("anthropic").describe!("claude-3-opus-20240229")).retired!, /is retired/);
  assert.match((await get("openai").describe!("gpt-4o")).retired!, /soon/);
  assert.match((await get("anthropic").describe!("claude-opus-4-5-20251101")).retired!, /soon/);
  for (const name of ["openai", "anthropic", "google"]) {
    assert.equal((await get(name).describe!(get(name).defaultModel!)).retired, undefined);
  }
});
