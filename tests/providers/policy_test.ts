// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { LLMProviderError } from "../../core/data/errors.ts";
import { withPolicy } from "../../providers/policy/mod.ts";
import { chatChunk } from "../support/model_server.ts";
import { limitersOn, listener, requestOf, served } from "./support.ts";

const usage = { inputTokens: 1000, outputTokens: 100, cachedTokens: 0 };
const reply = { text: "Hi", toolCalls: [], stopReason: "end_turn", usage };
const never = () => new Promise(() => {});
const busy = (retryAfterMs?: number) => new LLMProviderError("Busy", { retryable: true, retryAfterMs });
const forever = new AbortController().signal;

function guarded(
  answer: (n: number, stream: any) => any,
  settings?: any,
  signal?: AbortSignal,
  limiters?: any,
) {
  let calls = 0;
  const inner = { name: "own", stream: (_request: any, stream: any) => answer(calls++, stream) };
  const provider = withPolicy(inner, settings, { secret() {} }, limiters);
  const { heard, stream } = listener(signal);
  return {
    heard,
    signal: stream.signal,
    calls: () => calls,
    ask: () => provider.stream(requestOf(), stream),
  };
}

Deno.test("a passing failure is retried twice, with waits that grow", async () => {
  const own = guarded(() => Promise.reject(busy()));
  await assert.rejects(own.ask(), /Busy/);
  const [first, second] = own.heard.retries.map(({ delayMs }) => delayMs);
  assert.ok(first >= 250 && first <= 500 && second >= 500 && second <= 1000);
  assert.deepEqual([own.calls(), getEventListeners(own.signal, "abort")], [3, []]);
});

Deno.test("the host's wait is used, unless it outlasts the timeout", async () => {
  const own = guarded((n) => Promise.reject(busy(n ? 3_600_000 : 5)));
  await assert.rejects(own.ask(), /Busy/);
  assert.deepEqual(own.heard.retries, [{ code: "provider_unavailable", message: "Busy", delayMs: 5 }]);
});

Deno.test("a provider's own bug is one of our errors, and is not retried", async () => {
  const own = guarded(() => JSON.parse("{"));
  await assert.rejects(own.ask(), { name: "LLMProviderError", message: /The call to own failed/ });
  assert.equal(own.calls(), 1);
});

Deno.test("a stalled stream is dropped, retried and then times out", async () => {
  const stalled = { frames: [chatChunk({ content: "Half" })], end: "stall" as const };
  await using model = await served("chat", [stalled], { idleTimeoutMs: 300, maxRetries: 1 });
  await assert.rejects(model.ask(), { code: "provider_timeout", message: /idle_timeout_ms/ });
  assert.equal(model.heard.retries.length, 1);
  await Promise.all(model.requests.map(({ closed }) => closed));
});

Deno.test("a stream that stays alive outlasts the idle timeout, but not the whole one", async () => {
  const own = guarded(async (_n, stream) => {
    for (; !stream.signal.aborted; await delay(1)) stream.alive();
  }, { idleTimeoutMs: 700, timeoutMs: 1000 });
  await assert.rejects(own.ask(), { code: "provider_timeout", message: /finish in 1000 ms/ });
  assert.equal(own.calls(), 1);
});

Deno.test("what an abandoned attempt still says is not heard", async () => {
  let abandoned: any;
  const own = guarded((n, stream) => {
    if (!n) return abandoned = stream, never();
    abandoned.text("LOST");
    abandoned.retrying(busy(), 0);
    stream.text("Hi");
    return reply;
  }, { idleTimeoutMs: 10, timeoutMs: 2 ** 40 });
  await own.ask();
  assert.deepEqual([own.heard.text, own.heard.retries.length, abandoned.signal.aborted], ["Hi", 1, true]);
});

Deno.test("an abort rejects with its reason: beforehand, in a deaf provider, and between attempts", async () => {
  const reason = new Error("Stop");
  const early = guarded(never, {}, AbortSignal.abort(reason));
  await assert.rejects(early.ask(), (error) => error === reason);
  assert.equal(early.calls(), 0);
  for (const answer of [never, () => Promise.reject(busy(60_000))]) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(reason), 10);
    await assert.rejects(guarded(answer, {}, controller.signal).ask(), (error) => error === reason);
  }
});

Deno.test("calls queue for a place, and no timeout runs in the queue", async () => {
  const gate = Promise.withResolvers();
  const limiters = limitersOn();
  const first = guarded(() => gate.promise, { maxConcurrency: 1 }, undefined, limiters);
  const second = guarded(() => reply, { maxConcurrency: 1, timeoutMs: 20 }, undefined, limiters);
  const replies = [first.ask(), second.ask()];
  await delay(60);
  assert.deepEqual([first.calls(), second.calls()], [1, 0]);
  gate.resolve(reply);
  assert.deepEqual(await Promise.all(replies), [reply, reply]);
});

Deno.test("google and gemini share their settings and their limits", async () => {
  let [inFlight, most] = [0, 0];
  await using model = await served("gemini", async () => {
    most = Math.max(most, ++inFlight);
    await delay(30);
    inFlight--;
    return "Hi";
  }, { name: "gemini", maxConcurrency: 1, env: () => ({ GEMINI_API_KEY: "dummy-key" }) });
  await Promise.all(
    ["google", "gemini", "google"].map((name) => model.get(name).stream(requestOf(), listener().stream)),
  );
  assert.deepEqual([model.requests.length, most], [3, 1]);
});

Deno.test("tokens are reserved, then settled, and a waiting call can leave the queue", async () => {
  const limiter = limitersOn().of("own", { tokensPerMinute: 6000 });
  const controller = new AbortController();
  const order: string[] = [];
  const release = await limiter.admit(() => 4000, forever);
  const leaving = limiter.admit(() => 4000, controller.signal);
  const waiting = limiter.admit(() => 4000, forever).then(() => order.push("admitted"));
  controller.abort(new Error("Left"));
  await assert.rejects(leaving, /Left/);
  await delay(5);
  order.push("settled");
  release(usage);
  await waiting;
  assert.deepEqual(order, ["settled", "admitted"]);
});

Deno.test("the config's prices replace the provider's, and keep its window", async () => {
  const inner: any = { name: "own", describe: () => Promise.resolve({ window: 8000, cost: () => 9 }) };
  const provider = withPolicy(inner, { prices: { m: { input: 2, output: 10 } } }, { secret() {} });
  const info = await provider.describe!("m");
  assert.deepEqual([info.window, info.cost!(usage)], [8000, 0.003]);
  assert.equal(provider.describe!("m"), info);
  assert.equal((await provider.describe!("constructor")).cost!(usage), 9);
});
