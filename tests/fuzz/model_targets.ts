// What models and their hosts send.
import assert from "node:assert/strict";
import { z } from "zod";
import { LLMProviderError } from "../../core/data/errors.ts";
import { checkArguments } from "../../core/team/arguments.ts";
import { isVerdict } from "../../core/team/verdict.ts";
import { applyPatch, diff } from "../../core/util/patch.ts";
import { calculate } from "../../plugins/tools/calculator/calculate.ts";
import { formatJson } from "../../plugins/tools/json.ts";
import { formatTime } from "../../plugins/tools/time.ts";
import { MessagesReader } from "../../providers/anthropic/reply.ts";
import { complaintOf, refusal } from "../../providers/failure.ts";
import { GeminiReader } from "../../providers/google/reply.ts";
import { ChatReader } from "../../providers/openai/chat_reply.ts";
import { ResponsesReader } from "../../providers/openai/responses_reply.ts";
import { outputLimit } from "../../providers/repair/limits.ts";
import { parameters } from "../../providers/repair/parameters.ts";
import { readEvents } from "../../providers/wire/events.ts";
import { parseJson } from "../../providers/wire/json.ts";
import { listener, providersWith, requestOf } from "../providers/support.ts";
import { CRASH } from "../support/damage.ts";
import { type Api, asEvent, framesOf } from "../support/model_server.ts";
import type { Target } from "./fuzz.ts";

const Count = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const Reply = z.object({
  text: z.string(),
  thinking: z.string().optional(),
  toolCalls: z.array(z.object({ id: z.string(), name: z.string(), malformed: z.string().optional() })),
  stopReason: z.enum(["end_turn", "max_tokens", "refusal"]),
  usage: z.object({ inputTokens: Count, outputTokens: Count, cachedTokens: Count }).catchall(Count.optional())
    .extend({ serviceTier: z.string().optional() }),
  citations: z.array(z.record(z.string(), z.string())).optional(),
  responseModel: z.string().optional(),
  responseId: z.string().optional(),
});

/** `extra` has what the usual frames lack. It goes second in the stream. */
function replyStream(api: Api, Reader, extra: object[]): Target {
  const said = { text: "<think>Hm</think> Hé!", thinking: "So", calls: [["add", { a: 1 }]] };
  const frames = framesOf(api, said as never);

  async function read(chunks: Uint8Array[]) {
    const { stream } = listener();
    const reader = new Reader({ provider: "openrouter", model: "m", api, warn() {} }, requestOf(), stream);
    await readEvents("p", new Response(ReadableStream.from(chunks)), reader, stream);
    return reader.finish();
  }

  return {
    name: `stream.${api}`,
    seeds: [frames, frames.toSpliced(1, 0, ...extra)].map((each) => each.map(asEvent).join("")),
    words: ["<think>", "</think>", "\n\n", "data: ", "event: error\n", "error", "[DONE]", "length", "text"],
    async check(text, cut) {
      const bytes = new TextEncoder().encode(text);
      const reply = await read([bytes]);
      assert.deepEqual(Reply.safeParse(reply).error?.issues, undefined);
      assert.deepEqual(await read(cut(bytes)), reply);
    },
  };
}

const PAGE = { url: "http://127.0.0.1/", title: "T" };
const ORDER = z.object({
  id: z.coerce.number(),
  note: z.string().optional(),
  lines: z.array(z.discriminatedUnion("type", [
    z.object({ type: z.literal("item"), tags: z.array(z.string()) }),
    z.object({ type: z.literal("fee"), rates: z.record(z.string(), z.number()).optional() }),
  ])),
});

/** For a target that takes several values, as lines of JSON. */
function valuesIn(text: string, count: number) {
  return Array.from({ length: count }, (_, index) => JSON.parse(text.split("\n")[index]));
}

export const MODEL_TARGETS: Target[] = [
  replyStream("chat", ChatReader, [{
    id: "r",
    model: "m",
    service_tier: "flex",
    usage: {
      prompt_tokens: 5,
      total_tokens: 9,
      cost: 0.1,
      completion_tokens_details: { reasoning_tokens: 1 },
    },
    choices: [{
      delta: {
        content: [{ text: "a", thinking: [{ text: "b" }] }],
        reasoning_details: [{ type: "reasoning.text", index: 0, text: "c" }],
        annotations: [{ url_citation: PAGE }],
      },
    }],
  }]),
  replyStream("responses", ResponsesReader, [
    { type: "response.output_item.done", item: { type: "search_results", results: [PAGE] } },
    { type: "response.output_item.added", item: { type: "function_call", call_id: "c", name: "add" } },
    { type: "response.function_call_arguments.delta", delta: "{" },
  ]),
  replyStream("anthropic", MessagesReader, [
    { type: "content_block_start", index: 9, content_block: { type: "text", text: "a" } },
    { type: "content_block_delta", index: 9, delta: { type: "citations_delta", citation: PAGE } },
    { type: "content_block_stop", index: 9 },
  ]),
  replyStream("gemini", GeminiReader, [{
    modelVersion: "m",
    candidates: [{
      content: { parts: [{ inlineData: { mimeType: "image/png" } }, { text: "", thoughtSignature: "s" }] },
      groundingMetadata: {
        webSearchQueries: ["q"],
        groundingChunks: [{ web: { uri: PAGE.url } }],
        groundingSupports: [{ groundingChunkIndices: [0], segment: { text: "a" } }],
      },
    }],
  }]),
  {
    name: "embeddings",
    seeds: [
      '{"data":[{"index":1,"embedding":[0.5]},{"index":0,"embedding":[1]}],"usage":{"prompt_tokens":2}}',
    ],
    async check(text) {
      const fetch = () => Promise.resolve(new Response(text));
      const provider = providersWith({ lab: { baseUrl: "http://127.0.0.1", maxRetries: 0, fetch } }).get(
        "lab",
      );
      const request = { model: "m", texts: ["a", "b"], purpose: "query", settings: {} };
      const reply = await provider.embed(request, new AbortController().signal);
      const Embedded = z.object({ vectors: z.array(z.array(z.number())).length(2), inputTokens: Count });
      assert.deepEqual(Embedded.safeParse(reply).error?.issues, undefined);
    },
  },
  {
    name: "refusal",
    seeds: [
      '{"error":{"message":"max_tokens > 8,192, context length is 32000","param":"temperature","n_ctx":9}}',
      '[{"error":{"code":429,"type":"rate_limit","status":"X","metadata":{"raw":{"retryDelay":"1.5s"}}}}]',
    ],
    words: ["prompt token count", "usage", "spend", "1,000"],
    check(text) {
      for (const status of [400, undefined]) {
        const error = refusal("p", parseJson(text) ?? { message: text }, status);
        assert.ok(error instanceof LLMProviderError && error.message.length < 700);
        const complaint = complaintOf(error);
        if (complaint) [outputLimit, parameters].forEach((repair) => repair(complaint, requestOf()));
      }
    },
  },
  {
    name: "arguments",
    seeds: [
      '{"id":"7","note":null,"lines":[{"type":"item","tags":"[\\"a\\"]"},{"type":"fee","rates":{"a":1}}]}',
    ],
    words: ["fee", "[[", '{"a":1}', "12345678901234567890"],
    async check(text) {
      const args = parseJson(text) ?? {};
      for (const schema of [ORDER, z.toJSONSchema(ORDER)]) {
        const { problem = "" } = await checkArguments(schema, args);
        assert.doesNotMatch(problem, CRASH);
      }
      assert.deepEqual(Object.keys(args), Object.keys(parseJson(text) ?? {}));
    },
  },
  {
    name: "verdict",
    seeds: [
      '{"type":"object","additionalProperties":false,"properties":{"a":{"anyOf":[{"enum":["x"]},{"type":["null"]}]}}}',
    ],
    words: ["string", "array", "items", "const"],
    refusal: /JSON/,
    check(text) {
      const definition = { type: "agent", outputSchema: JSON.parse(text) };
      for (const output of ["free text", { a: ["free text"] }, { "free text": true }]) {
        assert.ok(!isVerdict(definition, { stopReason: "end_turn", output }));
      }
    },
  },
  {
    name: "patch",
    seeds: [
      '{"a":1,"b":{"c":[1,2,3,4],"d":null},"e":"f"}\n{"a":1,"b":{"c":[1,2,5,3,4],"d":0},"e":"f","g":{}}',
    ],
    refusal: /JSON/,
    check(text) {
      const [before, after] = JSON.parse(JSON.stringify(valuesIn(text, 2)));
      const stored = JSON.parse(JSON.stringify(diff(before, after)));
      assert.equal(JSON.stringify(applyPatch(before, stored)), JSON.stringify(after));
    },
  },
  {
    name: "tool.calculator",
    seeds: ["round(-2 ** 0.5 * (3 // 2), 2) + 5! % max(7, pi, 1e3)", "log(8, 2) ^ 3 / sum(1, 2)"],
    words: ["**", "999", "factorial(", "round(", "hypot("],
    refusal: /^Cannot calculate/,
    check: (text) => assert.match(calculate(text), /^-?\d+(\.\d+)?(e[+-]\d+)?$/),
  },
  {
    name: "tool.json",
    seeds: ['{"a": [1, { }, "b\\"]"], "c": 12345678901234567890}'],
    refusal: /JSON/,
    check: (text) => assert.deepEqual(JSON.parse(formatJson(text)), JSON.parse(text.trim())),
  },
  {
    name: "tool.time",
    seeds: ["%c %-d %:z %% %V", "iso"],
    refusal: /directive/,
    check: (format) => formatTime(new Date(0), { format, utc_offset: 5.5 }),
  },
];
