import assert from "node:assert/strict";
import { Budget, LLMProviderError, NotDoneError } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { storeTest } from "../../support/stores.ts";
import { lastText, pause, probe, resultsIn, until, untilAborted, who } from "../../support/team.ts";
import { ANY, code, codeOf, crashing, kinds, outcome, restarting } from "./support.ts";

const startsAndWaits = async (_input, ctx) => (await ctx.start("child", { n: 1 })).result();
const asks = (_input, ctx) => ctx.ask("Well?");

/** The function `w` may start the function `child` and the agent `a`. */
function family(parent, child, { uses = [], undo = false, ...options } = {}) {
  const site = restarting((team) => {
    team.member("a");
    code(team, "child", uses, child);
    code(team, "w", ["child", "a", ...uses], parent, { undo });
  }, options);
  const children = () =>
    site.use(async (team) => (await team.runs.list()).filter(({ parent }) => parent?.started));
  return { ...site, children, child: async () => (await children())[0] };
}

/** An agent `w` that makes these calls in turn, and then says its last result. Its `clerk` answers as told. */
function office(turns, clerk, { tools = [], ...options } = {}) {
  const script = (request, signal) => {
    if (who(request) === "clerk") return clerk(request, signal);
    const calls = turns[request.messages.filter(({ role }) => role === "assistant").length];
    return calls
      ? { calls: typeof calls === "function" ? calls(resultsIn(request)) : calls }
      : lastText(request);
  };
  return restarting((team) => {
    team.member("clerk", { tools });
    team.member("w", { canSpawn: ["clerk"] });
  }, { script, ...options });
}
const START = ["start_clerk", { query: "count" }];
const WAIT = ["wait_for_runs"];

storeTest(
  "a child has its parent's user and labels, is listed with it, and gives its output",
  async (store) => {
    const site = family(
      async (_input, ctx) => {
        const runs = [await ctx.start("child", { n: 1 }), await ctx.start("a", "go")];
        return [runs.map(({ id }) => id), await Promise.all(runs.map((run) => run.result()))];
      },
      ({ n }, ctx) => ctx.step("s", ({ userId, labels }) => [n, userId, labels]),
      { store },
    );
    const labels = { tenant: "x" };
    const [ids, results] = outcome(await site.run("r", { user: "ann", labels }));
    assert.deepEqual(results, [[1, "ann", labels], "a spoke"]);
    assert.deepEqual(
      (await site.children()).map((run) => [run.runId, run.parent.runId, run.userId, run.labels]).sort(),
      ids.map((id) => [id, "r", "ann", labels]).sort(),
    );
  },
);

Deno.test("result gives null for a child that returned nothing, and throws for one that failed", async () => {
  assert.equal(outcome(await family(startsAndWaits, async () => {}).run()), null);
  const catches = (input, ctx) => startsAndWaits(input, ctx).catch((error) => error.message);
  assert.match(outcome(await family(catches, () => assert.fail("Boom.")).run()), /Boom/);
});

storeTest("a parent that waits for its child holds no process, and goes on when that ends", async (store) => {
  const site = family(startsAndWaits, asks, { store });
  const { waiting: [{ kind, childId }] } = await site.run();
  assert.deepEqual([kind, await site.use(async (team) => (await team.store.get("r")).lease)], [
    "child",
    null,
  ]);
  assert.deepEqual(kinds(await site.resume()), ["child"]);
  await assert.rejects(site.answer({ approved: true }));
  await site.answer({ value: "yes" }, childId);
  assert.equal(outcome(await site.get()), "yes");
});

Deno.test("a parent does not end before its child, whether it returns or throws", async () => {
  for (const [end, expected] of [[() => "done", "completed"], [() => assert.fail("No."), "failed"]]) {
    const site = family((_input, ctx) => ctx.start("child").then(end), asks);
    assert.deepEqual(kinds(await site.run()), ["child"]);
    await site.answer({ value: "yes" }, (await site.child()).runId);
    assert.equal((await site.get()).status, expected);
  }
});

Deno.test("a child works while its parent waits for something else, and a start that is not awaited counts", async () => {
  const slow = (_input, ctx) => ctx.step("s", () => pause(20).then(() => 5));
  const site = family(async (_input, ctx) => {
    const child = await ctx.start("child");
    return [await ctx.waitFor("go"), await child.result(), await child.result()];
  }, slow);
  assert.deepEqual([kinds(await site.run()), outcome(await site.child())], [["signal"], 5]);
  assert.deepEqual(outcome(await site.signal("go", 1)), [1, 5, 5]);
  const hasty = family((_input, ctx) => Promise.resolve(void ctx.start("child")), slow);
  assert.deepEqual([(await hasty.run()).status, outcome(await hasty.child())], ["completed", 5]);
});

Deno.test("a prune keeps the result of a child whose parent has yet to read it", async () => {
  const site = family(async (_input, ctx) => {
    const child = await ctx.start("a", "go");
    await ctx.waitFor("go");
    return await child.result();
  }, asks);
  await site.run();
  await site.prune();
  assert.equal(outcome(await site.signal("go")), "a spoke");
});

Deno.test("a function cancels its child, and a child's cancel is a failure that it can catch", async () => {
  const cancels = family(async (_input, ctx) => {
    const child = await ctx.start("child");
    await child.cancel();
    await child.cancel();
    return await child.result().catch(codeOf);
  }, asks);
  assert.deepEqual([outcome(await cancels.run()), (await cancels.child()).status], [
    "step_failed",
    "cancelled",
  ]);
  const site = family((input, ctx) => startsAndWaits(input, ctx).catch(codeOf), asks);
  await site.cancel((await site.run()).waiting[0].childId);
  assert.equal(outcome(await site.get()), "step_failed");
});

Deno.test("a cancel of the parent reaches a child that waits or works, and a resume takes both up", async () => {
  const site = family(startsAndWaits, asks);
  await site.run();
  assert.deepEqual([(await site.cancel()).status, (await site.child()).status], ["cancelled", "cancelled"]);
  assert.deepEqual([kinds(await site.resume()), kinds(await site.child())], [["child"], ["question"]]);

  let hasBegun = false;
  const busy = family(
    startsAndWaits,
    (_input, ctx) => ctx.step("s", ({ signal }) => (hasBegun = true, untilAborted(signal))),
  );
  await using team = await busy.open();
  team.run("w", "go", { runId: "r" });
  await until(() => hasBegun);
  assert.deepEqual([(await team.cancel("r")).status, (await busy.child()).status], [
    "cancelled",
    "cancelled",
  ]);
});

Deno.test("a cancel of a fork leaves its source's child alone", async () => {
  const site = family(startsAndWaits, asks);
  await site.run();
  const at = (await site.store.entries("r")).find(({ type }) => type === "wait.opened").seq;
  await site.use((team) => team.fork("r", { at, runId: "f" }).result);
  await site.cancel("f");
  assert.deepEqual([(await site.child()).status, (await site.get()).status], ["waiting", "waiting"]);
});

Deno.test("an undo of the parent reaches its child, in order", async () => {
  const log = [];
  const book = (ctx, name) => ctx.step(name, () => {}, { undo: () => log.push(name) });
  const parent = async ({ fails }, ctx) => {
    await book(ctx, "before");
    await ctx.start("child", { fails });
    await book(ctx, "after");
    await ctx.waitFor("go");
    assert.ok(!fails);
  };
  const child = ({ fails }, ctx) => book(ctx, "child").then(() => fails && ctx.waitFor("never"));
  for (const fails of [false, true]) {
    const site = family(parent, child, { undo: true });
    await site.run("r", { variables: { fails } });
    assert.equal((await site.signal("go")).status, fails ? "failed" : "completed");
    if (!fails) await site.undo();
    assert.deepEqual([log.splice(0), (await site.child()).undone], [["after", "child", "before"], ["child"]]);
  }
});

Deno.test("a child's undo that fails stops its parent's, and is tried again", async () => {
  let tries = 0;
  const undo = () => tries++ || Promise.reject(new NotDoneError("Not now."));
  const site = family(startsAndWaits, (_input, ctx) => ctx.step("s", () => {}, { undo }));
  await site.run();
  assert.equal(outcome(await site.undo()), "undo_failed");
  assert.deepEqual([(await site.undo()).status, tries], ["completed", 2]);
});

Deno.test("a parent's undo waits for a child whose undo waits for a person", async () => {
  let tries = 0;
  const undo = () => assert.ok(tries++, "The reply was lost.");
  const site = family(startsAndWaits, (_input, ctx) => ctx.step("s", () => {}, { undo }));
  await site.run();
  assert.equal(outcome(await site.undo()), "undo_failed");
  assert.deepEqual([kinds(await site.undo()), kinds(await site.child())], [["child"], ["in_doubt"]]);
  await site.answer({ approved: true }, (await site.child()).runId);
  assert.deepEqual([(await site.get()).status, tries], ["completed", 2]);
});

Deno.test("an outage in a child stops its parent, and a resume of the parent mends both", async () => {
  let isDown = true;
  const script = () => isDown ? new LLMProviderError("Down.") : "up";
  const site = family(
    async (_input, ctx) => (await ctx.start("a", "go")).result().catch(() => "caught"),
    asks,
    { script },
  );
  assert.equal(outcome(await site.run()), "provider_unavailable");
  isDown = false;
  assert.deepEqual([outcome(await site.resume()), (await site.children()).length], ["up", 1]);
});

Deno.test("a parent and its children share one budget", async () => {
  const site = family(async (_input, ctx) => {
    for (let count = 0; count < 6; count++) await (await ctx.start("a", "go")).result();
  }, asks);
  assert.equal(outcome(await site.run("r", { limits: { tokens: 40 } })), "budget_exceeded");
  assert.ok(site.requests.length <= 3, `${site.requests.length} replies of 15 tokens`);
  assert.equal((await site.resume("r", { limits: { tokens: 100_000 } })).status, "completed");
  assert.equal(site.requests.length, 6);
});

Deno.test("a budget that a run shares with others reaches its children", async () => {
  const site = family(async (_input, ctx) => (await ctx.start("a", "go")).result(), asks);
  assert.equal(outcome(await site.run("r", { budget: new Budget({ tokens: 1 }) })), "budget_exceeded");
});

Deno.test("a child's failure does not fail a parent that never asks for its result", async () => {
  const site = family((_input, ctx) => ctx.start("child").then(() => "done"), () => assert.fail("No."));
  assert.deepEqual([outcome(await site.run()), (await site.child()).status], ["done", "failed"]);
});

Deno.test("a resume after a cancel leaves a child cancelled that the function had cancelled", async () => {
  const site = family(async (_input, ctx) => {
    await (await ctx.start("child")).cancel();
    await ctx.waitFor("go");
  }, asks);
  await site.run();
  await site.cancel();
  assert.deepEqual([kinds(await site.resume()), (await site.child()).status], [["signal"], "cancelled"]);
});

Deno.test("a store in memory that keeps few runs keeps a waiting parent's children", async () => {
  const site = family(
    async (_input, ctx) => {
      const runs = await Promise.all([1, 2, 3].map(() => ctx.start("a", "go")));
      return await Promise.all(runs.map((run) => run.result()));
    },
    asks,
    { store: memoryStore({ keepRuns: 1 }) },
  );
  assert.deepEqual(outcome(await site.run()), Array(3).fill("a spoke"));
  assert.equal((await site.store.list({})).length, 4);
  await site.run("next");
  assert.equal(await site.store.get("r"), undefined);
  assert.equal((await site.store.list({})).length, 4);
});

Deno.test("a child that an element of a map has started can be awaited after the map", async () => {
  const site = family(async (_input, ctx) => {
    const runs = await ctx.map([1, 2], (_, ctx) => ctx.start("a", "go"));
    return await Promise.all(runs.map((run) => run.result()));
  }, asks);
  assert.deepEqual(outcome(await site.run()), ["a spoke", "a spoke"]);
});

Deno.test("at_most holds among children that run side by side", async () => {
  const pay = probe("pay", { parameters: ANY, run: () => pause(5) });
  const site = family(
    async (_input, ctx) => {
      await Promise.all([1, 2, 3, 4].map((n) => ctx.start("child", { n })));
    },
    (input, ctx) => ctx.run(pay, input),
    { uses: [pay], policies: [{ tool: "pay", atMost: 2 }] },
  );
  await site.run();
  assert.ok(pay.calls.length >= 1 && pay.calls.length <= 2, `${pay.calls.length} calls`);
});

Deno.test("a child is under its parent's policies, so it is no way around at_most", async () => {
  const pay = probe("pay", { parameters: ANY });
  const site = family(
    async (_input, ctx) => {
      await ctx.run(pay);
      for (const n of [1, 2]) await (await ctx.start("child", { n })).result().catch(codeOf);
    },
    (input, ctx) => ctx.run(pay, input),
    { uses: [pay], policies: [{ tool: "pay", atMost: 2 }] },
  );
  await site.run();
  assert.equal(pay.calls.length, 2);
});

Deno.test("children that start children end at max_depth, and input that does not fit starts none", async () => {
  const site = restarting((team) => {
    team.member("w", { canSpawn: ["w2"] });
    team.member("w2", { canSpawn: ["w3"] });
    team.member("w3");
    code(team, "strict", [], async () => {}, { input: { type: "object", required: ["n"] } });
    code(team, "f", ["strict"], (_input, ctx) => ctx.start("strict", {}).catch((error) => error.message));
  }, {
    limits: { maxDepth: 1 },
    script: (request) => resultsIn(request)[0] ?? { calls: [[request.tools[0].name, { query: "go" }]] },
  });
  await site.run();
  assert.match((await site.store.list({})).find(({ name }) => name === "w2").result.content, /max_depth/);
  assert.match(String(outcome(await site.run("f", {}, "f"))), /\bn\b/);
  assert.equal((await site.store.list({})).length, 3);
});

storeTest("workers see a family through, even one that takes one run at a time", async (store) => {
  const site = family(
    (_input, ctx) => ctx.map([1, 2], async (n, ctx) => (await ctx.start("child", { n })).result()),
    ({ n }, ctx) => ctx.step("s", () => n * 2),
    { store },
  );
  await using team = await site.open();
  const stop = new AbortController();
  const working = team.queue.work({ signal: stop.signal, concurrency: 1 });
  const id = await team.queue.submit("w", "go");
  await until(async () => ["completed", "failed"].includes((await team.runs.get(id)).status));
  stop.abort();
  await working;
  assert.deepEqual(outcome(await team.runs.get(id)), [2, 4]);
});

Deno.test("an agent starts runs at once, and waits for some or all of them", async () => {
  const first = (results) => [["wait_for_runs", { ids: [JSON.parse(results[0]).run_id] }]];
  const site = office(
    [[START, ["start_clerk", { query: "fail" }]], first, [["wait_for_runs", { ids: ["r"] }]], [WAIT]],
    (request) =>
      lastText(request) === "fail"
        ? new LLMProviderError("No.", { code: "provider_rejected" })
        : pause(10).then(() => "forty"),
  );
  assert.equal((await site.run()).status, "completed");
  const [, , some, stray, all] = resultsIn(site.requests.at(-1));
  assert.deepEqual(JSON.parse(some).map(({ answer }) => answer), ["forty"]);
  assert.match(stray, /no run "r"/);
  assert.deepEqual(JSON.parse(all).map(({ status }) => status), ["completed", "failed"]);
});

Deno.test("an agent's wait covers a start in the same reply, and holds no process while its child waits", async () => {
  const pay = probe("pay", { approval: true, undo: () => pay.calls.pop() });
  const site = office([[WAIT, START]], (request) => resultsIn(request)[0] ?? { calls: [["pay"]] }, {
    tools: [pay],
  });
  const { waiting: [{ childId }] } = await site.run();
  await site.answer({ approved: true }, childId);
  assert.match(resultsIn(site.requests.at(-1))[0], /pay ran/);
  assert.deepEqual([(await site.undo()).status, pay.calls], ["completed", []]);
});

Deno.test("never_reaches follows can_spawn", async () => {
  const site = office([], lastText, {
    tools: [probe("pay")],
    policies: [{ from: "w", neverReaches: "pay" }],
  });
  await assert.rejects(site.run(), /w → clerk → pay/);
});

for (
  const [starter, siteOn] of Object.entries({
    "a function": (store) =>
      family(async (_input, ctx) => (await ctx.start("a", "go")).result(), asks, { store }),
    "an agent": (store) => office([[START], [WAIT]], () => "a spoke", { store }),
  })
) {
  Deno.test(`${starter} starts its child once through a crash at each write`, async () => {
    for await (const { store, crash, label } of crashing()) {
      const site = siteOn(store);
      await crash(site, (team) => team.run("w", "go", { runId: "r" }).result);
      const { content } = await (await store.get("r") ? site.resume() : site.run());
      assert.match(content, /a spoke/, label);
      assert.deepEqual((await store.list({})).map(({ status }) => status), ["completed", "completed"], label);
    }
  });
}
