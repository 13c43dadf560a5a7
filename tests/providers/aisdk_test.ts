// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createTroupe } from "../../mod.ts";
import { aiSdkProvider } from "../../providers/mod.ts";
import { withPolicy } from "../../providers/policy/mod.ts";
import { chatChunk, framesOf, startModelServer } from "../support/model_server.ts";
import { assistant, awsEvent, call, listener, requestOf, result, tool, user } from "./support.ts";

const compatible = (baseURL: string) => createOpenAICompatible({ name: "lab", baseURL, includeUsage: true });

const open = (source: any, model: unknown = "sdk/m") =>
  createTroupe({
    config: { agents: [{ name: "clerk", model, tools: ["echo"] }] },
    plugins: [{ name: "sdk", providers: [aiSdkProvider("sdk", source)] }],
    env: {},
  });

function asking(source: any) {
  const warnings: string[] = [];
  const host = { secret() {}, warn: (message: string) => void warnings.push(message) };
  const provider = withPolicy(aiSdkProvider("sdk", source), { maxRetries: 0 }, host);
  return { warnings, ask: (request = {}) => provider.stream(requestOf(request), listener().stream) };
}

Deno.test("an agent runs its tools on an AI SDK provider, with Troupe's retries and its own options", async () => {
  await using model = await startModelServer(({ n, results }) =>
    [{ status: 429, headers: { "retry-after": "0" } }, {
      thinking: "Hm",
      calls: [["echo", { text: "hi" }]],
    }][n] ?? `Heard ${results}`
  );
  const settings = {
    litellm_model: "sdk/m",
    reasoning_effort: "low",
    extra_params: { lab: { user: "ann" } },
  };
  await using troupe = await open(compatible(model.url), settings);
  const { content, usage } = await troupe.run("clerk", "Go").result;
  assert.deepEqual([content, usage.inputTokens, usage.cachedTokens, usage.outputTokens], [
    "Heard hi",
    200,
    80,
    20,
  ]);
  const { reasoning_effort, user, messages } = model.requests[2].body;
  assert.deepEqual([reasoning_effort, user, messages[2].reasoning_content], ["low", "ann", "Hm"]);
});

Deno.test("Bedrock Converse works through its AI SDK package, and gets its signature back", async () => {
  const converse = (stopReason: string, ...events: [string, object][]) => ({
    headers: { "content-type": "application/vnd.amazon.eventstream" },
    body: Buffer.concat([
      ...events.map(([type, event]) => awsEvent(type, event)),
      awsEvent("messageStop", { stopReason }),
      awsEvent("metadata", { usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 } }),
    ]),
  });
  const delta = (
    contentBlockIndex: number,
    delta: object,
  ): [string, object] => ["contentBlockDelta", { contentBlockIndex, delta }];
  await using model = await startModelServer(({ n }) =>
    n ? converse("end_turn", delta(0, { text: "Done." })) : converse(
      "tool_use",
      delta(0, { reasoningContent: { text: "Hm" } }),
      delta(0, { reasoningContent: { signature: "SIGNED" } }),
      ["contentBlockStop", { contentBlockIndex: 0 }],
      ["contentBlockStart", { contentBlockIndex: 1, start: { toolUse: { toolUseId: "a", name: "echo" } } }],
      delta(1, { toolUse: { input: '{"text":"hi"}' } }),
      ["contentBlockStop", { contentBlockIndex: 1 }],
    )
  );
  const bedrock = createAmazonBedrock({ region: "us-east-1", apiKey: "dummy-key", baseURL: model.url });
  await using troupe = await open(bedrock, "sdk/us.amazon.nova-pro-v1:0");
  const { content, usage } = await troupe.run("clerk", "Go").result;
  assert.deepEqual([content, usage.inputTokens, usage.costUsd! > 0], ["Done.", 14, true]);
  const { path, body: { messages } } = model.requests[1];
  assert.match(path, /nova-pro.*\/converse-stream$/);
  assert.deepEqual(messages[1].content[0], {
    reasoningContent: { reasoningText: { text: "Hm", signature: "SIGNED" } },
  });
  assert.deepEqual(messages[2].content, [{ toolResult: { toolUseId: "a", content: [{ text: "hi" }] } }]);
});

Deno.test("an AI SDK model's refusals are repaired, and its failures and cuts are told apart", async () => {
  const half = framesOf("chat", { text: "Half an answer" }).slice(0, 1);
  await using model = await startModelServer(({ n }) =>
    [
      { status: 400, body: { error: { message: "temperature is not supported" } } },
      { text: "<think>Hm</think>Hi" },
      { status: 401 },
      { frames: half },
      { frames: [...half, { error: { message: "Overloaded" } }] },
      {
        frames: [
          chatChunk(
            { tool_calls: [{ index: 0, id: "a", function: { name: "write", arguments: '{"a' } }] },
            "length",
          ),
        ],
      },
    ][n]
  );
  const { ask, warnings } = asking(compatible(model.url)("m"));
  assert.equal((await ask({ settings: { temperature: 1, topK: 3 } })).text, "Hi");
  assert.deepEqual(warnings, ["sdk/m warns: topK", "sdk/m does not accept temperature, so it is not sent."]);
  await assert.rejects(ask(), { code: "provider_auth" });
  await assert.rejects(ask(), { code: "stream_interrupted", retryable: true });
  await assert.rejects(ask(), { retryable: true, message: /Overloaded/ });
  const { stopReason, toolCalls } = await ask();
  assert.deepEqual([stopReason, toolCalls[0].malformed], ["max_tokens", '{"a']);
  await assert.rejects(ask({ model: "other" }), /only the model m/);
  await model.close();
  await assert.rejects(ask(), { code: "provider_unavailable", retryable: true });
});

Deno.test("a tool's image, a forced call and a schema reach an AI SDK model", async () => {
  await using model = await startModelServer(() => "Hi");
  const { ask } = asking(compatible(model.url));
  const image = { type: "image", mediaType: "image/png", data: "UE5H" };
  const messages = [
    user("Go"),
    assistant("", [call("a"), call("b")]),
    result(call("a"), [image]),
    result(call("b"), "ok"),
  ];
  await ask({ messages, tools: [tool("ping")], toolChoice: { name: "ping" } });
  await ask({ outputSchema: { type: "object" } });
  const [first, second] = model.requests.map(({ body }) => body);
  assert.deepEqual(first.messages.map(({ role }: any) => role), [
    "system",
    "user",
    "assistant",
    "tool",
    "tool",
    "user",
  ]);
  assert.equal(first.messages[5].content[1].image_url.url, "data:image/png;base64,UE5H");
  assert.deepEqual([first.tool_choice.function.name, second.response_format.type], ["ping", "json_object"]);
});

Deno.test("versions 2 and 3 get files as plain data, and their own forms of usage are read", async () => {
  const finishes = {
    v2: { finishReason: "stop", usage: { inputTokens: 5, outputTokens: 2, cachedInputTokens: 1 } },
    v3: {
      finishReason: { unified: "stop" },
      usage: { inputTokens: { total: 5, cacheRead: 1 }, outputTokens: { total: 2 } },
    },
  };
  for (const [specificationVersion, finish] of Object.entries(finishes)) {
    const doStream = ({ prompt }: any) => {
      const parts = [{ type: "text-delta", id: "0", delta: prompt[1].content[0].data }, {
        type: "finish",
        ...finish,
      }];
      return Promise.resolve({ stream: ReadableStream.from(parts) });
    };
    const { ask, warnings } = asking({ specificationVersion, provider: "old", modelId: "m", doStream });
    const messages = [user([{ type: "image", mediaType: "image/png", data: "UE5H" }])];
    const { text, usage } = await ask({ messages, settings: { reasoningEffort: "low" } });
    assert.deepEqual([text, usage], ["UE5H", { inputTokens: 5, outputTokens: 2, cachedTokens: 1 }]);
    assert.match(warnings.join(), /does not accept reasoning_effort/);
  }
  assert.throws(() => asking({ specificationVersion: "v1", doStream() {} }), /version 2, 3 or 4/);
});

Deno.test("a language model has its vendor's window", async () => {
  const given = createOpenAI({ apiKey: "dummy-key" })("gpt-6-luna");
  assert.equal((await aiSdkProvider(given.provider, given).describe!(given.modelId)).window, 1_050_000);
});
