// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { GoogleGenAI } from "@google/genai";
import { withPolicy } from "../../providers/policy/mod.ts";
import { startEmbeddingServer } from "../support/embedding_server.ts";
import { until } from "../support/team.ts";
import { limitersOn, providersWith } from "./support.ts";

const forever = new AbortController().signal;
const embed = (
  provider,
  texts,
  { model = "m", purpose = "document", settings = {}, signal = forever } = {},
) => provider.embed({ model, texts, purpose, settings }, signal);
const numbers = (count) => Array.from({ length: count }, (_, n) => `${n}`);
const vectorOf = (text) => [Number(text), 1];

for (const api of ["chat", "responses", "gemini"]) {
  Deno.test(`${api}: many texts go in batches, and their vectors come back in order`, async () => {
    await using host = await startEmbeddingServer({ vectorOf });
    const { get } = providersWith({ lab: { api, baseUrl: host.url, apiKeyEnv: "KEY" } }, { KEY: "sesame" });
    assert.deepEqual(await embed(get("lab"), numbers(70)), {
      vectors: numbers(70).map(vectorOf),
      inputTokens: 700,
    });
    assert.deepEqual(host.requests.map(({ texts }) => texts.length), [32, 32, 6]);
    const { path, headers } = host.requests[0];
    assert.deepEqual(
      [path, headers.authorization ?? headers["x-goog-api-key"]],
      api === "gemini" ? ["/v1beta/models/m:batchEmbedContents", "sesame"] : ["/embeddings", "Bearer sesame"],
    );
  });
}

Deno.test("Gemini is sent what Google's own SDK sends", async () => {
  await using host = await startEmbeddingServer({ vectorOf });
  const sdk = new GoogleGenAI({ apiKey: "sesame", httpOptions: { baseUrl: host.url, apiVersion: "v1beta" } });
  const config = { taskType: "RETRIEVAL_QUERY", outputDimensionality: 2 };
  await sdk.models.embedContent({ model: "gemini-embedding-001", contents: ["1", "2"], config });
  const { get } = providersWith({ google: { baseUrl: host.url } }, { GOOGLE_API_KEY: "sesame" });
  const settings = { extraParams: { output_dimensionality: 2 } };
  await embed(get("google"), ["1", "2"], { model: "gemini-embedding-001", purpose: "query", settings });
  const [theirs, ours] = host.requests;
  for (const { content } of theirs.body.requests) delete content.role;
  assert.deepEqual([ours.path, ours.body], [theirs.path, theirs.body]);
});

Deno.test("Vertex AI has two methods for Gemini's models, and another for older ones", async () => {
  await using host = await startEmbeddingServer({ vectorOf });
  const env = { VERTEXAI_PROJECT: "shop", VERTEXAI_ACCESS_TOKEN: "sesame", VERTEXAI_API_BASE: host.url };
  for (const model of ["gemini-embedding-2", "text-embedding-005"]) {
    const reply = await embed(providersWith({}, env).get("vertex_ai"), ["7"], { model });
    assert.deepEqual(reply, { vectors: [[7, 1]], inputTokens: 10 });
  }
  const batch = await embed(providersWith({}, env).get("vertex_ai"), ["7", "8"], {
    model: "gemini-embedding-2",
  });
  assert.deepEqual(batch, { vectors: [[7, 1], [8, 1]], inputTokens: 20 });
  const models = "/v1/projects/shop/locations/global/publishers/google/models";
  assert.deepEqual(host.requests.map(({ path }) => path), [
    `${models}/gemini-embedding-2:embedContent`,
    `${models}/text-embedding-005:predict`,
    `${models}/gemini-embedding-2:batchEmbedContents`,
  ]);
  assert.deepEqual(host.requests[2].body.requests[0].embedContentConfig, { taskType: "RETRIEVAL_DOCUMENT" });
});

Deno.test("only the batch that failed is sent again", async () => {
  const busy = { status: 429, headers: { "retry-after-ms": "1" } };
  await using host = await startEmbeddingServer({ vectorOf, answer: ({ n }) => n === 1 && busy });
  const { vectors } = await embed(providersWith({ lab: { baseUrl: host.url } }).get("lab"), numbers(40));
  assert.deepEqual([vectors.length, host.requests.map(({ texts }) => texts[0])], [40, ["0", "32", "32"]]);
});

Deno.test("a host that refuses a batch for its size gets smaller ones from then on", async () => {
  for (
    const [message, sizes] of [
      ["<400> Value error, batch size is invalid, it should not be larger than 10.", [25, 10, 10, 5, 10, 1]],
      ["Too many inputs.", [25, 12, 6, 6, 6, 6, 1, 6, 5]],
    ]
  ) {
    const refused = { status: 400, body: { error: { message } } };
    await using host = await startEmbeddingServer({
      vectorOf,
      answer: ({ texts }) => texts.length > 10 && refused,
    });
    const provider = providersWith({ lab: { baseUrl: host.url } }).get("lab");
    assert.deepEqual(await embed(provider, numbers(25)), {
      vectors: numbers(25).map(vectorOf),
      inputTokens: 250,
    });
    await embed(provider, numbers(11));
    assert.deepEqual(host.requests.map(({ texts }) => texts.length), sizes);
  }
});

Deno.test("a reply with anything but a vector for each text is an error", async () => {
  const reply = (...embeddings) => ({ data: embeddings.map((embedding, index) => ({ index, embedding })) });
  const cases: [any, RegExp][] = [
    [reply([1]), /one vector of numbers for each text/],
    [reply([1], [1, 2]), /one vector of numbers/],
    [reply([1], [null]), /one vector of numbers/],
    [reply([], []), /one vector of numbers/],
    [reply("AAAA", "AAAA"), /one vector of numbers/],
    [{ error: { message: "No such model.", code: 404 } }, /No such model/],
    ["<html>", /check its base_url/],
  ];
  await using host = await startEmbeddingServer({ answer: ({ n }) => ({ body: cases[n][0] }) });
  const provider = providersWith({ lab: { baseUrl: host.url } }).get("lab");
  for (const [, message] of cases) await assert.rejects(embed(provider, ["a", "b"]), message);
});

Deno.test("usage is estimated where the host reports none", async () => {
  await using host = await startEmbeddingServer({ answer: () => ({ body: { data: [{ embedding: [1] }] } }) });
  const provider = providersWith({ lab: { baseUrl: host.url } }).get("lab");
  assert.equal((await embed(provider, ["twelve chars"])).inputTokens, 3);
});

Deno.test("a plugin's embeddings keep to the provider's limits and timeout", async () => {
  const signals: AbortSignal[] = [];
  const own = { name: "own", embed: (_request, signal) => new Promise(() => signals.push(signal)) };
  const limited = withPolicy(own, { maxConcurrency: 1 }, {}, limitersOn());
  const controller = new AbortController();
  const calls = [1, 2].map(() => embed(limited, ["a"], { signal: controller.signal }));
  await until(() => signals.length);
  controller.abort(new Error("Left"));
  for (const call of calls) await assert.rejects(call, /Left/);
  assert.deepEqual(signals.map(({ aborted }) => aborted), [true]);
  await assert.rejects(embed(withPolicy(own, { timeoutMs: 5 }, {}), ["a"]), { code: "provider_timeout" });
});

Deno.test("a provider that makes no embeddings has no embed", () => {
  const { get } = providersWith({ lab: { api: "anthropic", baseUrl: "http://127.0.0.1" } });
  for (const name of ["anthropic", "lab", "local"]) assert.equal(get(name).embed, undefined);
});

Deno.test("a reply of another shape is refused by name, and a count that cannot be charged is estimated", async () => {
  function answering(api, body) {
    const settings = { api, baseUrl: "http://127.0.0.1", fetch: () => Promise.resolve(Response.json(body)) };
    return embed(providersWith({ lab: settings }).get("lab"), ["four"]);
  }
  const message = /lab did not answer with embeddings/;
  await assert.rejects(answering("chat", { data: 7 }), { message });
  await assert.rejects(answering("gemini", { embeddings: [null] }), { message });
  const reply = await answering("chat", { data: [{ embedding: [1] }], usage: { prompt_tokens: -9 } });
  assert.equal(reply.inputTokens, 1);
});
