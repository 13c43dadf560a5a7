import assert from "node:assert/strict";
import { createTroupe } from "../../mod.ts";
import { chatChunk, startModelServer } from "../support/model_server.ts";

/** Runs an agent whose host answers with these frames. */
async function run(model, frames, provider = {}, options = {}) {
  await using host = await startModelServer(() => ({ frames }));
  const name = (model.litellm_model ?? model).split("/")[0];
  await using troupe = await createTroupe({
    config: {
      providers: { [name]: { base_url: host.url, api_key_env: "KEY", ...provider } },
      agents: [{ name: "clerk", model }],
    },
    env: { KEY: "dummy-key" },
  });
  const { usage: { costUsd }, error } = await troupe.run("clerk", "Go", options).result;
  return { cost: costUsd === null ? null : +costUsd.toFixed(6), error, requests: host.requests };
}

const chat = (usage, more) => [{ ...chatChunk({ content: "Hi" }, "stop"), ...more }, { choices: [], usage }];
const output = [{ type: "message", content: [{ type: "output_text", text: "Hi" }] }];
const responses = (usage, more) => [{ type: "response.completed", response: { output, usage, ...more } }];

Deno.test("a write to the one-hour cache costs twice the input price", async () => {
  const usage = {
    input_tokens: 0,
    cache_creation_input_tokens: 200_000,
    cache_creation: { ephemeral_5m_input_tokens: 100_000, ephemeral_1h_input_tokens: 100_000 },
  };
  const frames = [
    { type: "message_start", message: { usage } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "Hi" } },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 0 } },
    { type: "message_stop" },
  ];
  assert.equal((await run("anthropic/claude-haiku-4-5", frames)).cost, 0.125 + 0.2);
  const prices = { m: { input: 10, output: 0, cache_write: 12.5 } };
  assert.equal((await run("anthropic/m", frames, { prices })).cost, 1.25 + 2);
});

Deno.test("a reply costs the rate of the tier that served it", async () => {
  for (const [service_tier, cost] of [["default", 1.25], ["priority", 2.5], ["flex", 0.625]]) {
    const byChat = await run("openai/gpt-5", chat({ prompt_tokens: 1e6 }, { service_tier }));
    const frames = responses({ input_tokens: 1e6, output_tokens: 0 }, { service_tier });
    const byResponses = await run("openai/gpt-5", frames, { api: "responses" });
    assert.deepEqual([byChat.cost, byResponses.cost], [cost, cost], service_tier);
  }
});

Deno.test("a call reserves the rate of the tier that it asks for", async () => {
  for (const [service_tier, code] of [["default", undefined], ["priority", "budget_exceeded"]]) {
    const model = { litellm_model: "openai/gpt-5", max_tokens: 10_000, extra_params: { service_tier } };
    const { error } = await run(model, chat({ prompt_tokens: 1 }), {}, { limits: { costUsd: 0.15 } });
    assert.equal(error?.code, code);
  }
});

Deno.test("a host's own figure is the cost, where it is known to be in dollars", async () => {
  const cost_details = { upstream_inference_cost: 0.5 };
  for (
    const [model, usage, cost] of [
      ["openrouter/openai/gpt-5", { cost: 0.05, cost_details }, 0.05],
      ["openrouter/new/model", { cost: 0 }, 0],
      ["openrouter/new/model", { cost: 0.05, is_byok: true, cost_details }, 0.55],
      ["openrouter/new/model", { cost: 0.05, is_byok: true }, null],
      ["openrouter/new/model", { cost: -1 }, null],
      ["xai/new", { cost_in_usd_ticks: 2e8 }, 0.02],
      ["lab/m", { cost: 300 }, null],
    ]
  ) assert.equal((await run(model, chat({ prompt_tokens: 9, ...usage }))).cost, cost, JSON.stringify(usage));
  const usage = { input_tokens: 9, output_tokens: 1, cost: { total_cost: 0.007 } };
  assert.equal((await run("perplexity/sonar", responses(usage))).cost, 0.007);
});
