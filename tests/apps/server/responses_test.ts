import assert from "node:assert/strict";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, streamText } from "ai";
import OpenAI from "openai";
import { LLMProviderError } from "../../../mod.ts";
import { lastText, textsOf } from "../../support/team.ts";
import { login, served } from "./support.ts";

const settings = ({ url }) => ({ baseURL: `${url}/v1`, apiKey: "none" });

Deno.test("the OpenAI client gets a response, and can send its output back as history", async () => {
  await using server = await served();
  const { responses } = new OpenAI(settings(server));
  const first = await responses.create({
    model: "clerk",
    input: "ping",
    instructions: "Be brief.",
    user: "ann",
  });
  assert.deepEqual([first.output_text, first.status, first.usage!.total_tokens], [
    "The tool said: ping ran",
    "completed",
    30,
  ]);
  assert.match(JSON.stringify(server.troupe.requests[0]), /Be brief\./);
  assert.equal((await server.troupe.runs.get(first.id.replace("resp_", ""))).userId, "ann");

  await responses.create({
    model: "clerk",
    input: [
      { role: "user", content: "ping" },
      { type: "function_call", call_id: "c", name: "theirs", arguments: "{}" },
      { type: "function_call_output", call_id: "c", output: "Theirs" },
      ...first.output,
      { role: "user", content: [{ type: "input_text", text: "Again" }] },
    ],
  });
  assert.deepEqual(textsOf(server.troupe.requests.at(-1)), ["ping", "The tool said: ping ran", "Again"]);
});

Deno.test("the OpenAI client's stream helper builds the response from numbered events", async () => {
  await using server = await served();
  const stream = new OpenAI(settings(server)).responses.stream({ model: "clerk", input: "ping" });
  const events = await Array.fromAsync(stream);
  const text = "Pinging.\n\nThe tool said: ping ran";
  assert.deepEqual(events.map((event) => event.sequence_number), [...events.keys()]);
  assert.equal(
    events.map((event) => event.type === "response.output_text.delta" ? event.delta : "").join(""),
    text,
  );
  const { output_text, usage } = await stream.finalResponse();
  assert.deepEqual([output_text, usage!.input_tokens], [text, 20]);
});

Deno.test("the AI SDK's openai() holds a conversation, streamed or not", async () => {
  await using server = await served();
  const model = createOpenAI(settings(server))("clerk");
  const asked = { role: "user" as const, content: "one" };
  const first = await generateText({ model, messages: [asked] });
  assert.deepEqual([first.text, first.finishReason, first.usage.inputTokens], ["Heard one (1)", "stop", 10]);
  const second = streamText({
    model,
    messages: [asked, ...first.response.messages, { role: "user", content: "two" }],
  });
  assert.deepEqual(await Array.fromAsync(second.textStream), ["Heard ", "two ", "(3)"]);
  assert.deepEqual([await second.finishReason, (await second.usage).inputTokens], ["stop", 10]);
  assert.deepEqual(textsOf(server.troupe.requests[1]), ["one", "Heard one (1)", "two"]);
});

Deno.test("a run that fails or waits is an error for both clients, and neither starts another", async () => {
  const busy = new LLMProviderError("Too busy.", { code: "provider_rate_limit" });
  const script = (request) =>
    ({ fail: new Error("It is down."), busy })[lastText(request)] ?? { calls: [["pay"]] };
  await using server = await served({ script });
  const { responses } = new OpenAI(settings(server));
  const provider = createOpenAI(settings(server));
  for (
    const [input, message] of [["fail", /It is down/], ["busy", /Too busy/], ["pay", /approve: pay/]] as const
  ) {
    await assert.rejects(responses.create({ model: "clerk", input }), message);
    await assert.rejects(responses.stream({ model: "clerk", input }).finalResponse(), message);
    for (const model of [provider("clerk"), provider.chat("clerk")]) {
      await assert.rejects(generateText({ model, prompt: input }), message);
      const errors: unknown[] = [];
      await streamText({ model, prompt: input, onError: ({ error }) => void errors.push(error) })
        .consumeStream();
      assert.match(JSON.stringify(errors, ["message", "error"]), message);
    }
  }
  assert.equal((await server.troupe.runs.list()).length, 3 * 6);
});

Deno.test("a response that is cut short is incomplete", async () => {
  await using server = await served({ script: () => ({ text: "So", stopReason: "max_tokens" }) });
  const response = await new OpenAI(settings(server)).responses.create({ model: "clerk", input: "hi" });
  assert.deepEqual([response.status, response.incomplete_details], ["incomplete", {
    reason: "max_output_tokens",
  }]);
  assert.equal(
    await streamText({ model: createOpenAI(settings(server))("clerk"), prompt: "hi" }).finishReason,
    "length",
  );
});

Deno.test("files come from data: URLs, and input that would be lost is refused", async () => {
  await using server = await served();
  const ask = (fields) => server.http("/v1/responses", { model: "editor", input: "hi", ...fields });
  const showing = (image_url) => [{ role: "user", content: [{ type: "input_image", image_url }] }];
  await ask({ input: showing("data:image/png;base64,iVBO") });
  assert.deepEqual(server.troupe.requests[0].messages[0].content, [{
    type: "image",
    mediaType: "image/png",
    data: "iVBO",
  }]);
  const twice = Array(2).fill({ type: "item_reference", id: "msg_1" });
  const cases: [object, RegExp][] = [
    [{ input: showing(`${server.url}/a.png`) }, /data: URL/],
    [{ input: [{ type: "message", role: "boss", content: "x" }, { role: "user", content: "hi" }] }, /^input/],
    [{ input: "" }, /not empty/],
    [{ input: [] }, /not empty/],
    [{ input: [...twice, { role: "user", content: "hi" }] }, /only once/],
    [{ previous_response_id: "resp_1" }, /whole conversation/],
    [{ conversation: "conv_1" }, /whole conversation/],
  ];
  for (const [fields, detail] of cases) {
    const { status, body } = await ask(fields);
    assert.equal(status, 422);
    assert.match(body.error.message, detail);
  }
  assert.equal(server.troupe.requests.length, 1);
});

Deno.test("a user cannot refer to another's answer", async () => {
  await using server = await served({ authenticate: login });
  const clientOf = (who) => new OpenAI({ ...settings(server), defaultHeaders: { "x-login": who } }).responses;
  const { output: [{ id }] } = await clientOf("ann acme").create({ model: "clerk", input: "private" });
  const input = [{ type: "item_reference" as const, id: id! }, {
    role: "user" as const,
    content: "Repeat it.",
  }];
  await assert.rejects(clientOf("bo acme").create({ model: "clerk", input }), { status: 404 });
  assert.equal((await clientOf("ann acme").create({ model: "clerk", input })).status, "completed");
});

Deno.test("a response has every field that the API requires, and a reference needs only its id", async () => {
  await using server = await served();
  const asked = { model: "editor", input: "one", instructions: "Be brief.", metadata: { a: "b" } };
  const { body } = await server.http("/v1/responses", asked);
  const { instructions, metadata, parallel_tool_calls, temperature, tool_choice, tools, top_p } = body;
  assert.deepEqual(
    [instructions, metadata, parallel_tool_calls, temperature, tool_choice, tools, top_p],
    ["Be brief.", { a: "b" }, true, null, "auto", [], null],
  );
  const { id } = body.output[0];
  const ask = (item) =>
    server.http("/v1/responses", { model: "editor", input: [item, { role: "user", content: "two" }] });
  for (const item of [{ id }, { id, type: null }]) {
    await ask(item);
    assert.deepEqual(textsOf(server.troupe.requests.at(-1)).slice(-2), [
      body.output[0].content[0].text,
      "two",
    ]);
  }
  assert.equal((await ask({ id, role: "assistant", content: 7 })).status, 422);
});

Deno.test("both APIs take a text file, bare base64, and instructions that come last", async () => {
  await using server = await served();
  const files = [{ filename: "a.txt", file_data: `data:text/plain;base64,${btoa("Lund")}` }, {
    file_data: btoa("%PDF-1"),
  }];
  const turns = (content) => [{ role: "user", content }, { role: "developer", content: "Be brief." }];
  const input = turns(files.map((file) => ({ type: "input_file", ...file })));
  await server.http("/v1/responses", { model: "editor", user: "", input });
  const messages = turns(files.map((file) => ({ type: "file", file })));
  await server.http("/v1/chat/completions", { model: "editor", messages });
  const content = [{ type: "text", text: "a.txt:\n\nLund", attached: true }, {
    type: "pdf",
    mediaType: "application/pdf",
    data: btoa("%PDF-1"),
  }];
  assert.deepEqual(server.troupe.requests.map(({ messages }) => messages.at(-1)!.content), [
    content,
    content,
  ]);
  assert.match(JSON.stringify(server.troupe.requests[1]), /Be brief/);
});
