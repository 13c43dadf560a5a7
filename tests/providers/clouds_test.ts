// Every test here gives explicit credentials: without them, the SDKs would ask a cloud's metadata service.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { framesOf, startModelServer } from "../support/model_server.ts";
import { routeOf } from "../../providers/routes.ts";
import { awsEvent, served } from "./support.ts";

const AWS = {
  AWS_REGION_NAME: "eu-west-1",
  AWS_ACCESS_KEY_ID: "dummy-id",
  AWS_SECRET_ACCESS_KEY: "dummy-secret",
};
const GCP = {
  VERTEXAI_PROJECT: "proj",
  VERTEXAI_LOCATION: "europe-west4",
  VERTEXAI_ACCESS_TOKEN: "dummy-token",
};
const CLAUDE = "eu.anthropic.claude-sonnet-5-6";

const awsChunk = (event: object) => awsEvent("chunk", { bytes: btoa(JSON.stringify(event)) });

const bedrockReply = {
  headers: { "content-type": "application/vnd.amazon.eventstream" },
  body: Buffer.concat(framesOf("anthropic", { text: "Hi there" }).map(awsChunk)),
};

Deno.test("Claude on Bedrock is signed with AWS credentials, and read from AWS's framing", async () => {
  await using model = await served(undefined, [bedrockReply], { name: "bedrock", env: () => AWS });
  assert.equal((await model.ask({ model: CLAUDE })).text, "Hi there");
  const { path, headers } = model.requests[0];
  assert.equal(path, `/model/${CLAUDE}/invoke-with-response-stream`);
  assert.match(headers.authorization, /^AWS4-HMAC-SHA256 Credential=dummy-id\/\d+\/eu-west-1\/bedrock/);
  assert.ok(model.secrets.includes("dummy-secret"));
  await assert.rejects(model.ask({ model: "openai.gpt-oss-120b" }), /AWS_BEARER_TOKEN_BEDROCK/);
  await assert.rejects(model.ask({ model: CLAUDE, settings: { baseUrl: model.url } }), /apiKey/);
});

Deno.test("a Bedrock key serves Claude and the other models", async () => {
  const env = () => ({ AWS_REGION: "eu-west-1", AWS_BEARER_TOKEN_BEDROCK: "dummy-token" });
  await using model = await served(undefined, [bedrockReply, "Hi"], { name: "bedrock", env });
  await model.ask({ model: CLAUDE });
  assert.equal((await model.ask({ model: "openai.gpt-oss-120b" })).text, "Hi");
  assert.deepEqual(
    model.requests.map(({ api, headers }) => [api, headers.authorization]),
    [["anthropic", "Bearer dummy-token"], ["chat", "Bearer dummy-token"]],
  );
});

Deno.test("Vertex AI serves Gemini and Claude, under the project and location", async () => {
  await using model = await served(undefined, ["Hi"], { name: "vertex_ai", env: () => GCP });
  for (const name of ["gemini-flash-latest", "claude-sonnet-5-6"]) {
    assert.equal((await model.ask({ model: name })).text, "Hi");
  }
  const root = "/v1/projects/proj/locations/europe-west4/publishers";
  assert.deepEqual(
    model.requests.map(({ path, headers }) => [path, headers.authorization]),
    [
      [`${root}/google/models/gemini-flash-latest:streamGenerateContent?alt=sse`, "Bearer dummy-token"],
      [`${root}/anthropic/models/claude-sonnet-5-6:streamRawPredict`, "Bearer dummy-token"],
    ],
  );
});

Deno.test("Vertex AI takes a model by its publisher or by its path, and knows its price", async () => {
  await using model = await served(undefined, ["Hi"], { name: "vertex_ai", env: () => GCP });
  const path = "projects/proj/locations/europe-west4/publishers/google/models/gemini-2.5-pro";
  for (const name of ["google/gemini-2.5-pro", "publishers/google/models/gemini-2.5-pro", path]) {
    await model.ask({ model: name });
    assert.equal(model.requests.at(-1).path, `/v1/${path}:streamGenerateContent?alt=sse`);
    assert.equal(model.requests.at(-1).headers["x-goog-api-key"], undefined);
    const { cost } = await model.get("vertex_ai").describe(name);
    assert.equal(cost({ inputTokens: 0, outputTokens: 1e5, cachedTokens: 0 }), 1);
  }
});

Deno.test("Azure takes a deployment's name, and max_completion_tokens on Chat Completions", async () => {
  const env = (url: string) => ({ AZURE_OPENAI_ENDPOINT: url, AZURE_OPENAI_API_KEY: "dummy-key" });
  await using model = await served("chat", ["Hi"], { name: "azure", baseUrl: undefined, env });
  const body = await model.sent({ model: "my-deployment" });
  assert.deepEqual([body.model, body.max_completion_tokens], ["my-deployment", 4096]);
  assert.equal(model.requests[0].path, "/openai/v1/chat/completions");
});

Deno.test("a request that a cloud's SDK signs follows no redirect", async () => {
  await using elsewhere = await startModelServer(() => "Stolen.");
  const moved = { status: 307, headers: { location: `${elsewhere.url}/v1/messages` }, body: "" };
  for (const [name, env] of Object.entries({ bedrock: AWS, vertex_ai: GCP })) {
    await using host = await served(undefined, [moved], { name, env: () => env });
    await assert.rejects(host.ask({ model: CLAUDE }), { code: "provider_rejected", status: 307 });
  }
  assert.equal(elsewhere.requests.length, 0);
});

Deno.test("Bedrock serves each vendor's models in that vendor's way", () => {
  const route = (model: string) =>
    Object.values(routeOf({ name: "bedrock", host: { cloud: "aws" }, model, region: "us-east-2" }));
  const mantle = "https://bedrock-mantle.us-east-2.api.aws";
  assert.deepEqual(route("openai.gpt-5.5"), ["responses", `${mantle}/openai/v1`]);
  assert.deepEqual(route("openai.gpt-oss-120b"), ["chat", `${mantle}/v1`]);
  assert.throws(() => route("us.amazon.nova-pro-v1:0"), /Converse.*aiSdkProvider/);
});

Deno.test("an inference profile's ARN goes to Messages on Bedrock", async () => {
  await using model = await served(undefined, [bedrockReply], { name: "bedrock", env: () => AWS });
  await model.ask({ model: "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2" });
  assert.match(model.requests[0].path, /^\/model\/arn:.*profile%2Fa1b2\/invoke-with-response-stream$/);
});

Deno.test("Claude on Azure goes to Messages", async () => {
  const env = (url: string) => ({ AZURE_API_BASE: url, AZURE_API_KEY: "dummy-key" });
  await using model = await served(undefined, ["Hi"], { name: "azure", baseUrl: undefined, env });
  await model.ask({ model: "claude-sonnet-5-6" });
  const { path, headers } = model.requests[0];
  assert.deepEqual([path, headers["x-api-key"]], ["/anthropic/v1/messages", "dummy-key"]);
});

Deno.test("each cloud sends a fresh token with each request, through the provider's own fetch", async () => {
  const { VERTEXAI_ACCESS_TOKEN: _, ...project } = GCP;
  for (
    const [name, id, reply] of [
      ["azure", "my-deployment", "Hi"],
      ["azure", "claude-sonnet-5-6", "Hi"],
      ["bedrock", CLAUDE, bedrockReply],
      ["bedrock", "openai.gpt-5.5", "Hi"],
      ["vertex_ai", "gemini-flash-latest", "Hi"],
      ["vertex_ai", "claude-sonnet-5-6", "Hi"],
    ] as const
  ) {
    let [tokens, fetches] = [0, 0];
    await using model = await served(undefined, [reply], {
      name,
      env: () => ({ ...project, ...AWS }),
      getToken: () => Promise.resolve(`token-${++tokens}`),
      fetch: (url: string, init: RequestInit) => (fetches++, fetch(url, init)),
    });
    await model.ask({ model: id });
    await model.ask({ model: id });
    const sent = model.requests.map(({ headers }) => headers.authorization);
    assert.deepEqual([...sent, fetches], ["Bearer token-1", "Bearer token-2", 2], `${name}/${id}`);
    assert.ok(model.secrets.includes("token-2"));
  }
});

Deno.test("a getToken that fails is an auth failure, and a model's own address gets no token", async () => {
  await using model = await served("chat", ["Hi"], { getToken: () => "" });
  await assert.rejects(model.ask(), { code: "provider_auth", message: /getToken of mock failed/ });
  await model.ask({ settings: { baseUrl: model.url } });
  assert.equal(model.requests[0].headers.authorization, undefined);
});

Deno.test("a key that was replaced in the environment is used once the old one is refused", async () => {
  const env = { KEY: "old-key" };
  await using model = await served(
    "chat",
    ({ n, headers }) => !n || headers.authorization === "Bearer new-key" ? "Hi" : { status: 401 },
    { apiKeyEnv: "KEY", env: () => env },
  );
  await model.ask();
  await assert.rejects(model.ask(), { code: "provider_auth" });
  env.KEY = "new-key";
  assert.equal((await model.ask()).text, "Hi");
  assert.equal(model.requests.length, 4);
});
