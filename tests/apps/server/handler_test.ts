import assert from "node:assert/strict";
import { createHandler } from "../../../apps/server/mod.ts";
import { callsThenDone, pause, probe, teamWith, until } from "../../support/team.ts";

const statusOf = async (troupe, runId) => (await troupe.runs.get(runId)).status;

Deno.test("a handler's worker starts with its first request", async () => {
  await using troupe = await teamWith(() => "ok");
  troupe.member("clerk");
  const runId = await troupe.queue.submit("clerk", "go");
  const handler = createHandler(troupe);
  await pause(200);
  assert.equal(await statusOf(troupe, runId), "pending");
  await handler(new Request("http://localhost/health"));
  await until(async () => await statusOf(troupe, runId) === "completed");
});

/** A handler on a platform that runs only what `waitUntil` is given. */
function serverless(troupe, options = {}) {
  const kept = [];
  const handler = createHandler(troupe, { ...options, waitUntil: (work) => kept.push(work) });
  return async (path, body) => {
    const post = body && { method: "POST", body: JSON.stringify(body) };
    const headers = { "content-type": "application/json" };
    const text = await (await handler(new Request(`http://localhost${path}`, { ...post, headers }))).text();
    return { text, drains: (await Promise.all(kept.splice(0))).length };
  };
}

Deno.test("with waitUntil, only a request that queues work drains, and no worker stays", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]));
  troupe.member("clerk", { tools: [probe("pay", { approval: true })] });
  const call = serverless(troupe);

  const { text, drains } = await call("/runs", { name: "clerk" });
  const { status, runId, waiting } = await troupe.runs.get(JSON.parse(text).run_id);
  assert.deepEqual([status, drains], ["waiting", 1]);

  const other = await troupe.queue.submit("clerk", "go");
  assert.equal((await call(`/runs/${runId}`)).drains, 0);
  assert.equal((await call("/runs", { name: "nobody" })).drains, 0);
  await pause(200);
  assert.equal(await statusOf(troupe, other), "pending");

  await call(`/runs/${runId}/approvals/${waiting[0].id}`, { approved: true });
  assert.equal(await statusOf(troupe, runId), "completed");
});

Deno.test("with waitUntil, a chat's reply streams while its drain runs", async () => {
  await using troupe = await teamWith(() => "Hello.");
  troupe.member("clerk");
  const messages = [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hi" }] }];
  assert.match((await serverless(troupe)("/ui/clerk", { id: "chat", messages })).text, /Hello\./);
});

Deno.test("a drain of waitUntil hands back the run that outlasts drainTimeoutMs", async () => {
  await using troupe = await teamWith(() => pause(20).then(() => "again"));
  troupe.loop("long", [troupe.member("clerk")], { maxIterations: 90 });
  const { text } = await serverless(troupe, { drainTimeoutMs: 300 })("/runs", { name: "long" });
  assert.equal(await statusOf(troupe, JSON.parse(text).run_id), "pending");
});

Deno.test("a handler refuses options for drains that cannot work", async () => {
  await using troupe = await teamWith([]);
  const waitUntil = () => {};
  assert.throws(() => createHandler(troupe, { waitUntil, worker: false }), /worker: false/);
  assert.throws(() => createHandler(troupe, { drainTimeoutMs: 5 }), /without waitUntil/);
  assert.throws(() => createHandler(troupe, { waitUntil, drainTimeoutMs: 0 }), /above 0/);
});
