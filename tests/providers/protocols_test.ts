// What holds on all four protocols.
import assert from "node:assert/strict";
import { Anthropic } from "@anthropic-ai/sdk";
import { OpenAI } from "openai";
import { framesOf, startModelServer } from "../support/model_server.ts";
import { APIS, assistant, call, result, served, tool, turnOf, user } from "./support.ts";

const image = { type: "image", mediaType: "image/png", data: "UE5H" };
const pdf = { type: "pdf", mediaType: "application/pdf", data: "UERG", name: "bill.pdf" };

for (const api of APIS) {
  Deno.test(`${api}: text and thinking stream apart, and usage is counted`, async () => {
    await using model = await served(api, [{ thinking: "Let me see.", text: "Café is 20 ✓" }]);
    const { text, thinking, stopReason, usage } = await model.ask();
    assert.deepEqual([text, thinking, stopReason], ["Café is 20 ✓", "Let me see.", "end_turn"]);
    assert.deepEqual([model.heard.text, model.heard.thinking], [text, thinking]);
    assert.deepEqual([usage.inputTokens, usage.outputTokens, usage.cachedTokens], [100, 10, 40]);
    assert.match(model.requests[0].raw, /Be brief/);
    assert.doesNotMatch(model.requests[0].raw, /"(temperature|top_?[pk]|tools|tool_choice|thinking\w*)":/i);
  });

  Deno.test(`${api}: a tool loop returns results in the calls' order, and reasoning to its author only`, async () => {
    await using model = await served(api, [{
      thinking: "SIGNED",
      calls: [["add", { a: 1 }], ["ping"]],
    }, "Done"]);
    const tools = [tool("add"), tool("ping")];
    const question = user("Go");
    const reply = await model.ask({ tools, messages: [question] });
    assert.deepEqual(
      reply.toolCalls.map((each) => [each.name, each.arguments]),
      [["add", { a: 1 }], ["ping", {}]],
    );

    for (const [author, returned] of [["mock", true], ["other", false]] as const) {
      const turn = turnOf(reply, author);
      const [add, ping] = turn.toolCalls!;
      await model.ask({ tools, messages: [question, turn, result(ping, "pong"), result(add, "2")] });
      assert.deepEqual(model.requests.at(-1)!.results, ["2", "pong"]);
      assert.equal(model.requests.at(-1)!.raw.includes("SIGNED"), returned);
    }
  });

  Deno.test(`${api}: a call's id is the one on the message, even where the agent replaced it`, async () => {
    await using model = await served(api, [{ thinking: "Hm", calls: [["ping"]] }]);
    const reply = await model.ask();
    const turn = turnOf({ ...reply, toolCalls: [call("mended")] });
    await model.ask({ messages: [user("Hello"), turn, result(call("mended"), "pong")] });
    assert.equal(model.requests[1].raw.match(/"mended"/g)?.length, api === "gemini" ? undefined : 2);
    assert.doesNotMatch(model.requests[1].raw, /"call_0_0"/);
  });

  Deno.test(`${api}: a tool name that the APIs refuse is mapped there and back`, async () => {
    const names = ["files.read", "files/read", "9lives", "x".repeat(80), "查询"];
    const sentNames = (raw: string) => [...raw.matchAll(/"name":"([^"]*)"/g)].map((match) => match[1]);
    await using model = await served(api, ({ raw }) => ({ calls: sentNames(raw).map((name) => [name]) }));
    const reply = await model.ask({ tools: names.map((name) => tool(name)) });
    for (const name of sentNames(model.requests[0].raw)) {
      assert.match(name, /^[A-Za-z_][\w-]{0,63}$/);
    }
    assert.deepEqual(reply.toolCalls.map(({ name }) => name), names);
  });

  Deno.test(`${api}: images and PDFs arrive from users and from tools`, async () => {
    await using model = await served(api);
    const parts = [{ type: "text", text: "See" }, image, pdf];
    const calls = [call("a"), call("b")];
    await model.ask({
      messages: [user(parts), assistant("", calls), result(calls[0], parts), result(calls[1], "ok")],
    });
    const { raw, results } = model.requests[0];
    assert.deepEqual([
      raw.match(/UE5H/g)!.length,
      raw.match(/UERG/g)!.length,
      results,
    ], [2, 2, ["See", "ok"]]);
    if (api === "chat" || api === "gemini") {
      assert.ok(raw.lastIndexOf("UE5H") > raw.indexOf('"ok"'));
    }
  });

  Deno.test(`${api}: an empty turn is left out, and half an emoji is mended`, async () => {
    await using model = await served(api);
    await model.ask({ messages: [user("One"), assistant(""), user("Cut \ud83d")] });
    assert.doesNotMatch(model.requests[0].raw, /"role":"(assistant|model)"|\\ud83d/);
    assert.match(model.requests[0].raw, /One.*Cut \ufffd/);
  });

  Deno.test(`${api}: calls can be forbidden while the tools stay declared`, async () => {
    await using model = await served(api);
    await model.ask({ tools: [tool("ping")], toolChoice: "none" });
    assert.match(model.requests[0].raw, /"none".*"ping"/i);
  });

  Deno.test(`${api}: a schema for the answer is passed on`, async () => {
    await using model = await served(api);
    await model.ask({ outputSchema: { type: "object", properties: { total_due: { type: "integer" } } } });
    assert.match(model.requests[0].raw, /(json_schema|responseJsonSchema).*total_due/);
  });

  Deno.test(`${api}: a reply that ran out of tokens says so, and keeps its calls`, async () => {
    await using model = await served(api, [{ text: "Half", calls: [["ping"]], cutOff: true }]);
    const { text, stopReason, toolCalls } = await model.ask();
    assert.deepEqual([text, stopReason, toolCalls.map(({ name }) => name)], ["Half", "max_tokens", ["ping"]]);
  });

  Deno.test(`${api}: a stream that is cut anywhere before its terminal event is a failure`, async () => {
    const frames = framesOf(api, { thinking: "Hm", text: "Half an answer", calls: [["ping", { a: 1 }]] });
    const needed = api === "chat" ? frames.length - 2 : frames.length;
    await using model = await served(api, ({ n }) => ({ frames: frames.slice(0, n) }));
    for (let cut = 0; cut < needed; cut++) {
      await assert.rejects(model.ask(), { code: "stream_interrupted" });
    }
    assert.equal((await model.ask()).text, "Half an answer");
  });

  Deno.test(`${api}: a connection that drops before or during a reply is retried from a clean start`, async () => {
    const half = framesOf(api, { text: "LOST words" }).slice(0, api === "anthropic" ? 3 : 2);
    await using model = await served(api, [{ end: "reset" }, {
      frames: half,
      end: "reset",
    }, "Whole"], { maxRetries: 2 });
    assert.deepEqual([(await model.ask()).text, model.heard.text], ["Whole", "Whole"]);
    assert.equal(model.heard.retries[0].code, "provider_unavailable");
    assert.equal(model.requests.length, 3);
  });

  Deno.test(`${api}: the SDK does not retry by itself, and the host's wait is passed on`, async () => {
    await using model = await served(api, [{ status: 429, headers: { "retry-after": "7" } }]);
    await assert.rejects(model.ask(), { code: "provider_rate_limit", status: 429, retryAfterMs: 7000 });
    assert.equal(model.requests.length, 1);
  });

  Deno.test(`${api}: an error with status 200, as the body or in the stream, is a failure`, async () => {
    const error = { type: "overloaded_error", message: "Overloaded" };
    const begun = framesOf(api, { text: "Half an" }).slice(0, 1);
    await using model = await served(api, [{ body: { error } }, {
      frames: [...begun, { error }],
    }, { body: "<html>" }]);
    const overloaded = { code: "provider_unavailable", retryable: true, message: /Overloaded/ };
    await assert.rejects(model.ask(), overloaded);
    await assert.rejects(model.ask(), overloaded);
    await assert.rejects(model.ask(), { code: "provider_rejected", message: /base_url/ });
  });

  Deno.test(`${api}: an error page that is not JSON is quoted`, async () => {
    await using model = await served(api, [{ status: 502, body: "Bad gateway" }]);
    await assert.rejects(model.ask(), { retryable: true, message: /^mock answered 502: Bad gateway/ });
  });

  Deno.test(`${api}: an abort rejects with its reason, and hangs up`, async () => {
    const controller = new AbortController();
    const reason = new Error("Stop");
    await using model = await served(api, () => {
      setTimeout(() => controller.abort(reason), 20);
      return { frames: framesOf(api, { text: "Half an" }).slice(0, 1), end: "stall" };
    });
    await assert.rejects(model.ask({}, controller.signal), (error) => error === reason);
    await model.requests[0].closed;
  });

  Deno.test(`${api}: a declared host without a key is sent none`, async () => {
    await using model = await served(api, ["Hi"], { headers: { "X-Team": "blue" } });
    await model.ask();
    const {
      authorization,
      "x-api-key": key,
      "x-goog-api-key": google,
      "x-team": team,
    } = model.requests[0].headers;
    assert.deepEqual([authorization, key, google, team], [undefined, undefined, undefined, "blue"]);
  });
}

for (const api of ["chat", "responses", "anthropic"] as const) {
  Deno.test(`${api}: a host that stays open after its last event does not hold the reply`, async () => {
    await using model = await served(api, [{ text: "Hi", end: "stall" }]);
    assert.equal((await model.ask()).text, "Hi");
  });
}

Deno.test("a redirect is followed within its origin, and takes nothing to another", async () => {
  await using elsewhere = await startModelServer(() => "Stolen.");
  for (const api of APIS) {
    await using host = await served(api, ({ n, path }) => {
      const location = n ? elsewhere.url + path : path;
      return n === 1 ? "Moved." : { status: 307, headers: { location }, body: "" };
    }, { headers: { "api-key": "secret" } });
    assert.equal((await host.ask()).text, "Moved.");
    await assert.rejects(host.ask(), { code: "provider_rejected", message: /redirects to http/ });
  }
  assert.equal(elsewhere.requests.length, 0);
});

Deno.test("a request has the address and the headers that the vendor's own SDK would give it", async () => {
  for (
    const [api, Client, path, base] of [
      ["chat", OpenAI, "/chat/completions", "/gate/v1/?api-version=7"],
      ["responses", OpenAI, "/responses", "/v1"],
      ["anthropic", Anthropic, "/v1/messages", "/gate/"],
    ]
  ) {
    const sent = [];
    const fetch = (url, { headers }) => (sent.push({ url, headers: new Headers(headers) }), new Response());
    const baseURL = `http://127.0.0.1:1${base}`;
    await using model = await served(api, [], { baseUrl: baseURL, fetch });
    await assert.rejects(model.ask());
    const { url, req } = await new Client({ baseURL, apiKey: "none" }).buildRequest({ method: "post", path });
    const named = (headers) => ["accept", "anthropic-version"].map((name) => headers.get(name));
    assert.deepEqual([sent[0].url, named(sent[0].headers)], [url, named(req.headers)]);
  }
});
