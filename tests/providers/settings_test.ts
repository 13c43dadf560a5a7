// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { createTroupe } from "../../mod.ts";
import { startModelServer } from "../support/model_server.ts";
import { APIS, providersWith, served, tool } from "./support.ts";

const THINKING: Record<string, (body: any) => unknown> = {
  chat: (body) => body.reasoning_effort,
  responses: (body) => body.reasoning.effort,
  anthropic: (body) => body.output_config?.effort ?? body.thinking.budget_tokens ?? body.thinking.type,
  gemini: ({ generationConfig: { thinkingConfig } }) =>
    thinkingConfig.thinkingLevel ?? thinkingConfig.thinkingBudget,
};

Deno.test("reasoning_effort takes each protocol's form, and extended_thinking: false is off", async () => {
  for (
    const [api, id, expected] of [
      ["chat", "m", ["none", "minimal", "max"]],
      ["responses", "m", ["none", "minimal", "max"]],
      ["anthropic", "claude-sonnet-5-6", ["disabled", "low", "max"]],
      ["anthropic", "claude-haiku-4-5", ["disabled", 1024, 24_576]],
      ["gemini", "gemini-flash-latest", [0, "MINIMAL", "XHIGH"]],
      ["gemini", "gemini-2.5-flash", [0, 1024, 24_576]],
    ] as const
  ) {
    await using model = await served(api);
    const sent = async (settings: object) =>
      THINKING[api](await model.sent({ model: id, maxTokens: 32_000, settings }));
    for (const [index, reasoningEffort] of ["off", "minimal", "max"].entries()) {
      assert.equal(await sent({ reasoningEffort }), expected[index], `${id} on ${api}`);
    }
    assert.equal(await sent({ extraParams: { extended_thinking: false } }), expected[0]);
  }
});

Deno.test("tool_choice takes each protocol's form", async () => {
  const expected = {
    chat: ["required", { type: "function", function: { name: "ping" } }],
    responses: ["required", { type: "function", name: "ping" }],
    anthropic: [{ type: "any" }, { type: "tool", name: "ping" }],
    gemini: [{ mode: "ANY" }, { mode: "ANY", allowedFunctionNames: ["ping"] }],
  };
  for (const api of APIS) {
    await using model = await served(api);
    for (const [index, toolChoice] of ["required", { name: "ping" }].entries()) {
      const body = await model.sent({ tools: [tool("ping")], toolChoice });
      assert.deepEqual(body.tool_choice ?? body.toolConfig.functionCallingConfig, expected[api][index]);
    }
  }
});

Deno.test("a config's reasoning_effort and cache prices reach the request and the cost", async () => {
  await using model = await startModelServer(() => "Hi");
  await using troupe = await createTroupe({
    config: {
      providers: {
        mock: { base_url: model.url, prices: { m: { input: 1000, output: 0, cached_input: 100 } } },
      },
      agents: [{ name: "clerk", model: { litellm_model: "mock/m", reasoning_effort: "low" } }],
    },
    env: {},
  });
  const { usage } = await troupe.run("clerk", "Go").result;
  assert.deepEqual([model.requests[0].body.reasoning_effort, usage.costUsd], ["low", 0.064]);
});

Deno.test("a model on its own keeps to its declared window and its tool_choice", async () => {
  await using model = await startModelServer(() => "Hi");
  const config = { providers: { mock: { base_url: model.url, windows: { m: 10_000 } } } };
  await using troupe = await createTroupe({ config, env: {} });
  await troupe.model({ id: "mock/m", toolChoice: "required" }).complete("Go", { tools: [tool("ping")] });
  const { max_tokens, tool_choice } = model.requests[0].body;
  assert.ok(max_tokens > 9900 && max_tokens < 10_000, `${max_tokens}`);
  assert.equal(tool_choice, "required");
});

Deno.test("caches and searches have their own prices", async () => {
  const usage = {
    inputTokens: 3e6,
    outputTokens: 1e6,
    cachedTokens: 1e6,
    cacheWriteTokens: 1e6,
    webSearches: 1000,
  };
  const cost = async (name: string, id: string, price: object) =>
    (await providersWith({ [name]: { prices: { [id]: price } } }).get(name).describe!(id)).cost!(usage);
  assert.equal(
    await cost("ollama", "m", { input: 1, output: 20, cachedInput: 0.5, cacheWrite: 2, webSearch: 100 }),
    123.5,
  );
  assert.equal(await cost("ollama", "m", { input: 1, output: 20 }), 3 + 20 + 10);
  assert.equal(await cost("google", "gemini-2.5-flash", { input: 0, output: 0 }), 35);
});

Deno.test("each default model has a price and a window, and an older one its limit on output", async () => {
  const { get } = providersWith();
  for (const name of ["openai", "anthropic", "google"]) {
    const { window, cost } = await get(name).describe!(get(name).defaultModel!);
    assert.ok(window! >= 1_000_000 && cost!({ inputTokens: 1, outputTokens: 1, cachedTokens: 0 }) > 0, name);
  }
  assert.equal((await get("openai").describe!("gpt-4o-mini")).maxOutputTokens, 16_384);
});
