// Hosts that have words of their own.
import assert from "node:assert/strict";
import { webSearch } from "../../providers/web_search.ts";
import { chatChunk } from "../support/model_server.ts";
import { listener, providersWith, requestOf, served } from "./support.ts";

const page = { url: "https://tides.example/oslo", title: "Tides" };

Deno.test("a reply that z.ai blocks or cuts off is not a normal end", async () => {
  await using model = await served("chat", ({ body }) => ({ frames: [chatChunk({}, body.model)] }));
  assert.equal((await model.ask({ model: "sensitive" })).stopReason, "refusal");
  assert.equal((await model.ask({ model: "model_context_window_exceeded" })).stopReason, "max_tokens");
});

Deno.test("DashScope's refusal teaches the window", async () => {
  const error = { message: "Range of input length should be [1, 30720]" };
  await using model = await served("chat", [{ status: 400, body: { error } }]);
  await assert.rejects(model.ask(), { overflow: true });
  assert.equal((await model.get("mock").describe("m")).window, 30_720);
});

Deno.test("annotations on Chat Completions are citations", async () => {
  const annotations = [{ type: "url_citation", url_citation: page }, { type: "file" }];
  await using model = await served("chat", [{
    frames: [chatChunk({ content: "At six.", annotations }, "stop")],
  }]);
  assert.deepEqual((await model.ask()).citations, [page]);
});

Deno.test("Perplexity is sent only the fields that it knows, and Sonar searches", async () => {
  const output = [{ type: "search_results", results: [page] }];
  const frames = [{ type: "response.completed", response: { output } }];
  const env = () => ({ PERPLEXITY_API_KEY: "dummy-key" });
  await using model = await served(undefined, [{ frames }], { name: "perplexity", env });
  const schema = { type: "object" };
  const reply = await model.ask({
    model: "sonar-pro",
    outputSchema: schema,
    settings: { reasoningEffort: "low" },
  });
  assert.deepEqual([reply.citations, reply.native], [[page], undefined]);
  assert.deepEqual(model.requests[0].body, {
    model: "perplexity/sonar",
    preset: "low",
    stream: true,
    store: false,
    instructions: "Be brief.",
    max_output_tokens: 4096,
    reasoning: { effort: "low" },
    response_format: { type: "json_schema", json_schema: { name: "answer", schema, strict: false } },
    tools: [{ type: "web_search" }],
    input: [{ type: "message", role: "user", content: "Hello" }],
  });

  assert.equal((await model.sent({ model: "openai/gpt-5.1" })).tools, undefined);
  const web_search = { blocked_domains: ["ads.example"], user_location: { country: "NO" } };
  const tools = webSearch({ toolSettings: { web_search } }).defaultTools;
  const body = await model.sent({ model: "openai/gpt-5.1", tools });
  assert.deepEqual([body.model, body.tools], ["openai/gpt-5.1", [
    {
      type: "web_search",
      filters: { search_domain_filter: ["-ads.example"] },
      user_location: { country: "NO" },
    },
  ]]);
});

Deno.test("hosts are asked at their current addresses", async () => {
  for (
    const [name, model, address] of [
      ["perplexity", "sonar", "https://api.perplexity.ai/v1/responses"],
      ["nebius", "m", "https://api.tokenfactory.nebius.com/v1/chat/completions"],
    ]
  ) {
    // Nothing is sent: this fetch only says where it was to go.
    const fetch = (url) => Promise.resolve(Response.json({ error: { message: url } }, { status: 400 }));
    const provider = providersWith({ [name]: { fetch, apiKeyEnv: "KEY" } }, { KEY: "dummy-key" }).get(name);
    await assert.rejects(provider.stream(requestOf({ model }), listener().stream), {
      message: `${name} answered 400: ${address}`,
    });
  }
});
