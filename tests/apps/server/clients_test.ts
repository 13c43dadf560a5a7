// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import OpenAI from "openai";
import { LLMProviderError, type Provider } from "../../../mod.ts";
import { until, who } from "../../support/team.ts";
import { served } from "./support.ts";

const openai = ({ url }, apiKey = "sesame") => new OpenAI({ baseURL: `${url}/v1`, apiKey });
const says = (model: string, content: any) => ({ model, messages: [{ role: "user" as const, content }] });

async function piecesOf(server, model: string, message: string) {
  const chunks = await Array.fromAsync(
    await openai(server).chat.completions.create({ ...says(model, message), stream: true }),
  );
  return chunks.map(({ choices }) => choices[0].delta.content).filter(Boolean);
}

Deno.test("the OpenAI client lists the team, and chats with its history", async () => {
  await using server = await served({ apiKey: "sesame" });
  const client = openai(server);
  assert.deepEqual((await client.models.list()).data.map(({ id }) => id), [
    "clerk",
    "editor",
    "review",
    "count",
  ]);
  const { id, choices: [choice], usage } = await client.chat.completions.create(
    {
      model: "clerk",
      user: "ann",
      temperature: 0,
      messages: [
        { role: "developer", content: "Answer in French." },
        { role: "user", content: "Earlier" },
        {
          role: "assistant",
          content: null,
          tool_calls: [{ id: "c", type: "function", function: { name: "f", arguments: "{}" } }],
        },
        { role: "tool", tool_call_id: "c", content: "Theirs" },
        { role: "assistant", content: [{ type: "text", text: "Before" }] },
        { role: "user", content: "ping" },
      ],
    },
  );
  assert.deepEqual([
    choice.message.content,
    choice.finish_reason,
    usage!.total_tokens,
  ], ["The tool said: ping ran", "stop", 30]);
  const asked = JSON.stringify(server.troupe.requests[0]);
  for (const text of ["Answer in French.", "Earlier", "Before"]) {
    assert.ok(asked.includes(text), text);
  }
  assert.equal((await server.troupe.runs.get(id.replace("chatcmpl-", ""))).userId, "ann");
});

Deno.test("the OpenAI client's stream helper puts a completion together, with its usage", async () => {
  await using server = await served();
  const stream = openai(server).chat.completions.stream({
    ...says("clerk", "ping"),
    stream_options: { include_usage: true },
  });
  const { choices: [{ message, finish_reason }], usage } = await stream
    .finalChatCompletion();
  assert.deepEqual([message.content, finish_reason, usage!.prompt_tokens], [
    "Pinging.\n\nThe tool said: ping ran",
    "stop",
    20,
  ]);
});

Deno.test("a streamed workflow says its answer alone, live where its last speaker is known", async () => {
  await using server = await served({ script: (request) => `${who(request)} has spoken` });
  server.troupe.sequential("twice", ["clerk", "clerk"]);
  assert.deepEqual(await piecesOf(server, "review", "hi"), ["editor ", "has ", "spoken"]);
  assert.deepEqual(await piecesOf(server, "twice", "hi"), ["clerk has spoken"]);
  assert.deepEqual(await piecesOf(server, "count", "hi"), ['{"n":1}']);
});

Deno.test("images and PDFs reach the model from data: URLs, and no other URL is taken", async () => {
  await using server = await served();
  const { completions } = openai(server).chat;
  const image = (url) => ({ type: "image_url", image_url: { url } });
  const file = { type: "file", file: { filename: "a.pdf", file_data: "data:application/pdf;base64,JVBE" } };
  await completions.create(says("editor", [image("data:image/png;base64,iVBO"), file]));
  assert.deepEqual(server.troupe.requests[0].messages[0].content, [
    { type: "image", mediaType: "image/png", data: "iVBO" },
    { type: "pdf", mediaType: "application/pdf", data: "JVBE", name: "a.pdf" },
  ]);
  await assert.rejects(
    completions.create(says("editor", [image(`${server.url}/a.png`)])),
    /422 messages\.0\.content.*data:/,
  );
});

Deno.test("the OpenAI client gets errors that it can read, and never repeats a run by itself", async () => {
  await using server = await served({ apiKey: "sesame" });
  const { completions } = openai(server).chat;
  await assert.rejects(openai(server, "wrong").models.list(), OpenAI.AuthenticationError);
  await assert.rejects(completions.create(says("nobody", "hi")), { status: 404, code: "not_found" });
  await assert.rejects(completions.create(says("clerk", "fail")), {
    status: 500,
    message: /The model is down/,
  });
  await assert.rejects(completions.create(says("clerk", "pay")), { status: 409, code: "waiting" });
  await assert.rejects(piecesOf(server, "clerk", "fail"), /The model is down/);
  await assert.rejects(piecesOf(server, "clerk", "pay"), /waits for a person to approve: pay/);
  assert.equal((await server.troupe.runs.list()).length, 4);
});

Deno.test("a reply that is cut short says so, and one that breaks off is an error", async () => {
  const flaky: Provider = {
    name: "flaky",
    stream(_request, { text }) {
      text("Half an ans");
      return Promise.reject(
        new LLMProviderError("Dropped.", { code: "stream_interrupted", retryable: true }),
      );
    },
  };
  const team = { plugins: [{ name: "flaky", providers: [flaky] }] };
  await using server = await served({ team, script: () => ({ text: "So", stopReason: "max_tokens" }) });
  server.troupe.member("stammerer", { model: "flaky/m" });
  assert.equal(
    (await openai(server).chat.completions.create(says("clerk", "hi")))
      .choices[0].finish_reason,
    "length",
  );
  await assert.rejects(piecesOf(server, "stammerer", "hi"), { code: "stream_interrupted" });
});

Deno.test("the MCP client lists and calls with the key, and can cancel at the cap", async () => {
  await using server = await served({ apiKey: "sesame", maxRuns: 1 });
  const { troupe } = server;
  const transport = (headers) =>
    new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit: { headers } });
  const client = new Client({ name: "test", version: "1" });
  await assert.rejects(new Client({ name: "test", version: "1" }).connect(transport({})), { code: 401 });
  await client.connect(transport({ authorization: "Bearer sesame" }));
  try {
    assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), [
      "clerk",
      "editor",
      "review",
      "count",
    ]);
    const call = (message, signal?) =>
      client.callTool({ name: "clerk", arguments: { message } }, undefined, { signal });
    const cancelling = new AbortController();
    const hung = call("hang", cancelling.signal);
    await until(() => troupe.requests.length);
    await assert.rejects(call("hi"), { code: 429 });
    cancelling.abort();
    await assert.rejects(hung);
    await until(async () => (await troupe.runs.list())[0].status === "cancelled");
    let reply;
    await until(async () => reply = await call("hi").catch(() => undefined));
    assert.deepEqual(reply.content, [{ type: "text", text: "Heard hi (1)" }]);
  } finally {
    await client.close();
  }
});
