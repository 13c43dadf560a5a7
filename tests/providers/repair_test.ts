// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { statedWindow } from "../../providers/repair/limits.ts";
import { rewriteSchema } from "../../providers/repair/schema.ts";
import { APIS, assistant, call, result, served, tool, user } from "./support.ts";

const refuse = (message: string, status = 400) => ({ status, body: { error: { message } } });
const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const png = (name: string, size = 8) => ({
  type: "image",
  mediaType: "image/png",
  name,
  data: `iVBORw0KGg${name}${"A".repeat(size)}`,
});
const outputSchema = object({ due: { type: "integer" } });
const thinking = { extraParams: { extended_thinking: true } };
const caching = { extraParams: { prompt_caching: true } };

const OPTIONAL: [api: any, name: string, request: object, has: (body: any) => unknown, refusal: string][] = [
  [
    "chat",
    "schema",
    { outputSchema },
    (b) => b.response_format,
    "This model does not support response format `json_schema`.",
  ],
  [
    "anthropic",
    "schema",
    { outputSchema },
    (b) => b.output_config,
    "output_config.format: Extra inputs are not permitted",
  ],
  [
    "anthropic",
    "schema",
    { outputSchema },
    (b) => b.output_config,
    "Schemas contains too many optional parameters (30).",
  ],
  [
    "gemini",
    "schema",
    { outputSchema },
    (b) => b.generationConfig.responseMimeType,
    "JSON mode is not enabled for this model",
  ],
  [
    "anthropic",
    "cache_control",
    { settings: caching },
    (b) => b.cache_control,
    "cache_control: Extra inputs are not permitted",
  ],
  ["responses", "include", {}, (b) => b.include, "Encrypted content is not supported with this model."],
  ["chat", "stream_options", {}, (b) => b.stream_options, "Unknown field: stream_options"],
  [
    "chat",
    "reasoning_effort",
    { settings: thinking },
    (b) => b.reasoning_effort,
    "reasoning_effort must be none or high",
  ],
  [
    "responses",
    "reasoning.summary",
    { settings: thinking },
    (b) => b.reasoning.summary,
    "Verify your organization to generate reasoning summaries.",
  ],
  [
    "responses",
    "temperature",
    { settings: { temperature: 0.2 } },
    (b) => b.temperature,
    "Unsupported parameter: 'temperature'",
  ],
  ["chat", "top_k", { settings: { extraParams: { top_k: 5 } } }, (b) => b.top_k, "top_k is unknown"],
];

for (const [api, name, request, has, refusal] of OPTIONAL) {
  Deno.test(`${api}: "${refusal}" is repaired, remembered for that model and reported`, async () => {
    await using model = await served(api, ({ body }) => has(body) ? refuse(refusal) : "Hi");
    for (const id of ["m", "m", "other"]) {
      assert.equal((await model.ask({ ...request, model: id })).text, "Hi");
    }
    assert.deepEqual(model.requests.map(({ body }) => Boolean(has(body))), [true, false, false, true, false]);
    assert.deepEqual([...model.warnings].map((warning) => warning.includes(name)), [true, true]);
  });
}

Deno.test("several refusals are repaired in turn, and the mark on the system prompt stays where it may", async () => {
  await using model = await served("anthropic", ({ body }) => {
    const key = ["cache_control", "output_config"].find((key) => body[key]);
    return key ? refuse(`${key}: Extra inputs are not permitted`) : "Hi";
  });
  const body = await model.sent({ outputSchema, settings: caching });
  assert.deepEqual([model.requests.length, body.system[0].cache_control], [3, { type: "ephemeral" }]);
});

Deno.test("what changes the meaning is never dropped, and a wrong guess is forgotten", async () => {
  await using model = await served(
    "chat",
    ({ n }) => n < 2 ? refuse(`No stop or temperature (req_0123456789abcdef${n})`) : "Hi",
  );
  const settings = { temperature: 0.2, extraParams: { stop_sequences: ["END"] } };
  await assert.rejects(model.ask({ settings }), { code: "provider_rejected", message: /No stop/ });
  assert.equal((await model.sent({ settings })).temperature, 0.2);
  assert.deepEqual(model.requests.map(({ body }) => body.stop), [["END"], ["END"], ["END"]]);
  assert.equal(model.warnings.size, 0);
});

Deno.test("an effort that is refused becomes the nearest that is taken, and others stand", async () => {
  await using model = await served(
    "anthropic",
    ({ body }) =>
      body.thinking.type === "disabled"
        ? refuse("thinking.type.disabled is not supported for this model.")
        : /max|xhigh/.test(body.output_config.effort)
        ? refuse("This model does not support that effort level.")
        : "Hi",
  );
  const sent = async (reasoningEffort: string) =>
    (await model.sent({ settings: { reasoningEffort } })).output_config.effort;
  assert.deepEqual([await sent("off"), await sent("max"), await sent("medium")], ["low", "high", "medium"]);
});

Deno.test("an unwritten max_tokens is lowered to the host's limit, and a written one is not", async () => {
  for (
    const [limit, refusal] of [
      [10_000, refuse("The maximum tokens you requested exceeds the model limit of 10,000 for gpt-2024-08.")],
      [8192, refuse("max_tokens is too large")],
      [8192, refuse("`max_tokens` must be at most `8192`, the maximum is less than the `context_window`")],
      [6000, refuse("Request too large for model m on tokens per minute: Limit 6000, Requested 32100", 413)],
    ] as const
  ) {
    await using model = await served("chat", ({ body }) => body.max_tokens > limit ? refusal : "Hi");
    assert.equal((await model.sent({ maxTokens: 32_000 })).max_tokens, limit);
    assert.equal((await model.get("mock").describe!("m")).maxOutputTokens, limit);
    await assert.rejects(model.ask({ maxTokens: 32_000, settings: { maxTokens: 32_000 } }), {
      overflow: false,
    });
  }
});

Deno.test("max_tokens is fitted into a window that the host states, which describe then knows", async () => {
  await using model = await served(
    "chat",
    ({ body: { max_tokens }, raw }) =>
      max_tokens + raw.length / 4 > 16_000
        ? refuse(
          `This model's maximum context length is 16000 tokens, and you want ${max_tokens} in the completion.`,
        )
        : "Hi",
  );
  const { max_tokens } = await model.sent({ maxTokens: 32_000, messages: [user("word ".repeat(800))] });
  assert.ok(max_tokens > 14_000 && max_tokens < 15_000, `${max_tokens}`);
  assert.deepEqual(await model.get("mock").describe!("m"), { window: 16_000 });
  await assert.rejects(model.ask({ maxTokens: 32_000, messages: [user("word ".repeat(20_000))] }), {
    overflow: true,
  });
});

Deno.test("each host's way of stating its window is read", () => {
  for (
    const text of [
      "prompt is too long: 250000 tokens > 200000 maximum",
      "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
      "The input token count (300000) exceeds the maximum number of tokens allowed (200000).",
      "request (250000 tokens) exceeds the available context size (200000 tokens)",
      "This model's maximum prompt length is 200,000 but the request contains 250000 tokens.",
    ]
  ) assert.equal(statedWindow(text), 200_000, text);
  assert.equal(statedWindow("Your input exceeds the context window of this model."), undefined);
});

for (const api of APIS) {
  Deno.test(`${api}: only the refused attachment becomes a note, in a fresh process too`, async () => {
    const messages = [
      user([png("large", 4000)]),
      assistant("", [call("a", "shot")]),
      result(call("a", "shot"), [png("broken")]),
    ];
    for (let process = 0; process < 2; process++) {
      await using model = await served(
        api,
        ({ raw }) => raw.includes("Ggbroken") ? refuse("Could not process image") : "Hi",
      );
      await model.ask({ messages });
      await model.ask({ messages: structuredClone([...messages, assistant("Hi"), user("More")]) });
      assert.equal(model.requests.length, 4);
      assert.match(model.requests[3].raw, /Gglarge.*You cannot see the image \\"broken/);
      assert.match([...model.warnings].join(), /^[^,]*"broken" \(image\/png, 1 KB\) from the tool shot, so/);
    }
  });

  Deno.test(`${api}: a property's name is changed for the host, and changed back in the arguments`, async () => {
    await using model = await served(api, ({ raw }) => {
      if (raw.includes('"$top":')) {
        return refuse("tools.1.custom.input_schema.properties: a key does not fit the pattern");
      }
      return { calls: [["list", { page: { [/"(top_\w+)":/.exec(raw)![1]]: 5 } }]] };
    });
    const tools = [tool("ping"), tool("list", object({ page: object({ $top: { type: "integer" } }) }))];
    for (let turn = 0; turn < 2; turn++) {
      assert.deepEqual((await model.ask({ tools })).toolCalls[0].arguments, { page: { $top: 5 } });
    }
    assert.deepEqual([model.requests.length, ...model.warnings], [
      3,
      "mock/m refuses a tool's schema, so a mended one is sent for list.",
    ]);
  });
}

Deno.test("a model without vision gets notes for every attachment, as plain text", async () => {
  await using model = await served(
    "chat",
    ({ body }) =>
      Array.isArray(body.messages[1].content) ? refuse("messages[1].content must be a string") : "Hi",
  );
  const pdf = { type: "pdf", mediaType: "application/pdf", data: "JVBERi0" };
  const images = Array.from({ length: 40 }, (_, n) => png(`p${n}`));
  const { messages } = await model.sent({ messages: [user([pdf, ...images])] });
  assert.equal(messages[1].content.match(/You cannot see/g).length, 41);
});

Deno.test("an image under the wrong media type is sent under its own", async () => {
  await using model = await served(
    "anthropic",
    ({ raw }) =>
      raw.includes("image/jpeg") ? refuse("Image does not match the provided media type image/jpeg") : "Hi",
  );
  const { messages } = await model.sent({ messages: [user([{ ...png("a"), mediaType: "image/jpeg" }])] });
  assert.equal(messages[0].content[0].source.media_type, "image/png");
});

Deno.test("common mistakes in a schema are mended, and a plain one loses its constraints", () => {
  const written = object({
    tags: { type: "array" },
    town: { type: "string", required: true, pattern: "^A" },
    kind: { oneOf: [{ const: "a" }, { $ref: "#/$defs/pair" }] },
    required: ["tags", "gone"],
  }, { $defs: { pair: { type: "array", items: [{ type: "string" }] } } });
  const mended = (town: object, kind: object) =>
    object({ tags: { type: "array", items: {} }, town: { type: "string", ...town }, kind }, {
      required: ["tags", "town"],
      $defs: { pair: { type: "array", items: { anyOf: [{ type: "string" }] } } },
    });
  assert.deepEqual(rewriteSchema(written, false).schema, mended({ pattern: "^A" }, written.properties.kind));
  assert.deepEqual(
    rewriteSchema(written, true).schema,
    mended({}, { anyOf: [{ enum: ["a"] }, { $ref: "#/$defs/pair" }] }),
  );
});

Deno.test("a tool that cannot be mended is left out alone and named, unless it must be called", async () => {
  const tools = [
    tool("big", object({ a: { type: "string" }, b: { type: "string" } })),
    tool("odd", object({ a: { type: "date" } })),
  ];
  for (const refusal of ["Invalid schema for function 'odd'", "Invalid schema"]) {
    await using model = await served("chat", ({ raw }) => raw.includes('"date"') ? refuse(refusal) : "Hi");
    const body = await model.sent({ tools });
    assert.deepEqual(body.tools.map((each: any) => each.function.name), ["big"]);
    assert.deepEqual([...model.warnings], [
      "mock/m refuses the schema of the tool odd, so that tool is left out.",
    ]);
    await assert.rejects(model.ask({ tools, toolChoice: { name: "odd" } }), /Invalid schema/);
  }
});

Deno.test("a call that cannot be forced is asked for, and a reply without it fails", async () => {
  await using model = await served(
    "anthropic",
    ({ n, body }) =>
      body.tool_choice
        ? refuse('tool_choice: type "tool" is not supported')
        : n === 1
        ? { calls: [["ping"]] }
        : "No.",
  );
  const request = { tools: [tool("ping")], toolChoice: { name: "ping" } };
  assert.equal((await model.ask(request)).toolCalls[0].name, "ping");
  assert.match(model.requests[1].raw, /Call the tool ping now/);
  await assert.rejects(model.ask(request), /tool_choice, and did not call the tool ping/);
  assert.equal((await model.ask({ tools: request.tools })).text, "No.");
});

Deno.test("turns are joined for a template that needs them to alternate, and the system prompt too", async () => {
  const messages = [assistant("Welcome"), user("One"), assistant(""), user("Two")];
  for (const takesSystem of [true, false]) {
    await using model = await served("chat", ({ body }) => {
      const turns = body.messages.filter(({ role }: any) => !takesSystem || role !== "system");
      const fits = turns.every(({ role }: any, index: number) => role === (index % 2 ? "assistant" : "user"));
      return fits ? "Hi" : refuse("Conversation roles must alternate user/assistant", 500);
    });
    const sent = (await model.sent({ messages })).messages.map(({ content }: any) => content);
    assert.deepEqual(sent, [
      ...takesSystem ? ["Be brief.", "Go on."] : ["Be brief."],
      "Welcome",
      "One\n\nTwo",
    ]);
  }
});
