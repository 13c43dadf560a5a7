import assert from "node:assert/strict";
import { call, result, served, tool, turnOf, user } from "./support.ts";

const done = (item: object) => ({ type: "response.output_item.done", item });
const completed = (output: object[] = []) => ({ type: "response.completed", response: { output } });
const said = (text: string) => [{ type: "output_text", text, annotations: [] }];
const message = (text: string, more = {}) => ({
  type: "message",
  role: "assistant",
  content: said(text),
  ...more,
});
const reasoning = (id: string, encrypted_content: string | null) => ({
  type: "reasoning",
  id,
  summary: [],
  encrypted_content,
});
const ping = { type: "function_call", call_id: "a", name: "ping", arguments: "{}" };

Deno.test("tools are flat and not strict, nothing is stored, and extras merge", async () => {
  await using model = await served("responses");
  const extraParams = {
    thinking_budget_tokens: 20_000,
    reasoning: { summary: "detailed" },
    tools: [{ type: "web_search" }],
  };
  const body = await model.sent({ tools: [tool("ping")], settings: { extraParams } });
  const parameters = { type: "object", properties: {} };
  assert.deepEqual(body.tools, [
    { type: "function", name: "ping", description: "A tool.", parameters, strict: false },
    { type: "web_search" },
  ]);
  assert.deepEqual([body.store, body.include], [false, ["reasoning.encrypted_content"]]);
  assert.deepEqual(body.reasoning, { effort: "high", summary: "detailed" });
});

Deno.test("sampling is sent only to models that do not reason", async () => {
  await using model = await served("responses");
  const settings = { temperature: 0.2, extraParams: { stop_sequences: ["END"] } };
  for (const [name, sent] of [["gpt-6-luna"], ["o3"], ["gpt-4.1", 0.2], ["gpt-35-turbo", 0.2]]) {
    const body = await model.sent({ model: name, settings });
    assert.deepEqual([body.temperature, body.stop_sequences], [sent, undefined]);
  }
});

Deno.test("reasoning goes back as its own event gave it, before what followed it, and phases are kept", async () => {
  const items = [
    reasoning("rs_1", "FIRST"),
    message("Checking. ", { id: "msg_1", status: "completed", phase: "commentary" }),
    reasoning("rs_2", "SECOND"),
    { ...ping, id: "fc_1" },
    message("Wait.", { id: "msg_2", status: "completed", phase: "final_answer" }),
  ];
  const unusable = [reasoning("rs_3", null), reasoning("rs_4", "LED NOWHERE")];
  const frames = [...[...items, ...unusable].map(done), completed([reasoning("rs_1", "STALE")])];
  await using model = await served("responses", [{ frames }]);
  const reply = await model.ask();
  assert.equal(reply.text, "Wait.");
  const { input } = await model.sent({ messages: [user("Go"), turnOf(reply), result(call("a"), "ok")] });
  assert.deepEqual(input.slice(1), [...items, { type: "function_call_output", call_id: "a", output: "ok" }]);
});

Deno.test("a server that sends no indexes, item ids or item events is understood", async () => {
  await using model = await served("responses", [{ frames: [completed([message("Hi"), ping])] }]);
  const reply = await model.ask();
  assert.deepEqual([model.heard.text, reply.toolCalls, reply.native], ["Hi", [call("a")], undefined]);
  const { input } = await model.sent({ messages: [user("Go"), turnOf(reply), result(call("a"), "ok")] });
  assert.deepEqual(input.slice(1, 3), [message("Hi"), ping]);
});

Deno.test("response.failed and error events are failures of their own kinds", async () => {
  const failed = (error: object | null) => ({ frames: [{ type: "response.failed", response: { error } }] });
  await using model = await served("responses", [
    failed({ code: "server_error", message: "Oops" }),
    failed({ code: "context_length_exceeded", message: "Too much" }),
    failed(null),
    { frames: [{ type: "error", code: "rate_limit_exceeded", message: "Slow down" }] },
  ]);
  await assert.rejects(model.ask(), { code: "provider_unavailable", retryable: true });
  await assert.rejects(model.ask(), { code: "provider_rejected", overflow: true });
  await assert.rejects(model.ask(), { code: "provider_unavailable" });
  await assert.rejects(model.ask(), { code: "provider_rate_limit", retryable: true });
});

Deno.test("a failure that lies in the request is not retried, though it has no status", async () => {
  for (const code of ["image_too_large", "empty_image_file", "data_residency_mismatch", "invalid_prompt"]) {
    const frames = [{ type: "response.failed", response: { error: { code, message: "No" } } }];
    await using model = await served("responses", [{ frames }], { maxRetries: 2 });
    await assert.rejects(model.ask(), { code: "provider_rejected" });
    assert.equal(model.requests.length, 1);
  }
});

Deno.test("a refusal and a content filter both end as refusals", async () => {
  const refusal = { type: "message", content: [{ type: "refusal", refusal: "No." }] };
  await using model = await served("responses", [
    { frames: [{ type: "response.refusal.delta", delta: "No." }, done(refusal), completed()] },
    {
      frames: [{
        type: "response.incomplete",
        response: { incomplete_details: { reason: "content_filter" } },
      }],
    },
  ]);
  const { text, stopReason } = await model.ask();
  assert.deepEqual([text, stopReason, (await model.ask()).stopReason], ["No.", "refusal", "refusal"]);
});

Deno.test("the parts of a reasoning summary are paragraphs", async () => {
  const summary = ["One.", "Two."].flatMap((delta, summary_index) => [
    { type: "response.reasoning_summary_part.added", summary_index },
    { type: "response.reasoning_summary_text.delta", summary_index, delta },
  ]);
  const frames = [...summary, { type: "response.completed", response: { output: [] } }];
  await using model = await served("responses", [{ frames }]);
  assert.equal((await model.ask()).thinking, "One.\n\nTwo.");
});
