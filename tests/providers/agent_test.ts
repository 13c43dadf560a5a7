// The rules that a provider and the agent keep between them.
import assert from "node:assert/strict";
import { createTroupe } from "../../mod.ts";
import { chatChunk, startModelServer } from "../support/model_server.ts";
import { APIS } from "./support.ts";

const open = (providers, agent = {}) =>
  createTroupe({
    config: { providers, agents: [{ name: "clerk", model: "mock/m", tools: ["echo"], ...agent }] },
    env: {},
    onWarning() {},
  });

Deno.test("call ids that are missing or used again are made unique, and stay the same", async () => {
  const calling = (...ids) => {
    const calls = ids.map((id, index) => ({
      index,
      id,
      function: { name: "echo", arguments: '{"text":"hi"}' },
    }));
    return { frames: [chatChunk({ tool_calls: calls }, "tool_calls")] };
  };
  await using model = await startModelServer(({ n }) =>
    [calling("a", "", undefined), calling("a"), "Done."][n]
  );
  await using troupe = await open({ mock: { base_url: model.url } });
  await troupe.run("clerk", "Go").text();
  const [, before, after] = model.requests.map(({ body }) => body.messages);
  const asked = after.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
  assert.equal(new Set(asked.filter(Boolean)).size, 4);
  assert.deepEqual(after.flatMap(({ tool_call_id }) => tool_call_id ?? []), asked);
  assert.deepEqual(after.slice(0, before.length), before);
});

Deno.test("a prompt over the window is summarised once, and sent again", async () => {
  const error = {
    type: "exceed_context_size_error",
    message: "the request exceeds the available context size",
  };
  const messages = Array.from(
    { length: 16 },
    (_, n) => ({ role: n % 2 ? "assistant" : "user", content: `turn ${n}` }),
  );
  for (const fits of [true, false]) {
    await using model = await startModelServer(({ n }) =>
      n === 1 ? "They counted turns." : n && fits ? "Done." : { status: 400, body: { error } }
    );
    await using troupe = await open({ mock: { base_url: model.url } });
    const { status } = await troupe.run("clerk", "Go", { messages }).result;
    // After a second refusal, more is cut without another summary.
    assert.deepEqual([status, model.requests.length], fits ? ["completed", 3] : ["failed", 4]);
    assert.match(model.requests[2].raw, /They counted turns/);
    assert.doesNotMatch(model.requests[2].raw, /turn 0/);
  }
});

for (const api of APIS) {
  Deno.test(`${api}: a fallback takes over in the middle of another protocol's tool loop`, async () => {
    await using first = await startModelServer(({ n }) =>
      n ? { status: 503 } : { thinking: "Hm", calls: [["echo", { text: "hi" }]] }
    );
    await using spare = await startModelServer(({ results }) => `Heard ${results}`);
    await using troupe = await open({
      mock: { base_url: first.url, api: api === "anthropic" ? "gemini" : "anthropic", max_retries: 0 },
      spare: { base_url: spare.url, api },
    }, { fallback: ["spare/m"] });
    assert.equal(await troupe.run("clerk", "Go").text(), "Heard hi");
    assert.doesNotMatch(spare.requests[0].raw, /Hm/);
  });
}

Deno.test("a limit in dollars reserves the fees of searches, and bounds their number", async () => {
  await using model = await startModelServer(() => "Found.");
  async function search(api, costUsd, web_search = {}) {
    await using troupe = await createTroupe({
      config: {
        providers: { mock: { base_url: model.url, api, prices: { m: { input: 0.01, output: 0.01 } } } },
        tool_settings: { web_search },
        agents: [{ name: "clerk", model: "mock/m", tools: ["web_search"] }],
      },
      env: {},
    });
    const { error } = await troupe.run("clerk", "Go", { limits: { costUsd } }).result;
    const body = model.requests.pop()?.body;
    return error?.code ?? body.max_tool_calls ?? body.tools[0].max_uses;
  }
  for (const api of ["anthropic", "responses"]) {
    assert.equal(await search(api, undefined), undefined);
    assert.equal(await search(api, 1), 10);
    assert.equal(await search(api, 0.035), 3);
    assert.equal(await search(api, 0.005), "budget_exceeded");
    assert.equal(await search(api, 1, { max_uses: 20 }), 20);
    assert.equal(await search(api, 0.035, { max_uses: 4 }), "budget_exceeded");
  }
});
