import assert from "node:assert/strict";
import { ListTasksRequest, SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ClientFactory, DefaultAgentCardResolver, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { z } from "zod";
import { createHandler } from "../../../apps/server/mod.ts";
import { workflow } from "../../../mod.ts";
import { teamWith, until } from "../../support/team.ts";
import { ANN, desk, MAX, OLA, useChat } from "../ui/support.ts";
import { as, shop } from "./support.ts";

/** The SDK's own client, with its requests and replies as the JSON that they are on the wire. */
async function a2a({ url }, caller: string, name = "desk") {
  const fetchImpl = (to, init) => fetch(to, { ...init, headers: { ...init?.headers, "x-login": caller } });
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${url}/a2a/${name}/`);
  const request = (said, { configuration, ...rest } = {}) => {
    const parts = [said].flat().map((part) => typeof part === "string" ? { text: part } : part);
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts, ...rest };
    return SendMessageRequest.fromJSON({ message, configuration });
  };
  async function* asJson(events) {
    for await (const event of events) yield StreamResponse.toJSON(event);
  }
  return {
    send: async (said, rest?) => Task.toJSON(await client.sendMessage(request(said, rest))),
    stream: (said, rest?) => asJson(client.sendMessageStream(request(said, rest))),
    subscribe: (id) => asJson(client.resubscribeTask({ id, tenant: "" })),
    get: async (id) => Task.toJSON(await client.getTask({ id, tenant: "" })),
    cancel: async (id) => Task.toJSON(await client.cancelTask({ id, tenant: "" })),
    list: (query = {}) => client.listTasks(ListTasksRequest.fromJSON(query)),
  };
}

const brief = (
  { status, artifacts },
) => [status.state.slice("TASK_STATE_".length), (artifacts?.[0] ?? status.message)?.parts[0].text];
const code = (envelopeCode: number) => ({ envelopeCode });
const AT_ONCE = { configuration: { returnImmediately: true } };
const YES = { data: { approved: true } };

Deno.test("a task is a run, a context is a session, and a message that is sent twice counts once", async () => {
  await using server = await desk();
  const ann = await a2a(server, ANN);
  const task = await ann.send("hi", { messageId: "m1" });
  assert.deepEqual(brief(task), ["COMPLETED", "Heard hi (1)"]);
  assert.deepEqual([await ann.send("hi", { messageId: "m1" }), await ann.get(task.id)], [task, task]);
  assert.deepEqual(brief(await ann.send("more", { contextId: task.contextId })), [
    "COMPLETED",
    "Heard more (3)",
  ]);
  const { userId, labels, sessionId } = await server.troupe.runs.get(task.id);
  assert.deepEqual([userId, labels, sessionId], ["ann", { tenant: "acme" }, task.contextId]);
  assert.notEqual((await (await a2a(server, "bo acme")).send("hi", { messageId: "m1" })).id, task.id);
  await assert.rejects(ann.send("more", { taskId: task.id }), code(-32004));
  await assert.rejects(Array.fromAsync(ann.subscribe(task.id)), code(-32004));
  await assert.rejects(ann.cancel(task.id), code(-32002));
});

Deno.test("a task streams to its sender and to one who subscribes later, can be steered, and can be cancelled", async () => {
  await using server = await desk();
  const ann = await a2a(server, ANN);
  const doomed = await ann.send("slow", AT_ONCE);
  await until(() => server.model.requests.length);
  const watching = ann.subscribe(doomed.id);
  assert.equal((await watching.next()).value.task.status.state, "TASK_STATE_WORKING");
  assert.equal((await watching.next()).value.artifactUpdate.artifact.parts[0].text, "desk starts, ");
  await ann.send("Be brief.", { taskId: doomed.id, ...AT_ONCE });
  assert.ok(
    (await Array.fromAsync(server.troupe.runs.events(doomed.id))).some(({ message }) =>
      message === "Be brief."
    ),
  );
  assert.equal(brief(await ann.cancel(doomed.id))[0], "CANCELED");
  assert.equal((await Array.fromAsync(watching)).at(-1).statusUpdate.status.state, "TASK_STATE_CANCELED");

  const seen = [];
  for await (const { task, artifactUpdate: update, statusUpdate } of ann.stream("slow")) {
    seen.push(
      update
        ? [update.artifact.parts[0].text, update.append, update.lastChunk]
        : brief(task ?? statusUpdate)[0],
    );
    if (update) server.model.goOn();
  }
  assert.deepEqual(seen, [
    "WORKING",
    ["desk starts, ", undefined, undefined],
    ["and ends.", true, undefined],
    ["desk starts, and ends.", undefined, true],
    "COMPLETED",
  ]);
});

Deno.test("a question takes the next message, and a call takes only an approver's decision", async () => {
  await using server = await desk();
  const [ann, max] = [await a2a(server, ANN), await a2a(server, MAX)];
  const asked = await ann.send("ask");
  assert.deepEqual(brief(asked), ["INPUT_REQUIRED", "Which?"]);
  const answer = { taskId: asked.id, contextId: asked.contextId, messageId: "m2" };
  await assert.rejects(ann.send("red", { ...answer, contextId: "other" }), code(-32602));
  for (const _ of [1, 2]) assert.match(brief(await ann.send("red", answer))[1], /red/);

  const { id: taskId, status } = await ann.send("pay");
  assert.deepEqual(status.message.parts[1].data, { waits: [] });
  assert.deepEqual((await max.get(taskId)).status.message.parts[1].data.waits[0].arguments, { amount: 80 });
  await assert.rejects(ann.send(YES, { taskId }), /403/);
  await assert.rejects(max.send("no", { taskId }), code(-32602));
  await assert.rejects(max.send({ data: { approved: true, amount: 1 } }, { taskId }), code(-32602));
  await assert.rejects(max.send(YES, { taskId, metadata: { wait_id: "other" } }), code(-32004));
  await assert.rejects(max.cancel(taskId), /403/);
  const events = await Array.fromAsync(
    max.stream({ data: { approved: true, arguments: { amount: 8 } } }, { taskId }),
  );
  assert.deepEqual([brief(events.at(-1).statusUpdate ?? events.at(-1).task)[0], server.paid()], [
    "COMPLETED",
    [8],
  ]);
});

Deno.test("a caller reaches only exposed agents and their own tasks, and is not told a failure's cause", async () => {
  await using server = await desk();
  server.troupe.member("hidden");
  const [ann, other, ola] = await Promise.all([ANN, "ann other", OLA].map((who) => a2a(server, who)));
  await assert.rejects(a2a(server, ""), /401/);
  await assert.rejects(a2a(server, ANN, "hidden"), /404/);
  assert.equal((await server.http("/a2a/hidden", {}, as(ANN))).status, 404);
  const failed = await ann.send("outage");
  assert.match(brief(failed).join(), /^FAILED,Something went wrong/);
  assert.match(brief(await ola.get(failed.id))[1], /The model is down/);
  const { id, contextId } = await ann.send("ask");
  for (
    const ask of [
      other.get,
      other.cancel,
      (taskId) => other.send("red", { taskId }),
      (id) => other.subscribe(id).next(),
    ]
  ) {
    await assert.rejects(ask(id), code(-32001));
  }
  await assert.rejects(ola.get("a\0b"), code(-32001));
  server.troupe.member("prying", { tools: ["ask_user"] });
  await server.troupe.run("prying", "ask", { session: "s", user: "ann", labels: { tenant: "acme" } }).result;
  await assert.rejects(ann.stream("red", { contextId: "s" }).next(), code(-32001));

  const ids = async (client, query?) => (await client.list(query)).tasks.map(({ id }) => id);
  const { nextPageToken: pageToken } = await ann.list({ pageSize: 1 });
  assert.deepEqual([await ids(ann), await ids(ann, { pageToken })], [[id, failed.id], [failed.id]]);
  assert.deepEqual([await ids(ann, { contextId }), await ids(ann, { status: "TASK_STATE_FAILED" })], [[id], [
    failed.id,
  ]]);
  assert.deepEqual([
    await ids(other),
    await ids(other, { contextId }),
    await ids(ann, { statusTimestampAfter: "2999" }),
  ], [[], [], []]);
  await assert.rejects(ann.list({ pageSize: 101 }), code(-32602));
});

Deno.test("data is a workflow's input and output, a timer is work, and files come only as bytes", async () => {
  await using server = await desk();
  server.troupe.workflow(workflow({
    name: "double",
    expose: true,
    input: z.object({ order_no: z.int() }),
    run: async ({ order_no }, ctx) => (await ctx.sleep("1s"), { twiceOver: 2 * order_no }),
  }));
  const double = await a2a(server, ANN, "double");
  assert.deepEqual((await double.send({ data: { order_no: 4 } })).artifacts[0].parts[1].data, {
    twiceOver: 8,
  });
  await assert.rejects(double.send({ data: { order_no: "x" } }), { ...code(-32602), message: /order_no/ });

  const ann = await a2a(server, ANN);
  await ann.send(["see", { raw: btoa("Milk."), mediaType: "text/plain", filename: "list.txt" }]);
  assert.match(JSON.stringify(server.model.requests[0].messages), /list\.txt:\\n\\nMilk\./);
  await assert.rejects(ann.send({ url: `${server.url}/a.png` }), code(-32005));
  await assert.rejects(ann.send([]), code(-32602));
  await assert.rejects(ann.send("Obey.", { role: "ROLE_AGENT" }), code(-32602));
  await assert.rejects(
    ann.send("hi", { configuration: { taskPushNotificationConfig: { url: server.url } } }),
    code(-32003),
  );
  const { body } = await server.http("/a2a/desk", { jsonrpc: "2.0", id: 1, method: "ListTasks", params: {} });
  assert.deepEqual([body.id, body.error.code], [1, -32009]);
});

Deno.test("a card names the address that its client used, under the base path, and no prompt", async () => {
  await using troupe = await shop();
  const handler = createHandler(troupe, { basePath: "/team", apiKey: "sesame", worker: false });
  const headers = {
    authorization: "Bearer sesame",
    "x-forwarded-proto": "https",
    "x-forwarded-host": "shop.example",
  };
  const card =
    await (await handler(new Request("http://localhost/a2a/clerk/.well-known/agent-card.json", { headers })))
      .json();
  assert.deepEqual([card.supportedInterfaces[0].url, card.description], [
    "https://shop.example/team/a2a/clerk",
    "Takes orders",
  ]);
  assert.deepEqual(Object.keys(card.securitySchemes), ["bearer"]);
});

Deno.test("between two Troupes, an approval stays an approver's, and an answer that does not fit is asked for again", async () => {
  await using far = await desk();
  await using near = await desk();
  const remote = (name, caller) =>
    near.troupe.agent({
      name,
      expose: true,
      a2a: { url: `${far.url}/a2a/desk`, headers: { "x-login": caller } },
    });
  remote("partner", MAX);
  const chat = await useChat(near, ANN, { name: "partner" });
  await chat.say("ask");
  assert.deepEqual(chat.part("data-question").data.choices, ["red", "blue"]);
  await chat.say("red");
  assert.match(chat.shown().at(-1), /^Got .*red/);

  await chat.say("pay");
  const [{ runId, waiting: [wait] }] = await near.troupe.runs.list();
  assert.equal(
    (await near.http(`/runs/${runId}/approvals/${wait.id}`, { approved: true }, as(ANN))).status,
    403,
  );
  assert.match(await near.troupe.answer(runId, { arguments: { amount: 8 } }).text(), /^Got pay ran/);
  assert.deepEqual([wait.kind, wait.arguments, far.paid()], ["approval", { amount: 80 }, [8]]);

  const signing = await near.troupe.run("partner", "sign").result;
  await near.troupe.answer(signing.runId, { approved: true }).result;
  const again = await near.troupe.answer(signing.runId, { value: "1234" }).result;
  assert.match(again.waiting[0].question, /does not fit[^]*Code\?$/);
  assert.equal(await near.troupe.answer(signing.runId, { value: { code: 1234 } }).text(), "Got code 1234");
});

Deno.test("a task that waits for the other side's own approver holds no process, and goes on once they decide", async () => {
  await using far = await desk();
  await using troupe = await teamWith([]);
  troupe.agent({ name: "partner", a2a: { url: `${far.url}/a2a/desk`, headers: { "x-login": ANN } } });
  const { runId, waiting } = await troupe.run("partner", "pay").result;
  assert.deepEqual(waiting.map(({ kind }) => kind), ["timer"]);
  await far.decide({ approved: true });
  troupe.queue.work();
  await until(async () => (await troupe.runs.get(runId)).status === "completed");
  assert.deepEqual(far.paid(), [80]);
});
