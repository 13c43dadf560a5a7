// What a model wrote reaches the agent whole, and in the right place.
import assert from "node:assert/strict";
import { asEvent, chatChunk, framesOf } from "../support/model_server.ts";
import { APIS, served, turnOf, user } from "./support.ts";

const edited = (frames: unknown[], from: string | RegExp, to: string) => ({
  frames: frames.map((frame) => asEvent(frame).trim().replaceAll(from, to)),
});

for (const api of APIS) {
  Deno.test(`${api}: a 19-digit integer in the arguments keeps its digits`, async () => {
    const frames = framesOf(api, { calls: [["remove", { id: 777, count: 2 }]] });
    await using model = await served(api, [edited(frames, "777", "1234567890123456789")]);
    assert.deepEqual((await model.ask()).toolCalls[0].arguments, { id: "1234567890123456789", count: 2 });
  });
}

Deno.test("a call that is cut off comes back malformed, even before its arguments start", async () => {
  for (const json of ['{"text":"Dear', ""]) {
    const start = { type: "tool_use", id: "a", name: "write", input: {} };
    const cases = {
      chat: [
        chatChunk(
          { tool_calls: [{ index: 0, id: "a", function: { name: "write", arguments: json } }] },
          "length",
        ),
      ],
      responses: [
        {
          type: "response.output_item.added",
          item: { type: "function_call", call_id: "a", name: "write", arguments: "" },
        },
        { type: "response.function_call_arguments.delta", delta: json },
        { type: "response.incomplete", response: { output: [] } },
      ],
      anthropic: [
        { type: "content_block_start", index: 0, content_block: start },
        { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: json } },
        { type: "content_block_stop", index: 0 },
        ...framesOf("anthropic", { cutOff: true }).slice(1),
      ],
    };
    for (const [api, frames] of Object.entries(cases)) {
      await using model = await served(api, [{ frames }]);
      const { stopReason, toolCalls } = await model.ask();
      assert.deepEqual([stopReason, toolCalls], ["max_tokens", [{
        id: "a",
        name: "write",
        arguments: {},
        malformed: json,
      }]], api);
    }
  }
});

Deno.test("usage has reasoning and cache-write tokens only where there are any", async () => {
  const plain = { inputTokens: 100, outputTokens: 10, cachedTokens: 40 };
  const details = {
    chat: ['"completion_tokens":10', '$&,"completion_tokens_details":{"reasoning_tokens":3}'],
    responses: ['"output_tokens":10', '$&,"output_tokens_details":{"reasoning_tokens":3}'],
    anthropic: ['"output_tokens":10', '$&,"output_tokens_details":{"thinking_tokens":3}'],
  };
  for (const [api, [from, to]] of Object.entries(details)) {
    await using model = await served(api, ["Hi", edited(framesOf(api, { text: "Hi" }), from, to)]);
    assert.deepEqual([(await model.ask()).usage, (await model.ask()).usage], [plain, {
      ...plain,
      reasoningTokens: 3,
    }]);
  }
  await using gemini = await served("gemini");
  assert.deepEqual((await gemini.ask()).usage, { ...plain, reasoningTokens: 3 });
});

Deno.test("a leading <think> is thinking wherever the stream is split, and goes back to its host", async () => {
  for (
    const [written, thinking, text] of [
      ["\n<think>Is a<b?</think>\n\nYes </think>.", "Is a<b?", "Yes </think>."],
      ["<think>Cut </thi", "Cut </thi", ""],
      [" <thin", "", " <thin"],
      ["Use <think>tags</think>.", "", "Use <think>tags</think>."],
    ]
  ) {
    await using model = await served("chat", ({ n }) => {
      const pieces = written.match(new RegExp(`[^]{1,${n + 1}}`, "g"))!;
      return { frames: [...pieces.map((content) => chatChunk({ content })), chatChunk({}, "stop")] };
    });
    for (let size = 1; size < 12; size++) {
      model.heard.text = model.heard.thinking = "";
      const reply = await model.ask();
      assert.deepEqual([reply.thinking ?? "", reply.text, model.heard.thinking, model.heard.text], [
        thinking,
        text,
        thinking,
        text,
      ]);
    }
  }
  await using model = await served("chat", ["<think>Hm</think>\n\nYes"]);
  const { messages } = await model.sent({ messages: [user("Go"), turnOf(await model.ask()), user("More")] });
  assert.deepEqual(messages[2], { role: "assistant", content: "<think>Hm</think>\n\nYes" });
});

Deno.test("commentary streams as thinking, and is the answer only where there is nothing else", async () => {
  const said = (phase: string, text: string) => {
    const item = { type: "message", role: "assistant", phase, content: [{ type: "output_text", text }] };
    return [
      { type: "response.output_item.added", item: { ...item, content: [] } },
      { type: "response.output_text.delta", delta: text },
      { type: "response.output_item.done", item },
    ];
  };
  const [comment, end] = [said("commentary", "Adding."), { type: "response.completed", response: {} }];
  await using model = await served("responses", [
    { frames: [...comment, ...said("final_answer", "5"), end] },
    { frames: [...comment, end] },
  ]);
  const { text, thinking } = await model.ask();
  assert.deepEqual([text, thinking, model.heard.text], ["5", "Adding.", "5"]);
  assert.equal((await model.ask()).text, "Adding.");
});

Deno.test("an image from Gemini leaves a note and a warning", async () => {
  const parts = [{ inlineData: { mimeType: "image/png", data: "UE5H" } }];
  await using model = await served("gemini", [{
    frames: [{ candidates: [{ content: { parts } }] }, ...framesOf("gemini", {})],
  }]);
  assert.equal((await model.ask()).text, "[The model made a file (image/png), which was not kept.]\n");
  assert.match([...model.warnings].join(), /mock\/m answered with a file \(image\/png\)/);
});

for (const api of APIS) {
  Deno.test(`${api}: usage that is negative, text or endless is estimated, and never charged as it is`, async () => {
    const frames = framesOf(api, { text: "Hi" });
    const counts = ["-500", '"100"', "1e999"].map((count) => edited(frames, /(?<=":)(100|60)\b/g, count));
    await using model = await served(api, counts);
    for (const _ of counts) {
      const { text, usage } = await model.ask();
      assert.deepEqual([text, usage.outputTokens, usage.cachedTokens], ["Hi", 1, 0]);
      assert.ok(Number.isInteger(usage.inputTokens) && usage.inputTokens > 0);
    }
    assert.match([...model.warnings].join(), /estimated/);
  });
}

Deno.test("an event that breaks its API's types fails as a broken stream, which is tried again", async () => {
  const events = {
    chat: chatChunk({ tool_calls: [null] }),
    responses: { type: "response.completed" },
    anthropic: { type: "content_block_start", index: 0 },
    gemini: { candidates: [{ content: { parts: 7 } }] },
  };
  for (const api of APIS) {
    await using model = await served(api, [{ frames: [events[api]] }]);
    await assert.rejects(model.ask(), { code: "stream_interrupted", retryable: true, message: /wrong type/ });
  }
});

Deno.test("an id or a piece of text that comes as a number is text, and an unknown reason ends the turn", async () => {
  const frames = [
    { ...chatChunk({ content: 1 }), id: 7 },
    chatChunk({ content: 0 }),
    chatChunk({ tool_calls: [{ id: 8, function: { name: "ping" } }] }, "constructor"),
  ];
  await using model = await served("chat", [{ frames }]);
  const { text, responseId, toolCalls, stopReason } = await model.ask();
  assert.deepEqual([text, responseId, toolCalls[0].id, stopReason], ["10", "7", "8", "end_turn"]);
});
