import assert from "node:assert/strict";
import { ago, DAY } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { until } from "../../support/team.ts";
import { crashing, kinds, NUMBER, outcome, restarting, withFunction } from "./support.ts";

/** `w` waits so many times for "paid" with its key. */
const waiter = (options = {}, wait = {}) =>
  withFunction(
    [],
    async ({ key = "A", times = 1 }, ctx) => {
      const got = [];
      while (got.length < times) got.push(await ctx.waitFor("paid", { key, ...wait }));
      return got;
    },
    {},
    options,
  );

const outcomes = async (site, ...ids) => (await Promise.all(ids.map((id) => site.get(id)))).map(outcome);

storeTest("a publish ends every wait with its name and key, and no other", async (store) => {
  const site = waiter({ store });
  for (const [id, key] of [["one", "A"], ["two", "A"], ["other", "B"]]) {
    await site.run(id, { variables: { key } });
  }
  assert.equal((await site.get("one")).waiting[0].signalKey, "A");
  assert.deepEqual(await site.publish("sent", "A", 1), { runIds: [] });
  assert.deepEqual(await site.publish("paid", "A", 2), { runIds: ["one", "two"] });
  assert.deepEqual(await outcomes(site, "one", "two", "other"), [[2], [2], "waiting"]);
  assert.deepEqual(await site.publish("paid", "A", 3), { runIds: [] });
});

storeTest("one that comes first is kept, and each run takes it once", async (store) => {
  const site = waiter({ store });
  for (const payload of [1, 2]) await site.publish("paid", "A", payload);
  assert.deepEqual(outcome(await site.run("one")), [1]);
  assert.equal(outcome(await site.run("three", { variables: { times: 3 } })), "waiting");
  assert.equal(outcome(await site.resume("three")), "waiting");
  await site.publish("paid", "A", 3);
  assert.deepEqual(await outcomes(site, "three"), [[1, 2, 3]]);
});

Deno.test("it is kept for a week", async () => {
  const site = waiter();
  await ago(7.1 * DAY, () => site.publish("paid", "A", "old"));
  await ago(6.9 * DAY, () => site.publish("paid", "A", "recent"));
  assert.deepEqual(outcome(await site.run()), ["recent"]);
});

Deno.test("an idempotency key counts once, and with another payload is a conflict", async () => {
  const site = waiter();
  await site.run("r", { variables: { times: 2 } });
  for (const _ of [1, 2]) await site.publish("paid", "A", { n: 1 }, { idempotencyKey: "k" });
  await assert.rejects(site.publish("paid", "A", { n: 2 }, { idempotencyKey: "k" }), { code: "conflict" });
  await site.run("later", { variables: { times: 2 } });
  assert.deepEqual(await outcomes(site, "r", "later"), ["waiting", "waiting"]);
  await site.publish("paid", "A");
  assert.deepEqual(await outcomes(site, "r"), [[{ n: 1 }, null]]);
});

Deno.test("it reaches only its tenant, or with none, only runs that have none", async () => {
  const site = waiter();
  for (const tenant of ["x", "y"]) await site.run(tenant, { labels: { tenant } });
  await site.run("none", { labels: { desk: "1" } });
  await site.publish("paid", "A", "for x", { labels: { tenant: "x" } });
  assert.deepEqual(await outcomes(site, "x", "y", "none"), [["for x"], "waiting", "waiting"]);
  await site.publish("paid", "A", "for none");
  await site.run("late", { labels: { tenant: "y" } });
  assert.deepEqual(await outcomes(site, "y", "late", "none"), ["waiting", "waiting", ["for none"]]);

  await site.use((team) => team.runs.delete("y"));
  await site.run("y", { labels: { tenant: "z" } });
  assert.deepEqual(await site.publish("paid", "A", "for y", { labels: { tenant: "y" } }), {
    runIds: ["late"],
  });
});

Deno.test("waits of one name in one run each take their own key, and a wait with no key takes none", async () => {
  const site = withFunction(
    [],
    (_input, ctx) =>
      Promise.all([ctx.waitFor("paid"), ctx.map(["A", "B"], (key, ctx) => ctx.waitFor("paid", { key }))]),
  );
  await site.run();
  for (const key of ["B", "A"]) await site.publish("paid", key, key);
  assert.deepEqual(outcome(await site.signal("paid", "plain")), ["plain", ["A", "B"]]);
});

Deno.test("a publish ends both of two waits for its key in one run", async () => {
  const site = withFunction(
    [],
    (_input, ctx) => ctx.map([1, 2], (_, ctx) => ctx.waitFor("paid", { key: "A" })),
  );
  await site.run();
  await site.publish("paid", "A", 5);
  assert.deepEqual(await outcomes(site, "r"), [[5, 5]]);
});

Deno.test("a signal to the run itself ends a wait that has a key", async () => {
  const site = waiter();
  await site.run();
  assert.deepEqual(outcome(await site.signal("paid", 1)), [1]);
});

Deno.test("a payload that does not fit is skipped, and the wait goes on", async () => {
  const site = waiter({}, { schema: NUMBER });
  await site.publish("paid", "A", "early");
  await site.run();
  await site.publish("paid", "A", "lots");
  assert.deepEqual(kinds(await site.get()), ["signal"]);
  await site.publish("paid", "A", 4);
  assert.deepEqual(await outcomes(site, "r"), [[4]]);
});

Deno.test("a publish after the timeout is too late, and does not revive a cancelled run", async () => {
  const site = waiter({}, { timeout: "1d" });
  await ago(2 * DAY, () => site.run("late"));
  await site.run("cancelled");
  await site.cancel("cancelled");
  await site.publish("paid", "A", 1);
  assert.deepEqual(await outcomes(site, "late", "cancelled"), ["wait_timeout", "cancelled"]);
  assert.deepEqual(outcome(await site.resume("cancelled")), [1]);
});

Deno.test("a key in a config is a template, and one that is empty fails the run", async () => {
  const workflows = [{ name: "w", type: "wait", signal: "paid", key: "{{ vars.order }}", output_key: "got" }];
  const site = restarting(() => {}, { config: { agents: [{ name: "a" }], workflows } });
  await site.run("r", { variables: { order: 7 } });
  await site.publish("paid", "7", 20);
  assert.equal((await site.get()).variables.got, 20);
  assert.match((await site.run("empty", { variables: { order: "" } })).error.message, /must be text/);
  assert.equal((await site.run("unset").catch(() => ({ status: "failed" }))).status, "failed");
  await assert.rejects(site.publish("paid", ""), /key/);
  await assert.rejects(site.publish("paid", "7", 1, { label: {} }), /label/);
});

Deno.test("a fork and an import that wait for a key are reached too", async () => {
  const [site, elsewhere] = [waiter(), waiter()];
  await site.run();
  const at = (await site.store.entries("r")).find(({ type }) => type === "wait.opened").seq;
  await site.use((team) => team.fork("r", { at, runId: "f" }).result);
  const exported = await site.use((team) => team.runs.export("r"));
  await elsewhere.use((team) => team.runs.import(exported));
  await elsewhere.resume();
  for (const each of [site, elsewhere]) await each.publish("paid", "A", 1);
  assert.deepEqual([await outcomes(site, "r", "f"), await outcomes(elsewhere, "r")], [[[1], [1]], [[1]]]);
});

storeTest(
  "no signal is lost where it is published as its wait begins, with workers or without",
  async (store) => {
    const site = waiter({ store });
    await using one = await site.open();
    await using two = await site.open();
    const stop = new AbortController();
    const working = two.queue.work({ signal: stop.signal });
    const ids = ["0", "1", "2", "3", "4", "5", "6", "7"];
    await Promise.all(ids.flatMap((key) => {
      const options = { runId: key, variables: { key } };
      return [
        key % 2 ? one.queue.submit("w", "go", options) : one.run("w", "go", options).result,
        until(() => one.store.get(key)).then(() => (key % 4 < 2 ? two : two.queue).publish("paid", key, key)),
      ];
    }));
    for (const id of ids) await until(async () => (await one.runs.get(id)).output?.[0] === id);
    stop.abort();
    await working;
  },
);

Deno.test("a publish that is sent again after a crash at each write counts once", async () => {
  for await (const { store, crash, label } of crashing()) {
    const site = waiter({ store });
    const send = (team) => team.publish("paid", "A", 1, { idempotencyKey: "k" });
    await site.run("r", { variables: { times: 2 } });
    await crash(site, send);
    await site.use(send);
    assert.equal(outcome(await site.resume()), "waiting", label);
    await site.publish("paid", "A", 2);
    assert.deepEqual(await outcomes(site, "r"), [[1, 2]], label);
  }
});
