import assert from "node:assert/strict";
import { inspect } from "node:util";
import { ConfigurationError, LLMProviderError } from "../../core/data/errors.ts";
import { asFailure, refusal } from "../../providers/failure.ts";
import { served } from "./support.ts";

Deno.test("each status has its code, and only the passing ones are retried", async () => {
  const table = [
    [[400, 404, 413, 422], "provider_rejected", false],
    [[401, 403], "provider_auth", false],
    [[402], "provider_quota", false],
    [[408], "provider_timeout", true],
    [[429], "provider_rate_limit", true],
    [[409, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529], "provider_unavailable", true],
    [[501], "provider_unavailable", false],
  ] as const;
  await using model = await served("chat", ({ body }) => ({ status: Number(body.model) }));
  for (const [statuses, code, retryable] of table) {
    for (const status of statuses) {
      await assert.rejects(model.ask({ model: `${status}` }), { code, retryable, status });
    }
  }
});

Deno.test("a 429 about money is not retried, and one about rate is", () => {
  const billing = ["insufficient_quota", "credit_balance_exhausted", "project_spend_limit_exceeded"];
  for (const code of [...billing, "organization_usage_limit_exceeded", "enforced_spend_limit_reached"]) {
    const failure = refusal("p", { error: { code, message: "No" } }, 429);
    assert.deepEqual([failure.code, failure.retryable], ["provider_quota", false], code);
  }
  assert.equal(
    refusal("p", { error: { code: "1113", message: "Insufficient balance." } }, 429).code,
    "provider_quota",
  );
  assert.ok(refusal("p", { error: { code: "rate_limit_exceeded", message: "No" } }, 429).retryable);
});

Deno.test("each vendor's way of saying that the prompt is too long is an overflow", () => {
  for (
    const error of [
      { code: "context_length_exceeded", message: "No" },
      { type: "exceed_context_size_error", message: "No" },
      { message: "prompt is too long: 250000 tokens > 200000 maximum" },
      { message: "The input token count (2000000) exceeds the maximum number of tokens allowed" },
      { message: "Input is too long for requested model." },
      { message: "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 8000]" },
      { code: "1261", message: "Prompt exceeds max length" },
      { message: "prompt token count of 12000 exceeds the limit of 8000" },
    ]
  ) {
    const { code, overflow } = refusal("p", { error }, 400);
    assert.deepEqual([code, overflow], ["provider_rejected", true], error.message);
  }
  assert.equal(refusal("p", { error: { message: "Unknown parameter" } }, 400).overflow, false);
});

Deno.test("a wait is read in milliseconds, in seconds or as a date", () => {
  const wait = (headers: Record<string, string>) => refusal("p", {}, 503, new Headers(headers)).retryAfterMs;
  assert.equal(wait({ "retry-after-ms": "50", "retry-after": "9" }), 50);
  for (const now of ["0", "-1", new Date(0).toUTCString()]) {
    assert.equal(wait({ "retry-after": now }), undefined, now);
  }
  assert.equal(wait({ "retry-after-ms": "0", "retry-after": "2" }), 2000);
  assert.ok(wait({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() })! > 3_000_000);
  assert.deepEqual([wait({ "retry-after": "soon" }), wait({})], [undefined, undefined]);
});

Deno.test("a foreign error is classified, and no cause is kept to carry a key", () => {
  const request = { headers: { authorization: "sk-secret" } };
  const cases = [
    [Object.assign(new Error("Busy"), { statusCode: 503, request }), "provider_unavailable", true],
    [
      new TypeError("fetch failed", { cause: { message: "Reset", code: "ECONNRESET", request } }),
      "provider_unavailable",
      true,
    ],
    [new Error("Could not load the default credentials.", { cause: request }), "provider_auth", false],
    [
      new LLMProviderError("Slow", { code: "provider_rate_limit", retryable: true, cause: request }),
      "provider_rate_limit",
      true,
    ],
    ["a bug", "provider_unavailable", false],
  ] as const;
  for (const [error, code, retryable] of cases) {
    const failure = asFailure("p", error) as LLMProviderError;
    assert.deepEqual([failure.name, failure.code, failure.retryable], ["LLMProviderError", code, retryable]);
    assert.doesNotMatch(inspect(failure, { depth: 9 }), /sk-secret/);
  }
  const ours = new ConfigurationError("Wrong");
  assert.equal(asFailure("p", ours), ours);
});

Deno.test("a long error is cut between words, so that no part of a key is left", () => {
  const { message } = refusal("p", { error: `${"word ".repeat(118)}sk-${"k".repeat(40)}` }, 400);
  assert.match(message, /word …$/);
});

Deno.test("x-should-retry overrides the status, but not a spent quota", () => {
  const retried = (status: number, advice: string) =>
    refusal("p", {}, status, new Headers({ "x-should-retry": advice })).retryable;
  assert.deepEqual([retried(400, "true"), retried(503, "false"), retried(402, "true")], [true, false, false]);
});

Deno.test("a host's report that the model's JSON was bad is retried", () => {
  for (
    const error of [
      { code: "json_validate_failed", message: "No" },
      { code: "output_parse_failed", message: "No" },
      { message: "error parsing tool call: unexpected end of JSON input" },
      { message: "Model produced invalid sequence as part of ToolUse." },
    ]
  ) {
    const { code, retryable } = refusal("p", { error }, 400);
    assert.deepEqual([code, retryable], ["provider_rejected", true], JSON.stringify(error));
  }
});

Deno.test("an error has OpenRouter's real cause, and the parameter that the host names", () => {
  const error = { message: "Provider returned error", metadata: { raw: "No such voice" }, param: "voice_id" };
  assert.equal(
    refusal("p", { error }, 400).message,
    "p answered 400: Provider returned error: No such voice (voice_id)",
  );
});

Deno.test("a refusal is classified whatever its fields hold", () => {
  const odd = { toString: 1 };
  const error = { message: "No.", type: "rate_limit", code: odd, status: odd, n_ctx: odd };
  assert.equal(refusal("p", { error }).code, "provider_rate_limit");
});
