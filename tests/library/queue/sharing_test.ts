import assert from "node:assert/strict";
import { step } from "../../../mod.ts";
import { storeTest } from "../../support/stores.ts";
import { lastText, pause, probe, teamWith, until, untilAborted } from "../../support/team.ts";
import { desk, itemsOf } from "../batch/support.ts";
import { code } from "../functions/support.ts";

const statusesOf = async (troupe) => (await troupe.runs.list()).map(({ status }) => status);

storeTest("a drain takes the highest priority first, and then tenants in turn", async (store) => {
  await using troupe = await teamWith(() => "ok", { store });
  troupe.member("clerk");
  const submit = (text, priority?) =>
    troupe.queue.submit("clerk", text, { labels: { tenant: text }, priority });
  await submit("low", -1);
  for (const text of ["big", "big", "big", "small"]) await submit(text);
  await submit("high", 1);
  assert.deepEqual(await troupe.queue.drain({ concurrency: 1 }), { worked: 6, remaining: 0 });
  const order = troupe.requests.map(lastText);
  assert.deepEqual([order[0], order.slice(1, 3).sort(), order.slice(3)], ["high", ["big", "small"], [
    "big",
    "big",
    "low",
  ]]);
});

storeTest(
  "two workers keep to one limit, and a parent that waits leaves its place to its child",
  async (store) => {
    let [now, most] = [0, 0];
    async function office() {
      const troupe = await teamWith(async () => {
        most = Math.max(most, ++now);
        await pause(10);
        now--;
        return "ok";
      }, { store, concurrency: [{ per: "labels.tenant", max: 1 }] });
      troupe.member("clerk");
      code(troupe, "boss", ["clerk"], async (_input, ctx) => (await ctx.start("clerk", "Go")).result());
      return troupe;
    }
    await using first = await office();
    await using second = await office();
    for (const _ of "abcd") await first.queue.submit("boss", "", { labels: { tenant: "acme" }, priority: 4 });
    await Promise.all([first.queue.drain(), second.queue.drain()]);
    assert.deepEqual([most, await statusesOf(first)], [1, Array(8).fill("completed")]);
    assert.deepEqual((await first.store.list()).map(({ priority }) => priority), Array(8).fill(4));
  },
);

storeTest("a run that is longer than a drain goes on in the next, with nothing in doubt", async (store) => {
  await using troupe = await teamWith([], { store });
  let paid = 0;
  troupe.loop("w", [step({ name: "pay", run: () => pause(50).then(() => void paid++) })], {
    maxIterations: 25,
  });
  const id = await troupe.queue.submit("w");
  let drains = 1;
  while ((await troupe.queue.drain({ timeoutMs: 1500 })).remaining) drains++;
  assert.deepEqual([(await troupe.runs.get(id)).status, paid, drains > 1], ["completed", 25, true]);
});

storeTest("a drain fires timers and schedules, and takes over a dead worker's run", async (store) => {
  const schedules = [{ name: "tick", cron: "* * * * * *", run: "clerk", priority: 2 }];
  await using troupe = await teamWith(() => "ok", { store, schedules });
  troupe.member("clerk");
  code(troupe, "nap", [], (_input, ctx) => ctx.sleep("1s").then(() => "rested"));
  const napping = await troupe.run("nap", "").result;
  await troupe.queue.drain();
  const id = await troupe.queue.submit("clerk");
  await troupe.store.update(id, { version: 1, to: { owner: "dead", ttlMs: -1 } });
  await pause(1000);
  assert.equal((await troupe.queue.drain()).remaining, 0);
  const runs = await troupe.store.list();
  assert.deepEqual([napping.status, new Set(runs.map(({ status }) => status))], [
    "waiting",
    new Set(["completed"]),
  ]);
  assert.equal(runs.find(({ labels }) => labels?.schedule)!.priority, 2);
});

storeTest("a drain leaves what it cannot run, says so, and keeps no timer", async (store) => {
  await using desk = await teamWith([], { store });
  await using stranger = await teamWith([], { store });
  desk.member("clerk");
  const id = await desk.queue.submit("clerk");
  const { setInterval: set, clearInterval: clear } = globalThis;
  const intervals = new Set();
  await stranger.store.cursors.swap("starts the store", undefined, "");
  globalThis.setInterval = (...args) => [...intervals.add(set(...args))].at(-1);
  globalThis.clearInterval = (timer) => clear(timer) ?? intervals.delete(timer);
  const drained = await stranger.queue.drain().finally(() =>
    Object.assign(globalThis, { setInterval: set, clearInterval: clear })
  );
  assert.deepEqual([drained, intervals.size], [{ worked: 0, remaining: 1 }, 0]);
  assert.match(stranger.warnings[0], /lacks "clerk"/);
  assert.deepEqual([(await desk.store.get(id))!.attempts, (await desk.store.entries(id)).length], [0, 1]);
});

Deno.test("a drain ends at its deadline, and only the call that outlasts it is in doubt", async () => {
  await using troupe = await teamWith([{ calls: [["pay"]] }]);
  troupe.member("clerk", { tools: [probe("pay", { run: (_args, { signal }) => untilAborted(signal) })] });
  const id = await troupe.queue.submit("clerk");
  assert.deepEqual(await troupe.queue.drain({ timeoutMs: 1000 }), { worked: 1, remaining: 1 });
  assert.deepEqual(await troupe.queue.drain(), { worked: 1, remaining: 0 });
  assert.equal((await troupe.runs.get(id)).waiting[0].kind, "in_doubt");
});

Deno.test("a run keeps its lease while its worker is slow to ready it", async () => {
  const options = { leaseMs: 300, deps: () => pause(1200) };
  await using slow = await teamWith(() => "ok", options);
  await using other = await teamWith(() => "ok", { store: slow.store });
  for (const troupe of [slow, other]) troupe.member("clerk");
  const id = await slow.queue.submit("clerk");
  const draining = slow.queue.drain();
  await until(async () => (await slow.runs.get(id)).status === "running");
  other.queue.work();
  await draining;
  assert.deepEqual([await statusesOf(slow), other.requests.length], [["completed"], 0]);
});

Deno.test("a batch is below other runs unless it is told otherwise, and a fork keeps its source's priority", async () => {
  const seen = [];
  const note = async () => (seen.push((await troupe.store.list({ status: "running" }))[0].priority), "ok");
  await using office = await desk(note);
  const { troupe, batch, folder } = office;
  await troupe.queue.fork(await troupe.queue.submit("clerk", "Go", { priority: 7 }), { at: 1 });
  await troupe.queue.drain({ concurrency: 1 });
  troupe.queue.work();
  await batch(itemsOf(1), { queue: true });
  await batch(itemsOf(1), { queue: true, priority: 5, out: folder.file("other.jsonl") });
  assert.deepEqual(seen, [7, 7, -1, 5]);
});

Deno.test("a priority, a limit or a time that makes no sense is refused", async () => {
  await using troupe = await teamWith([]);
  troupe.member("clerk");
  for (const priority of [1.5, NaN, "1", 1e9 + 1, null]) {
    await assert.rejects(troupe.queue.submit("clerk", "", { priority }), /priority must be a whole number/);
  }
  for (const timeoutMs of [0, -1, NaN, "9"]) {
    await assert.rejects(troupe.queue.drain({ timeoutMs }), /timeoutMs/);
  }
  const mistakes = [
    [{ per: "tenant", max: 1 }, /Expected user, name or labels\.KEY/],
    [{ per: "user", max: 0 }, /whole number of 1 or more/],
    [{ per: "user" }, /max/],
    [{ per: "user", max: 1, most: 2 }, /most/],
  ];
  for (const [limit, message] of mistakes) {
    for (const options of [{ concurrency: [limit] }, { config: { concurrency: [limit] } }]) {
      await assert.rejects(teamWith([], options), message);
    }
  }
  assert.deepEqual(await statusesOf(troupe), []);
});
