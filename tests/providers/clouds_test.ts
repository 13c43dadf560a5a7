// Every test here gives explicit credentials: without them, the SDKs would ask a cloud's metadata service.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { framesOf, startModelServer } from "../support/model_server.ts";
import { served } from "./support.ts";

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

/** One event in AWS's binary framing. */
function awsEvent(event: object) {
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const header = (name: string, value: string) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", "chunk")]);
  const payload = Buffer.from(JSON.stringify({ bytes: btoa(JSON.stringify(event)) }));
  const lengths = Buffer.concat([number(16 + headers.length + payload.length), number(headers.length)]);
  const message = Buffer.concat([lengths, number(crc32(lengths)), headers, payload]);
  return Buffer.concat([message, number(crc32(message))]);
}

const bedrockReply = {
  headers: { "content-type": "application/vnd.amazon.eventstream" },
  body: Buffer.concat(framesOf("anthropic", { text: "Hi there" }).map(awsEvent)),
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
