import assert from "node:assert/strict";
import { assistant, call, result, served, tool, turnOf, user } from "./support.ts";

const ending = (finishReason: string, parts: object[] = []) => ({
  frames: [{ candidates: [{ content: { parts }, finishReason }] }],
});

Deno.test("signatures go back on their own parts, and only the model's ids are echoed", async () => {
  const parts = [
    { text: "Hm", thought: true, thoughtSignature: "ZERO" },
    { text: "Checking." },
    { functionCall: { id: "given", name: "ping", args: {} }, thoughtSignature: "ONE" },
    { functionCall: { name: "ping", args: { n: 2 } } },
  ];
  await using model = await served("gemini", [ending("STOP", parts)]);
  const turn = turnOf(await model.ask());
  const [first, second] = turn.toolCalls!;
  const { contents } = await model.sent({
    messages: [user("Go"), turn, result(first, "ok"), result(second, "Broke", true)],
  });
  assert.deepEqual(contents.slice(1), [{ role: "model", parts }, {
    role: "user",
    parts: [
      { functionResponse: { id: "given", name: "ping", response: { output: "ok" } } },
      { functionResponse: { name: "ping", response: { error: "Broke" } } },
    ],
  }]);
});

Deno.test("a signature that follows a text goes back on that text", async () => {
  await using model = await served("gemini", [
    ending("STOP", [{ text: "Hi" }, { text: "", thoughtSignature: "ONE" }]),
  ]);
  const { contents } = await model.sent({ messages: [user("Go"), turnOf(await model.ask()), user("More")] });
  assert.deepEqual(contents[1].parts, [{ text: "Hi", thoughtSignature: "ONE" }]);
});

Deno.test("another provider's calls skip the validator, on the first of a batch", async () => {
  await using model = await served("gemini");
  const calls = [call("a"), call("b")];
  const messages = [user("Go"), assistant("", calls), ...calls.map((each) => result(each, "ok"))];
  const functionCall = { name: "ping", args: {} };
  assert.deepEqual((await model.sent({ messages })).contents[1].parts, [
    { functionCall, thoughtSignature: "skip_thought_signature_validator" },
    { functionCall },
  ]);
});

Deno.test("thinking is a budget on 2.5 and a level from 3, and extras find their places", async () => {
  await using model = await served("gemini");
  const extraParams = { thinking_budget_tokens: 2000, seed: 7, safetySettings: [], stop_sequences: ["END"] };
  const request = {
    settings: { topK: 3, extraParams },
    tools: [tool("ping")],
    outputSchema: { type: "string" },
  };
  const old = await model.sent({ ...request, model: "gemini-2.5-pro" });
  assert.deepEqual(old.generationConfig, {
    maxOutputTokens: 4096,
    topK: 3,
    stopSequences: ["END"],
    thinkingConfig: { includeThoughts: true, thinkingBudget: 2000 },
    seed: 7,
  });
  assert.deepEqual([
    old.safetySettings,
    old.tools[0].functionDeclarations[0].parametersJsonSchema.type,
  ], [[], "object"]);
  const { generationConfig } = await model.sent({ ...request, model: "gemini-flash-latest" });
  assert.deepEqual([
    generationConfig.thinkingConfig.thinkingLevel,
    generationConfig.responseJsonSchema,
  ], ["LOW", { type: "string" }]);
  assert.equal(model.requests[1].path, "/v1beta/models/gemini-flash-latest:streamGenerateContent?alt=sse");
});

Deno.test("extras in snake case join the keys that are there, outside or inside generationConfig", async () => {
  await using model = await served("gemini");
  const extraParams = { store: false, generation_config: { seed: 1 }, presence_penalty: 1 };
  const { store, generationConfig } = await model.sent({ settings: { extraParams } });
  assert.deepEqual([store, generationConfig], [false, {
    maxOutputTokens: 4096,
    seed: 1,
    presencePenalty: 1,
  }]);
});

Deno.test("a malformed call is retried with a correction", async () => {
  await using model = await served("gemini", [ending("MALFORMED_FUNCTION_CALL"), "Hi"], { maxRetries: 1 });
  assert.equal((await model.ask()).text, "Hi");
  assert.match(model.requests[1].raw, /could not be parsed/);
});

Deno.test("a block is a refusal, an unknown ending is a failure, and nothing continues by itself", async () => {
  const blocked = { frames: [{ promptFeedback: { blockReason: "OTHER" } }] };
  await using model = await served("gemini", [
    blocked,
    ending("SAFETY"),
    ending("CONTINUATION"),
    { frames: [{ candidates: [{ finishReason: "OTHER", finishMessage: "Try later." }] }] },
  ]);
  for (const expected of ["refusal", "refusal", "max_tokens"]) {
    assert.equal((await model.ask()).stopReason, expected);
  }
  await assert.rejects(model.ask(), {
    code: "provider_rejected",
    retryable: false,
    message: /OTHER: Try later/,
  });
});

Deno.test("the wait in a 429's body is honoured, and a 400 for a bad key is an auth failure", async () => {
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "1.5s" }];
  await using model = await served("gemini", [
    {
      status: 429,
      body: [{ error: { code: 429, message: "Check your plan and billing details.", details } }],
    },
    { status: 400, body: { error: { message: "API key not valid." } } },
  ]);
  await assert.rejects(model.ask(), { code: "provider_rate_limit", retryAfterMs: 1500 });
  await assert.rejects(model.ask(), { code: "provider_auth" });
});

Deno.test("a slip of the model is retried, and an escalation is a refusal", async () => {
  const replies = [ending("MALFORMED_RESPONSE"), ending("UNEXPECTED_TOOL_CALL"), "Hi", ending("ESCALATION")];
  await using model = await served("gemini", replies, { maxRetries: 2 });
  assert.equal((await model.ask()).text, "Hi");
  assert.equal((await model.ask()).stopReason, "refusal");
});
