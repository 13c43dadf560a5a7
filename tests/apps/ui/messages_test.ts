import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { ListSplitter } from "../../../apps/server/front_ends/list_splitter.ts";
import { toUIMessageResponse } from "../../../apps/ui/mod.ts";
import { probe, textsOf, until } from "../../support/team.ts";
import { as, served } from "../server/support.ts";
import { agUi, ANN, desk, MAX, useChat } from "./support.ts";

const MB = 1024 * 1024;
const fileOf = (mediaType, data, filename?) =>
  ({ type: "file", mediaType, filename, url: `data:${mediaType};base64,${data}` }) as const;
const base64 = (text, encoding?) => Buffer.from(text, encoding).toString("base64");

Deno.test("a chat goes on after more photos than fit in one body, and after one that was too large", async () => {
  await using server = await desk();
  const chat = await useChat(server, MAX);
  for (const size of [4, 4, 4, 11]) {
    await chat.sendMessage({ files: [fileOf("image/png", "A".repeat(size * MB))] });
  }
  assert.equal(chat.error!.message, "The message is over the limit of 10 MB.");
  await chat.say("pay");
  await chat.addToolApprovalResponse({ id: chat.part("tool-pay").approval.id, approved: true });
  await until(() => /Got pay ran/.test(chat.shown().at(-1)!) && chat.status === "ready");
});

Deno.test("a long AG-UI thread goes on, and keeps its order through a snapshot", async () => {
  await using server = await desk();
  const agent = agUi(server, ANN);
  const photo = {
    type: "image",
    source: { type: "data", value: "A".repeat(5.5 * MB), mimeType: "image/png" },
  };
  for (const content of [[photo], [photo], "hi"]) await agent.say(content);
  const ids = agent.messages.map(({ id }) => id);
  await agent.again();
  await agent.again();
  assert.deepEqual([ids.length, agent.messages.map(({ id }) => id)], [6, ids]);
  assert.deepEqual([0, 2].map((index) => agent.messages[index].content![0].type), ["text", "image"]);
});

Deno.test("a history of more values than one body may have is taken", async () => {
  await using server = await desk();
  const output = { type: "tool-look", output: Array(1000).fill(0) };
  const messages = [
    ...Array.from({ length: 200 }, (_, id) => ({ id: `a${id}`, role: "assistant", parts: [output] })),
    { id: "m", role: "user", parts: [{ type: "text", text: "hi" }] },
  ];
  assert.match((await server.http("/ui/desk", { messages, id: "chat" }, as(ANN))).body, /Heard hi/);
});

Deno.test("a list is split the same wherever its chunks end", () => {
  const parse = (bytes) => JSON.parse(Buffer.from(bytes).toString());
  const value = fc.oneof(fc.jsonValue(), fc.constant({ messages: ['"]},\\'] }));
  const inputs = fc.tuple(value, fc.array(value), fc.integer({ min: 1, max: 40 }), fc.nat(2));
  fc.assert(
    fc.property(inputs, ([other, messages, size, indent]) => {
      const body = { 'a,"messages': [other], messages, z: other };
      const bytes = Buffer.from(JSON.stringify(body, null, indent));
      const splitter = new ListSplitter("messages", MB);
      const items: unknown[] = [];
      for (let at = 0; at < bytes.length; at += size) {
        items.push(...splitter.split(bytes.subarray(at, at + size)));
      }
      assert.deepEqual(
        [items.map(parse), parse(splitter.rest)],
        parse(JSON.stringify([messages, { ...body, messages: [] }])),
      );
    }),
    { seed: 7, numRuns: 200 },
  );
});

Deno.test("a text file's words reach the model, and a page's own data does not", async () => {
  await using server = await desk();
  const parts = [
    { type: "data-page", data: { path: "/orders" } },
    fileOf("text/plain", base64("Malmö"), "notes.txt"),
    fileOf("application/vnd.ms-excel", base64("\uFEFFa,b\r\n", "utf16le"), "list.csv"),
  ];
  await (await useChat(server, ANN)).sendMessage({ parts });
  const source = { type: "data", value: base64("Lund"), mimeType: "text/plain" };
  await agUi(server, MAX).say([{ type: "document", source }]);
  assert.deepEqual(server.model.requests.map(textsOf), [["notes.txt:\n\nMalmö\nlist.csv:\n\na,b\n"], [
    "Lund",
  ]]);
});

Deno.test("a resume may have any key that its responseSchema allows", async () => {
  await using server = await desk();
  const agent = agUi(server, MAX);
  await agent.say("pay");
  assert.equal(agent.pendingInterrupts[0].responseSchema!.properties.editedArgs.type, "object");
  await agent.resume({ approved: true, note: "Fine.", value: 1, arguments: { amount: 2 } });
  await agent.say("pay");
  await agent.resume({ approved: false, editedArgs: { amount: 3 } });
  await agent.say("ask");
  await agent.resume({ value: "red", reason: 1, arguments: {} });
  assert.deepEqual([server.paid(), agent.shown().at(-1)], [[2], "assistant: Got red"]);
});

Deno.test("an approver's chat shows a hidden call once it waits, and a user answers a hidden tool's question", async () => {
  await using server = await desk();
  const chat = await useChat(server, MAX, { name: "discreet" });
  await chat.say("both");
  assert.deepEqual(chat.lastMessage.parts.flatMap(({ input }) => input ?? []), [{ amount: 1 }, {
    amount: 2,
  }]);
  await chat.assertAsStored();

  const hers = await useChat(server, ANN, { name: "discreet" });
  await hers.say("sign");
  await server.decide({ approved: true });
  await until(async () => (await server.troupe.runs.list())[0].waiting[0]?.kind === "question");
  const reloaded = await useChat(server, ANN, { name: "discreet" });
  assert.equal(reloaded.part("data-question").data.question, "Code?");
});

Deno.test("a cancel closes a question or an approval, and a resume opens it again", async () => {
  await using server = await desk();
  const chat = await useChat(server, ANN);
  async function stateOf(type) {
    const { state, data } = (await useChat(server, ANN)).part(type);
    return state ?? data.answered;
  }
  for (
    const [message, type, open, closed] of [["ask", "data-question", false, true], [
      "pay",
      "tool-pay",
      "approval-requested",
      "output-error",
    ]] as const
  ) {
    await chat.say(message);
    const { run_id } = chat.lastMessage.metadata;
    await server.troupe.cancel(run_id);
    assert.equal(await stateOf(type), closed);
    await server.troupe.resume(run_id).result;
    assert.equal(await stateOf(type), open);
    await server.troupe.cancel(run_id);
  }
});

Deno.test("a stream says so where no worker takes its run, which stays in the queue", async () => {
  await using server = await desk({ worker: false });
  const runId = await server.troupe.queue.submit("desk", "slow");
  const stream = async () =>
    (await toUIMessageResponse(server.troupe, runId, { workerTimeoutMs: 25 })).text();
  assert.match(await stream(), /"errorText":"No worker has taken/);

  server.troupe.queue.work();
  await until(() => server.model.requests.length);
  setTimeout(server.model.goOn, 100);
  assert.match(await stream(), /"type":"finish"/);
});

Deno.test("an answer that is posted twice answers once, with its file and variables, on every route", async () => {
  const parts = [{ type: "text", text: "Yes." }, fileOf("image/png", "AAAA")];
  const content = [parts[0], {
    type: "image",
    source: { type: "data", value: "AAAA", mimeType: "image/png" },
  }];
  const variables = { n: 1 };
  const attachments = [{ type: "image", media_type: "image/png", data: "AAAA" }];
  const plain = { message: "Yes.", session_id: "s", variables, attachments };
  const posts = {
    "/ui/asker": { id: "s", messages: [{ id: "m", role: "user", parts }], variables },
    "/ag-ui/asker": {
      threadId: "s",
      runId: "r",
      messages: [{ id: "m", role: "user", content }],
      forwardedProps: { variables },
    },
    "/runs": { name: "asker", ...plain },
    "/agents/asker/execute": plain,
    "/agents/asker/execute/stream": plain,
  };
  for (const [path, body] of Object.entries(posts)) {
    await using server = await served({ script: () => ({ calls: [["ask_user", { question: "Sure?" }]] }) });
    const { troupe } = server;
    const { runId } = await troupe.run(troupe.member("asker", { tools: ["ask_user"] }), "go", {
      session: "s",
    }).result;
    for (const _ of ["first", "repeat"]) {
      const reply = await server.http(path, body, { headers: { "idempotency-key": "k" } });
      assert.match(JSON.stringify(reply.body), new RegExp(runId), path);
      await server.reaches(runId, "waiting");
    }
    assert.deepEqual(
      [troupe.requests.length, (await troupe.runs.get(runId)).variables],
      [2, variables],
      path,
    );
    assert.match(JSON.stringify(troupe.requests[1].messages), /AAAA/, path);
  }
});

Deno.test("a policy's input is what a chat's user typed, and not the file that comes before it", async () => {
  await using server = await desk();
  const known = [];
  const acceptsUntrusted = (_args, { input }) => known.push(input) > 0;
  const tools = [probe("mail", { readOnly: true, untrusted: true }), probe("post", { acceptsUntrusted })];
  server.troupe.member("poster", { expose: true, tools: [...tools, "run_code"] });
  const calls = [["run_code", { code: "await tools.mail({}); await tools.post({});" }]];
  Object.assign(server.model.calls, { "a.txt:\n\nfile\ntyped": calls, "a.txt:\n\nfile": calls });
  const chat = await useChat(server, ANN, { name: "poster" });
  const files = [fileOf("text/plain", base64("file"), "a.txt")];
  await chat.sendMessage({ text: "typed", files });
  await chat.sendMessage({ files });
  assert.deepEqual(known, ["typed", ""]);
});
