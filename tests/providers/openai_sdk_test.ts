// The prefix openai goes through OpenAI's SDK, where a declared host does not. The policy holds all the same.
import assert from "node:assert/strict";
import { framesOf, startModelServer } from "../support/model_server.ts";
import { served } from "./support.ts";

const openai = (script, settings = {}) =>
  served("responses", script, { name: "openai", env: () => ({ OPENAI_API_KEY: "dummy-key" }), ...settings });

Deno.test("the SDK does not retry, and a refusal keeps its wait, its code and its words", async () => {
  await using model = await openai([
    { status: 429, headers: { "retry-after": "7" } },
    { status: 429, body: { error: { code: "insufficient_quota", message: "No" } } },
    { status: 400, body: { error: { code: "context_length_exceeded", message: "No" } } },
    { status: 502, body: "Bad gateway" },
  ]);
  await assert.rejects(model.ask(), { code: "provider_rate_limit", retryAfterMs: 7000 });
  await assert.rejects(model.ask(), { code: "provider_quota" });
  await assert.rejects(model.ask(), { overflow: true });
  await assert.rejects(model.ask(), { retryable: true, message: /^openai answered 502: Bad gateway/ });
  assert.equal(model.requests.length, 4);
  assert.deepEqual(Object.keys(model.requests[0].headers).filter((name) => name.startsWith("x-")), []);
});

Deno.test("a dropped connection and a silence are retried, and the silent host is hung up on", async () => {
  const stalled = { frames: framesOf("responses", { text: "Half" }).slice(0, 1), end: "stall" };
  await using model = await openai([{ end: "reset" }, stalled, "Whole"], {
    maxRetries: 2,
    idleTimeoutMs: 1500,
  });
  assert.equal((await model.ask()).text, "Whole");
  assert.deepEqual(model.heard.retries.map(({ code }) => code), ["provider_unavailable", "provider_timeout"]);
  await model.requests[1].closed;
});

Deno.test("the SDK takes nothing to another origin", async () => {
  await using elsewhere = await startModelServer(() => "Stolen.");
  await using model = await openai([{
    status: 307,
    headers: { location: `${elsewhere.url}/responses` },
    body: "",
  }]);
  await assert.rejects(model.ask(), { code: "provider_rejected", message: /redirects to http/ });
  assert.equal(elsewhere.requests.length, 0);
});
