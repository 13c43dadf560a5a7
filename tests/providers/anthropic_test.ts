import assert from "node:assert/strict";
import { framesOf, type Said } from "../support/model_server.ts";
import { assistant, call, result, served, tool, turnOf, user } from "./support.ts";

const endingWith = (stop_reason: string, said: Said) => ({
  frames: framesOf("anthropic", said).map((frame) =>
    frame.type === "message_delta" ? { ...frame, delta: { stop_reason } } : frame
  ),
});

function streamOf(blocks: object[], usage = {}) {
  const events = blocks.flatMap((content_block, index) => [
    { type: "content_block_start", index, content_block },
    { type: "content_block_stop", index },
  ]);
  const start = { type: "message_start", message: { usage: { input_tokens: 1, output_tokens: 1 } } };
  const end = { type: "message_delta", delta: { stop_reason: "tool_use" }, usage };
  return { frames: [start, { type: "ping" }, ...events, end, { type: "message_stop" }] };
}

Deno.test("sampling settings are dropped with a warning, and stop sequences are kept", async () => {
  await using model = await served("anthropic");
  const body = await model.sent({
    settings: { temperature: 1, topP: 1, topK: 5, extraParams: { stop_sequences: ["END"] } },
  });
  assert.deepEqual(Object.keys(body), [
    "model",
    "stream",
    "max_tokens",
    "system",
    "stop_sequences",
    "messages",
  ]);
  assert.equal(model.warnings.size, 3);
});

Deno.test("thinking takes the form that the model's version accepts", async () => {
  await using model = await served("anthropic");
  const enabled = (
    budget_tokens: number,
  ) => [{ type: "enabled", budget_tokens, display: "summarized" }, undefined];
  const adaptive = (effort: string) => [{ type: "adaptive", display: "summarized" }, { effort }];
  for (
    const [name, budget, maxTokens, expected] of [
      ["claude-haiku-4-5-20251001", 2000, 4096, enabled(2000)],
      ["us.anthropic.claude-sonnet-4-20250514-v1:0", 10, 4096, enabled(1024)],
      ["claude-opus-4-6", 9000, 4096, enabled(2048)],
      ["claude-haiku-4-5", 2000, 1000, [undefined, undefined]],
      ["claude-opus-4-7", 2000, 4096, adaptive("low")],
      ["claude-sonnet-5-6", 8192, 4096, adaptive("medium")],
      ["unheard-of", 32_000, 4096, adaptive("high")],
    ]
  ) {
    const body = await model.sent({
      model: name,
      maxTokens,
      settings: { extraParams: { thinking_budget_tokens: budget } },
    });
    assert.deepEqual([body.thinking, body.output_config], expected, String(name));
  }
});

Deno.test("thinking goes back unchanged and in order, until anything before it changes", async () => {
  const blocks = [
    { type: "thinking", thinking: "Hm", signature: "ONE" },
    { type: "text", text: "Checking." },
    { type: "redacted_thinking", data: "TWO" },
    { type: "tool_use", id: "a", name: "ping", input: { n: 1 } },
  ];
  await using model = await served("anthropic", [streamOf(blocks)]);
  const tools = [tool("ping")];
  const rest = [turnOf(await model.ask({ tools, messages: [user("Go")] })), result(call("a"), "ok")];
  const turnSent = async (change = {}) =>
    (await model.sent({ tools, messages: [user("Go"), ...rest], ...change }))
      .messages[1].content;

  assert.deepEqual(await turnSent(), blocks);
  for (
    const change of [{ system: "New" }, { tools: [] }, {
      messages: [user("Summary"), ...rest],
    }, { model: "other" }]
  ) {
    assert.deepEqual(await turnSent(change), [blocks[1], blocks[3]]);
  }
  assert.deepEqual(await turnSent(), blocks);
});

Deno.test("results come first and together, ids are legal, and no text block is blank", async () => {
  await using model = await served("anthropic");
  const [a, b] = [call("functions.ping:0"), call("b")];
  const history = [user(" "), assistant("\n", [a, b]), result(a, ""), result(b, "Broke", true), user("More")];
  const { messages, system } = await model.sent({ system: " ", messages: history });
  const text = (text: string) => [{ type: "text", text }];
  const { id } = messages[1].content[0];
  assert.match(id, /^[\w-]+$/);
  assert.deepEqual([system, messages[0].content, messages[1].content.length], [
    undefined,
    text("(empty)"),
    2,
  ]);
  assert.deepEqual(messages[2].content, [
    { type: "tool_result", tool_use_id: id, content: text("(empty)") },
    { type: "tool_result", tool_use_id: "b", content: text("Broke"), is_error: true },
  ]);
});

Deno.test("prompt caching marks the system prompt and the conversation", async () => {
  await using model = await served("anthropic");
  const body = await model.sent({ settings: { extraParams: { prompt_caching: true } } });
  assert.deepEqual([body.system[0].cache_control, body.cache_control], [{
    type: "ephemeral",
  }, { type: "ephemeral" }]);
});

Deno.test("a schema goes as output_config.format, unless the API's subset cannot say it", async () => {
  await using model = await served("anthropic");
  const format = async (member: object) =>
    (await model.sent({ outputSchema: { type: "object", properties: { member } } })).output_config?.format;
  assert.equal((await format({ type: "integer", minimum: 1 })).schema.additionalProperties, false);
  assert.deepEqual([await format({}), await format({ type: "object" })], [undefined, undefined]);
});

Deno.test("input counts the cache, later usage replaces earlier, and a call may start without input", async () => {
  const usage = {
    input_tokens: 10,
    cache_creation_input_tokens: 20,
    cache_read_input_tokens: 30,
    output_tokens: 5,
  };
  await using model = await served("anthropic", [
    streamOf([{ type: "tool_use", id: "a", name: "ping" }], usage),
  ]);
  const reply = await model.ask();
  assert.deepEqual(reply.usage, { inputTokens: 60, outputTokens: 5, cachedTokens: 30, cacheWriteTokens: 20 });
  assert.deepEqual(reply.toolCalls, [call("a")]);
});

Deno.test("a refusal has no calls, a full window is a cut, and a failed schema is asked again", async () => {
  const endings = ["refusal", "model_context_window_exceeded", "schema_enforcement_failed"];
  const replies = endings.map((reason) => endingWith(reason, { calls: [["ping"]] }));
  await using model = await served("anthropic", [...replies, "Whole"], { maxRetries: 1 });
  const refused = await model.ask();
  assert.deepEqual([refused.stopReason, refused.toolCalls], ["refusal", []]);
  assert.equal((await model.ask()).stopReason, "max_tokens");
  const { text, toolCalls } = await model.ask();
  assert.deepEqual([text, toolCalls, model.requests.length], ["Whole", [], 4]);
});

Deno.test("a paused turn is sent again and joined to its rest, but not for ever", async () => {
  const paused = endingWith("pause_turn", { text: "Searching. " });
  await using model = await served("anthropic", [paused, "Found.", paused]);
  const { text, usage } = await model.ask();
  assert.deepEqual([text, usage.inputTokens, usage.outputTokens], ["Searching. Found.", 200, 20]);
  const begun = { role: "assistant", content: [{ type: "text", text: "Searching. " }] };
  assert.deepEqual(model.requests[1].body.messages.at(-1), begun);
  await assert.rejects(model.ask(), /paused one reply more than 8 times/);
});

Deno.test("no schema is sent that the SDK's rewriting would break or narrow", async () => {
  await using model = await served("anthropic");
  const format = async (member: object, rest = {}) =>
    (await model.sent({ outputSchema: { type: "object", properties: { member }, ...rest } })).output_config
      ?.format;
  const holding = (name: string, schema: object = { type: "string" }) => ({
    type: "object",
    properties: { [name]: schema },
  });
  const toItem = { $ref: "#/$defs/item" };

  const twice = await format({ anyOf: [toItem, { type: "array", items: toItem }] }, {
    $defs: { item: holding("a") },
  });
  assert.deepEqual(twice.schema.$defs.item.properties, { a: { type: "string" } });
  assert.equal(
    await format({ $ref: "#/definitions/item" }, { definitions: { item: holding("a") } }),
    undefined,
  );
  assert.equal(await format(toItem, { $defs: { item: holding("next", toItem) } }), undefined);
  assert.equal(await format({ $ref: "#" }), undefined);
  assert.equal(await format({ type: ["object", "null"] }), undefined);
  assert.equal(await format({ ...holding("a"), additionalProperties: { type: "number" } }), undefined);
  assert.equal(await format({ allOf: [holding("a"), holding("b")] }), undefined);
});
