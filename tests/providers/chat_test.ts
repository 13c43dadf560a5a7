import assert from "node:assert/strict";
import { chatChunk } from "../support/model_server.ts";
import { assistant, call, result, served, tool, turnOf, user } from "./support.ts";

const stream = (deltas: object[], finish = "stop") => ({
  frames: [...deltas.map((delta) => chatChunk(delta)), chatChunk({}, finish), "data: [DONE]"],
});
const pay = (json: unknown) => ({ name: "pay", arguments: json });
const twoPayments = [["pay", { n: 1 }], ["pay", { n: 2 }]];

const ODD_CALLS: Record<string, [deltas: object[], calls: unknown[]]> = {
  "without an index are matched by id, or else are the latest": [[
    { id: "a", function: pay('{"n"') },
    { id: "b", function: pay('{"n"') },
    { id: "a", function: { arguments: ":1}" } },
    { function: { arguments: ":2}" } },
  ], twoPayments],
  "on one index are told apart by id": [
    [{ index: 0, id: "a", function: pay('{"n":1}') }, { index: 0, id: "b", function: pay('{"n":2}') }],
    twoPayments,
  ],
  "with one id are told apart by index": [
    [{ index: 0, id: "a", function: pay('{"n":1}') }, { index: 1, id: "a", function: pay('{"n":2}') }],
    twoPayments,
  ],
  "with neither are told apart by starting again": [
    [{ function: pay('{"n":1}') }, { function: pay('{"n":2}') }],
    twoPayments,
  ],
  "that repeat their name have it once": [
    [{ index: 0, id: "a", function: pay('{"n"') }, {
      index: 0,
      function: pay(":1}"),
    }, { index: 0, function: pay("") }],
    [["pay", { n: 1 }]],
  ],
  "with empty arguments have none": [[{ index: 0, id: "", function: pay("") }], [["pay", {}]]],
  "with an object for arguments keep it": [[{
    index: 0,
    id: "a",
    function: pay({ n: 1 }),
  }], [["pay", { n: 1 }]]],
};

for (const [name, [deltas, expected]] of Object.entries(ODD_CALLS)) {
  Deno.test(`calls ${name}, and run though the reply ends with "stop"`, async () => {
    await using model = await served("chat", [stream(deltas.map((delta) => ({ tool_calls: [delta] })))]);
    const { toolCalls, stopReason } = await model.ask();
    assert.deepEqual([
      toolCalls.map((each) => [each.name, each.arguments]),
      stopReason,
    ], [expected, "end_turn"]);
  });
}

Deno.test("arguments that are not a JSON object are marked, and go back as valid JSON", async () => {
  const tool_calls = [{ index: 0, id: "a", function: pay('{"n":') }, {
    index: 1,
    id: "b",
    function: pay("[1]"),
  }];
  await using model = await served("chat", [stream([{ tool_calls }])]);
  const reply = await model.ask();
  assert.deepEqual(reply.toolCalls.map(({ malformed }) => malformed), ['{"n":', "[1]"]);
  const results = reply.toolCalls.map((each) => result(each, "Not JSON", true));
  const { messages } = await model.sent({ messages: [user("Go"), turnOf(reply), ...results] });
  assert.equal(messages[2].tool_calls[0].function.arguments, "{}");
});

Deno.test("comments, empty choices and missing deltas are skipped, and usage is read after the end", async () => {
  const frames = [
    ": keep-alive",
    "event: ping\ndata: ping",
    { choices: [] },
    { choices: [{ index: 0 }] },
    chatChunk({ content: "Hi", tool_calls: null }, "stop"),
    { choices: [], usage: { prompt_tokens: 5, completion_tokens: 1, prompt_cache_hit_tokens: 2 } },
  ];
  await using model = await served("chat", [{ frames }]);
  const { text, usage } = await model.ask();
  assert.deepEqual([text, usage.inputTokens, usage.cachedTokens], ["Hi", 5, 2]);
  assert.deepEqual(model.requests[0].body.stream_options, { include_usage: true });
});

Deno.test("a host that reports no usage has it estimated, with a warning", async () => {
  await using model = await served("chat", [stream([{ content: "Twelve chars" }])]);
  assert.equal((await model.ask()).usage.outputTokens, 3);
  assert.match([...model.warnings].join(), /estimated/);
});

Deno.test("a garbled event, [DONE] with no finish reason, and a failed finish are failures", async () => {
  await using model = await served("chat", [
    { frames: ['data: {"choi', ...stream([]).frames] },
    { frames: [chatChunk({ content: "Half" }), "data: [DONE]"] },
    stream([{ content: "Half" }], "insufficient_system_resource"),
    { frames: ["event: error\ndata: Upstream died"] },
  ]);
  for (
    const code of ["stream_interrupted", "stream_interrupted", "provider_unavailable", "provider_unavailable"]
  ) {
    await assert.rejects(model.ask(), { code, retryable: true });
  }
});

Deno.test("a refusal and a content filter both end as refusals", async () => {
  await using model = await served("chat", [stream([{ refusal: "No." }]), stream([], "content_filter")]);
  const { text, stopReason } = await model.ask();
  assert.deepEqual([text, stopReason, (await model.ask()).stopReason], ["No.", "refusal", "refusal"]);
});

Deno.test("each host gets its reasoning back under the name that it used", async () => {
  const detail = (text: string, more = {}) => ({ type: "reasoning.text", index: 0, text, ...more });
  const encrypted = { type: "reasoning.encrypted", data: "xyz" };
  const cases = [
    [[{ reasoning_content: "a" }, { reasoning_content: "b" }], { reasoning_content: "ab" }],
    [[{ reasoning: "a" }, { reasoning: "b" }], { reasoning: "ab" }],
    [
      [{ reasoning_details: [detail("a")] }, {
        reasoning_details: [detail("b", { signature: "s" }), encrypted],
      }],
      { reasoning_details: [detail("ab", { signature: "s" }), encrypted] },
    ],
  ] as const;
  for (const [deltas, expected] of cases) {
    const extra_content = { google: { thought_signature: "sig" } };
    const tool_calls = [{ index: 0, id: "a", function: pay("{}"), extra_content }];
    await using model = await served("chat", [stream([...deltas, { tool_calls }])]);
    const turn = turnOf(await model.ask());
    const { messages } = await model.sent({ messages: [user("Go"), turn, result(call("a"), "ok")] });
    const sentCalls = [{ id: "a", type: "function", function: pay("{}"), extra_content }];
    assert.deepEqual(messages[2], { role: "assistant", content: null, tool_calls: sentCalls, ...expected });
  }
});

Deno.test("content that arrives as a list of chunks is split into thinking and text", async () => {
  const content = [{ type: "thinking", thinking: [{ text: "Hm" }] }, { type: "text", text: "Hi" }];
  await using model = await served("chat", [stream([{ content }])]);
  const { text, thinking } = await model.ask();
  assert.deepEqual([text, thinking], ["Hi", "Hm"]);
});

const keyed = (name: string) => ({ name, env: () => ({ [`${name.toUpperCase()}_API_KEY`]: "dummy-key" }) });
const longCall = call("toolu_".padEnd(70, "x"));
const afterCall = [user("Go"), assistant("", [longCall]), result(longCall, "ok"), user("More")];

Deno.test("Mistral gets ids of nine alphanumerics, and no user's turn straight after a result", async () => {
  await using model = await served("chat", ["Hi"], keyed("mistral"));
  const { messages } = await model.sent({ system: "", messages: afterCall });
  assert.deepEqual(messages.map(({ role }: { role: string }) => role), [
    "user",
    "assistant",
    "tool",
    "assistant",
    "user",
  ]);
  assert.match(messages[1].tool_calls[0].id, /^[A-Za-z0-9]{9}$/);
  assert.equal(messages[2].tool_call_id, messages[1].tool_calls[0].id);
});

Deno.test("DeepSeek gets reasoning_content on another model's calls, and Groq does not", async () => {
  for (const [name, expected] of [["deepseek", ""], ["groq", undefined]] as const) {
    await using model = await served("chat", ["Hi"], keyed(name));
    assert.equal((await model.sent({ messages: afterCall })).messages[2].reasoning_content, expected);
  }
});

Deno.test("Groq's tool_use_failed is retried with a correction, a bounded number of times", async () => {
  const body = { error: { code: "tool_use_failed", message: "Failed to call a function." } };
  await using model = await served("chat", [{ status: 400, body }], { ...keyed("groq"), maxRetries: 1 });
  await assert.rejects(model.ask(), { code: "provider_rejected" });
  assert.deepEqual(model.requests.map(({ raw }) => raw.includes("could not be parsed")), [false, true]);
});

Deno.test("OpenAI's reasoning models get max_completion_tokens, short ids and no sampling", async () => {
  await using model = await served(undefined, ["Hi"], keyed("openai"));
  const body = await model.sent({ model: "gpt-6-luna", messages: afterCall, settings: { temperature: 0 } });
  assert.deepEqual([
    body.max_completion_tokens,
    body.max_tokens,
    body.temperature,
  ], [4096, undefined, undefined]);
  assert.ok(body.messages[3].tool_call_id.length <= 40);
  assert.deepEqual([...model.warnings], [
    "openai/gpt-6-luna does not accept temperature, so it is not sent.",
  ]);
});

Deno.test("other hosts get max_tokens and what the user wrote, translated", async () => {
  await using model = await served("chat");
  const extraParams = { stop_sequences: "END", extended_thinking: true, prompt_caching: true, seed: 7 };
  const settings = { temperature: 0, topP: 0.5, topK: 3, extraParams };
  const { messages: _, tools: __, ...body } = await model.sent({
    settings,
    tools: [tool("ping")],
    outputSchema: { type: "object" },
  });
  assert.deepEqual(body, {
    model: "m",
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: 4096,
    temperature: 0,
    top_p: 0.5,
    top_k: 3,
    stop: ["END"],
    reasoning_effort: "medium",
    seed: 7,
  });
});

Deno.test("a tool's schema is an object with properties, and a union at its root is folded", async () => {
  await using model = await served("chat");
  const circle = {
    properties: { kind: { const: "circle" }, r: { type: "number" } },
    required: ["kind", "r"],
  };
  const square = { properties: { kind: { const: "square" } }, required: ["kind"] };
  const union = { $schema: "x", $defs: { square }, anyOf: [circle, { $ref: "#/$defs/square" }] };
  const { tools } = await model.sent({ tools: [tool("bare", {}), tool("union", union)] });
  assert.deepEqual(tools[0].function.parameters, { type: "object", properties: {} });
  assert.deepEqual(tools[1].function.parameters, {
    type: "object",
    $defs: { square },
    properties: { kind: { anyOf: [{ const: "circle" }, { const: "square" }] }, r: { type: "number" } },
    required: ["kind"],
  });
});

Deno.test("reasoning that a host counts only in the total is output", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 112 };
  const frames = [{ choices: [{ delta: { content: "Hi" }, finish_reason: "stop" }], usage }];
  await using model = await served("chat", [{ frames }]);
  assert.equal((await model.ask()).usage.outputTokens, 102);
});
