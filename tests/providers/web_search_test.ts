import assert from "node:assert/strict";
import { webSearch } from "../../providers/web_search.ts";
import { framesOf } from "../support/model_server.ts";
import { served, tool, turnOf, user } from "./support.ts";

const search = (web_search = {}) => webSearch({ toolSettings: { web_search } }).defaultTools![0];
const SETTINGS = { max_uses: 2, allowed_domains: ["tides.example"], user_location: { country: "NO" } };
const user_location = { type: "approximate", country: "NO" };
const page = { url: "https://tides.example/oslo", title: "Tides" };

Deno.test("Anthropic searches across a pause, and its results and citations go back", async () => {
  const block = (index: number, content_block: object, ...deltas: object[]) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  const reply = (stop_reason: string, web_search_requests: number, blocks: object[]) => ({
    frames: [
      framesOf("anthropic", {})[0],
      ...blocks,
      { type: "message_delta", delta: { stop_reason }, usage: { server_tool_use: { web_search_requests } } },
      { type: "message_stop" },
    ],
  });
  const use = { type: "server_tool_use", id: "s1", name: "web_search", input: { query: "tides" } };
  const found = { type: "web_search_tool_result", tool_use_id: "s1", content: [] };
  const citation = {
    type: "web_search_result_location",
    ...page,
    cited_text: "High at 6",
    encrypted_index: "X",
  };
  await using model = await served("anthropic", [
    reply(
      "pause_turn",
      1,
      block(0, { ...use, input: {} }, { type: "input_json_delta", partial_json: '{"query":"tides"}' }),
    ),
    reply("end_turn", 1, [
      ...block(0, found),
      ...block(1, { type: "text", text: "It is " }),
      ...block(2, { type: "text", text: "" }, { type: "citations_delta", citation }, {
        type: "text_delta",
        text: "at six.",
      }),
    ]),
  ]);
  const [tools, question] = [[search(SETTINGS)], user("When?")];
  const answer = await model.ask({ tools, messages: [question] });
  assert.deepEqual(model.requests[0].body.tools, [{
    type: "web_search_20250305",
    name: "web_search",
    ...SETTINGS,
    user_location,
  }]);
  assert.deepEqual(model.requests[1].body.messages[1].content, [use]);
  assert.deepEqual(
    [answer.text, answer.toolCalls, answer.citations, answer.usage.webSearches],
    ["It is at six.", [], [{ ...page, text: "High at 6" }], 2],
  );
  const { messages } = await model.sent({ tools, messages: [question, turnOf(answer), user("And then?")] });
  assert.deepEqual(messages[1].content, [use, found, { type: "text", text: "It is " }, {
    type: "text",
    text: "at six.",
    citations: [citation],
  }]);
});

Deno.test("Responses searches, and only searches are counted", async () => {
  const used = (type: string) => ({ type: "web_search_call", id: type, action: { type } });
  const content = [{
    type: "output_text",
    text: "At six.",
    annotations: [{ type: "url_citation", ...page }],
  }];
  const output = [used("search"), used("open_page"), { type: "message", role: "assistant", content }];
  const response = { output, usage: { input_tokens: 1, output_tokens: 1 } };
  await using model = await served("responses", [{ frames: [{ type: "response.completed", response }] }]);
  const { text, citations, usage } = await model.ask({
    tools: [search(SETTINGS)],
    toolChoice: { name: "web_search" },
  });
  assert.deepEqual([text, citations, usage.webSearches], ["At six.", [page], 1]);
  const { tools, tool_choice, max_tool_calls } = model.requests[0].body;
  assert.deepEqual([tools, tool_choice, max_tool_calls], [
    [{ type: "web_search", filters: { allowed_domains: ["tides.example"] }, user_location }],
    { type: "web_search" },
    2,
  ]);
});

Deno.test("Gemini searches beside functions, and its own calls go back", async () => {
  const parts = [{ toolCall: { id: "s1" }, thoughtSignature: "A" }, { toolResponse: { id: "s1" } }, {
    text: "At six.",
  }];
  const groundingMetadata = {
    webSearchQueries: ["tides", "oslo tides"],
    groundingChunks: [{ web: { uri: page.url, title: page.title } }],
    groundingSupports: [{ groundingChunkIndices: [0], segment: { text: "At six." } }],
  };
  const frames = [{ candidates: [{ content: { parts }, groundingMetadata }] }, ...framesOf("gemini", {})];
  await using model = await served("gemini", [{ frames }]);
  const answer = await model.ask({ tools: [search(), tool("ping")] });
  assert.deepEqual([answer.citations, answer.usage.webSearches], [[{ ...page, text: "At six." }], 2]);
  const { tools, toolConfig } = model.requests[0].body;
  assert.deepEqual(
    [tools[0].functionDeclarations.length, tools[1], toolConfig],
    [1, { googleSearch: {} }, { includeServerSideToolInvocations: true }],
  );
  const { contents } = await model.sent({ messages: [user("When?"), turnOf(answer), user("And then?")] });
  assert.deepEqual(contents[1].parts, parts);
  assert.equal((await model.ask({ model: "gemini-2.5-flash" })).usage.webSearches, 1);
  assert.equal((await model.sent({ tools: [search()], toolChoice: "none" })).tools, undefined);
});

Deno.test("a host that cannot search as asked fails with an error that names the tool", async () => {
  const refused = {
    status: 400,
    body: { error: { message: "tools.0: tag 'web_search_20250305' is unknown" } },
  };
  for (
    const [api, settings, message, toolChoice] of [
      ["chat", {}, /cannot run the tool web_search: Chat Completions/],
      ["anthropic", {}, /cannot run the tool web_search: mock answered 400/],
      ["gemini", SETTINGS, /web_search: Gemini does not take its setting max_uses/],
      ["gemini", {}, /web_search: tool_choice cannot force it/, "required"],
      ["responses", { blocked_domains: ["a.example"] }, /web_search: .*blocked_domains/],
      [
        "anthropic",
        { allowed_domain: ["a.example"] },
        /web_search.allowed_domain is not a setting.*allowed_domains/,
      ],
      ["anthropic", { max_uses: 0 }, /web_search.max_uses must be a whole number/],
    ] as const
  ) {
    await using model = await served(api, [refused]);
    await assert.rejects(model.ask({ tools: [search(settings)], toolChoice }), {
      code: "provider_rejected",
      message,
    });
  }
  assert.throws(() => search().run({}, {}), /Only a model's vendor can run web_search/);
});
