import assert from "node:assert/strict";
import { z } from "zod";
import { serve } from "../../../apps/server/mod.ts";
import { createClient, type RequestError } from "../../../library/client/mod.ts";
import { workflow } from "../../../mod.ts";
import { login, served } from "../../apps/server/support.ts";
import { flakyProxy } from "../../support/flaky_proxy.ts";
import { lastText, probe, resultsIn, teamWith, tempFolder, until } from "../../support/team.ts";

const recorded = (events) => events.filter(({ seq }) => seq !== undefined);
const asJson = (value) => JSON.parse(JSON.stringify(value));

/** Loses the first reply to each request that changes something, after the server has acted on it. */
function losingFirstReplies() {
  const seen = new Map<string, number>();
  return (request: string) => {
    const count = (seen.get(request) ?? 0) + 1;
    seen.set(request, count);
    return !request.startsWith("GET") && count % 2 ? 0 : undefined;
  };
}

/** A model that writes a piece each time the test says so. */
function dictated() {
  const replies: { text(piece: string): void; end(): void }[] = [];
  const provider = {
    name: "slow",
    stream: (_request, stream) =>
      new Promise((resolve, reject) => {
        let text = "";
        stream.signal.addEventListener("abort", () => reject(stream.signal.reason));
        const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0 };
        replies.push({
          text: (piece) => (text += piece, stream.text(piece)),
          end: () => resolve({ text, toolCalls: [], stopReason: "end_turn", usage }),
        });
      }),
  };
  return {
    replies,
    team: { plugins: [{ name: "slow", providers: [provider] }], defaultModel: "slow/model" },
  };
}

Deno.test("a client's run and its answer give the library's events, text and result", async () => {
  await using server = await served({ apiKey: "sesame" });
  const client = createClient({ url: `${server.url}/`, apiKey: "sesame" });
  const run = client.run("clerk", "pay", { session: "s", user: "ann", variables: { order_no: 7, dueAt: 1 } });
  const before = await Array.fromAsync(run);
  const { runId, waiting: [wait], variables } = await run.result;
  assert.deepEqual([run.id, wait.arguments, variables], [runId, { orderId: "7" }, { order_no: 7, dueAt: 1 }]);
  await assert.rejects(run.text(), /no answer yet/);

  const after = [];
  const answered = client.answer(runId, { approved: true }, { onEvent: (event) => after.push(event) });
  assert.equal(await answered.text(), "The tool said: pay ran");
  const stored = await Array.fromAsync(server.troupe.runs.events(runId));
  assert.deepEqual(recorded([...before, ...after]), asJson(stored));
  assert.equal(
    after.map((event) => event.type === "text.delta" ? event.text : "").join(""),
    "The tool said: pay ran",
  );
  assert.deepEqual(await Array.fromAsync(client.runs.events(runId)), asJson(stored));
  assert.deepEqual(
    await client.runs.list({ user: "ann", session: "s" }),
    asJson(await server.troupe.runs.list()),
  );
  assert.deepEqual(await client.runs.list({ labels: { tenant: "acme" } }), []);
  assert.equal(await client.runs.export(runId), await server.troupe.runs.export(runId));
  const whose = { user: "ann" };
  assert.deepEqual(
    await client.sessions.get("s", whose),
    asJson(await server.troupe.sessions.get("s", whose)),
  );
  assert.equal((await client.sessions.list(whose)).sessions[0].lastRunId, runId);
  const { rows } = await client.request("GET", "usage", {
    query: { by: "user", userId: "ann", since: null },
  });
  assert.deepEqual(rows, asJson((await server.troupe.usage({ by: "user" })).rows));
  assert.equal((await client.resume(runId).result).status, "completed");
});

Deno.test("a client gives an agent's output as it streams, and a run's failure as the library does", async () => {
  await using server = await served({
    script: (request) => lastText(request) === "go" ? '{"tags": ["a", "b"]}' : new Error("No."),
  });
  server.troupe.member("tagger", { outputSchema: z.object({ tags: z.array(z.string()) }) });
  const client = createClient({ url: server.url });
  assert.deepEqual((await Array.fromAsync(client.run("tagger", "go").partials())).at(-1), {
    tags: ["a", "b"],
  });
  const failing = client.run("tagger", "fail");
  await assert.rejects(failing.output(), { code: (await failing.result).error.code, message: /failed: No/ });
});

Deno.test("each verb whose reply is lost is sent again, counts once, and misses no event", async () => {
  let isDown = true;
  const script = (request) =>
    resultsIn(request).length ? isDown ? new Error("Down.") : "done" : { calls: [["book", {}]] };
  await using server = await served({ script, authenticate: login });
  await using proxy = await flakyProxy(server.url, losingFirstReplies());
  const { troupe } = server;
  const undone = [];
  const book = probe("book", { approval: true, undo: () => void undone.push(1) });
  troupe.member("booker", { tools: [book], expose: true });
  const client = createClient({ url: proxy.url, headers: () => ({ "x-login": "ann acme approver" }) });
  const operator = createClient({ url: proxy.url, headers: { "x-login": "olga acme operator" } });
  const events = [];
  const options = { onEvent: (event) => events.push(event) };

  const { runId } = await client.run("booker", "go", options).result;
  assert.deepEqual(await client.send(runId, "By the window."), { readBy: null });
  assert.equal((await client.answer(runId, { approved: true }, options).result).status, "failed");
  const asked = troupe.requests.length;
  assert.equal((await client.resume(runId, options).result).status, "failed");
  assert.equal(troupe.requests.length, asked + 1);
  isDown = false;
  await troupe.resume(runId, options).result;
  const fork = await operator.fork(runId, { at: 1 }).result;
  assert.equal(fork.status, "waiting");
  assert.equal((await operator.cancel(fork.runId)).status, "cancelled");
  assert.equal((await troupe.runs.list()).length, 2);
  await operator.runs.delete(fork.runId);
  await assert.rejects(
    createClient({ url: server.url, headers: { "x-login": "olga - operator" } }).runs.delete(fork.runId),
    { status: 404 },
  );
  assert.deepEqual((await operator.undo(runId, options).result).undone, ["book"]);

  const stored = await Array.fromAsync(troupe.runs.events(runId));
  assert.deepEqual(recorded(events).map(({ seq }) => seq), stored.map(({ seq }) => seq));
  const messages = stored.filter(({ type }) => type === "message.received");
  assert.deepEqual([book.calls.length, undone.length, messages.length], [1, 1, 1]);
});

Deno.test("signals, and a message that answers a question, count once where their replies are lost", async () => {
  await using server = await served();
  await using proxy = await flakyProxy(server.url, losingFirstReplies());
  server.troupe.workflow(workflow({
    name: "order",
    run: async (_input, ctx) => [
      await ctx.ask("Which?"),
      await ctx.ask("Sure?"),
      await ctx.waitFor("paid"),
      await ctx.waitFor("paid", { key: "7" }),
      await ctx.waitFor("paid", { key: "7" }),
    ],
  }));
  const client = createClient({ url: proxy.url });
  const { runId } = await client.run("order", "go", { session: "s" }).result;
  const joined = client.run("order", "Number 7.", { session: "s" });
  const types = (await Array.fromAsync(joined)).map(({ type }) => type);
  assert.deepEqual([joined.id, types], [runId, [
    "run.resumed",
    "approval.resolved",
    "approval.requested",
    "run.waiting",
  ]]);
  await client.answer(runId, { value: "Yes." }).result;
  assert.equal((await client.signal(runId, "paid", { sum_due: 1 }).result).status, "waiting");
  await client.publish("paid", "7", 2);
  await until(async () => (await client.runs.get(runId)).status === "waiting");
  assert.deepEqual(await client.signal(runId, "paid", 3).output(), [
    "Number 7.",
    "Yes.",
    { sum_due: 1 },
    2,
    3,
  ]);
});

Deno.test("text that streams while the connection is down is neither lost nor doubled", async () => {
  const { replies, team } = dictated();
  await using server = await served({ team });
  await using proxy = await flakyProxy(server.url);
  const run = createClient({ url: proxy.url }).run("editor", "go");
  let text = "";
  const reading = (async () => {
    for await (const piece of run.chunks()) text += piece;
  })();
  await until(() => replies.length);
  replies[0].text("One ");
  await until(() => text === "One ");
  proxy.cutAll();
  replies[0].text("two ");
  await until(() => text === "One two ");
  replies[0].text("three ");
  await until(() => text === "One two three ");
  proxy.cutAll();
  replies[0].text("four.");
  replies[0].end();
  await reading;
  assert.equal(text, "One two three four.");
});

Deno.test("events come whole and in order through a connection that is cut again and again", async () => {
  await using server = await served();
  const { runId } = await server.troupe.run("review", "go").result;
  await using proxy = await flakyProxy(server.url, () => proxy.requests.length < 5 ? 900 : undefined);
  const events = await Array.fromAsync(createClient({ url: proxy.url }).runs.events(runId, { follow: true }));
  assert.deepEqual(events, asJson(await Array.fromAsync(server.troupe.runs.events(runId))));
  assert.ok(proxy.requests.length > 2);
});

Deno.test("a run is followed across a restart of its server, where the text of a broken reply is void", async () => {
  await using folder = await tempFolder();
  const { replies, team } = dictated();
  const start = () =>
    serve(async () => {
      const troupe = await teamWith([], { ...team, store: folder.file("runs.db") });
      troupe.member("editor");
      return troupe;
    }, { port: 0, graceMs: 0 });
  await using first = await start();
  await using proxy = await flakyProxy(first.url);
  const run = createClient({ url: proxy.url }).run("editor", "go");
  const chunks = run.chunks()[Symbol.asyncIterator]();
  await until(() => replies.length);
  replies[0].text("Void");
  assert.equal((await chunks.next()).value, "Void");
  await first.close();
  await using second = await start();
  proxy.target = second.url;
  await until(() => replies.length === 2);
  replies[1].text("Whole.");
  replies[1].end();
  await assert.rejects(chunks.next(), { code: "stream_interrupted" });
  assert.equal(await run.text(), "Whole.");
});

Deno.test("a signal cancels a client's run, and stops a follower without cancelling", async () => {
  await using server = await served();
  const client = createClient({ url: server.url });
  const [leaving, cancelling] = [new AbortController(), new AbortController()];
  const run = client.run("editor", "hang", { signal: cancelling.signal });
  await run.accepted;
  for await (const _ of client.runs.events(run.id, { follow: true, signal: leaving.signal })) leaving.abort();
  await until(() => server.troupe.requests.length);
  assert.equal((await client.runs.get(run.id)).status, "running");
  cancelling.abort();
  assert.equal((await run.result).status, "cancelled");
});

Deno.test("a refusal names its cause and is not sent again, and a server that stays away is given up", async () => {
  await using server = await served({ authenticate: login });
  await using proxy = await flakyProxy(server.url);
  const as = (who: string) => createClient({ url: proxy.url, headers: { "x-login": who }, retries: 1 });
  const ann = as("ann acme");
  const { runId } = await ann.run("clerk", "pay").result;
  proxy.requests.length = 0;
  await assert.rejects(as("").runs.get(runId), { name: "RequestError", status: 401 });
  await assert.rejects(Array.fromAsync(as("bob acme").runs.events(runId)), {
    status: 404,
    code: "not_found",
  });
  await assert.rejects(ann.run("nobody", "go").accepted, /There is no agent or workflow "nobody"/);
  await assert.rejects(ann.send(runId, " "), ({ errors }: RequestError) => errors[0].path[0] === "message");
  await assert.rejects(ann.answer(runId, { approved: true }).result, { status: 403 });
  await assert.rejects(ann.queue.submit("clerk", "go", { priority: 9 }), { status: 403 });
  assert.equal(proxy.requests.length, 7);

  await assert.rejects(ann.run("clerk", "go", { sessionId: "s" }).result, /no key "sessionId".* session,/);
  await assert.rejects(ann.runs.list({ userId: "bob" }), /no key "userId"/);
  await assert.rejects(ann.answer(runId, { approved: true }, { idempotencyKey: "k" }).result, /wait's id/);
  await assert.rejects(ann.runs.get(".."), /Expected an id/);
  assert.throws(() => createClient({ url: proxy.url, key: "x" }), /no key "key"/);
  assert.equal(proxy.requests.length, 7);

  proxy.fault = () => "unsent";
  await assert.rejects(ann.queue.submit("clerk", "go"), { status: 0, code: "unreachable" });
  proxy.requests.length = 0;
  await assert.rejects(ann.request("POST", "/v1/responses", { body: {} }), { status: 0 });
  assert.equal(proxy.requests.length, 1);
});
