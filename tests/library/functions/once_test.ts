import assert from "node:assert/strict";
import { z } from "zod";
import { NotDoneError, step } from "../../../mod.ts";
import { storeTest } from "../../support/stores.ts";
import {
  callsThenDone,
  pause,
  probe,
  resultsIn,
  tempFolder,
  until,
  untilAborted,
} from "../../support/team.ts";
import { ANY, code, crashing, kinds, outcome, restarting } from "./support.ts";

const ORDER = { order: "7", amount: 5 };

/** `w` refunds what its variables say, and the agent `a` refunds ORDER. */
function shop(settings = {}, options = {}) {
  const refund = probe("refund", {
    parameters: ANY,
    once: ({ order }) => order,
    run: () => "receipt-31",
    ...settings,
  });
  const site = restarting((team) => {
    team.member("a", { tools: [refund] });
    code(team, "w", [refund], (input, ctx) => ctx.run(refund, { ...ORDER, ...input }));
  }, { script: callsThenDone(["refund", ORDER]), ...options });
  const told = async (runId, options = {}) => {
    await site.run(runId, options, "a");
    return resultsIn(site.requests.at(-1)).at(-1);
  };
  return { ...site, calls: refund.calls, told };
}

const failingFirst = (error, count = 0) => () => count++ ? "receipt-32" : Promise.reject(error);

storeTest("a tool acts once for a key, across runs, turns and pruning", async (store) => {
  const site = shop({}, { store });
  assert.deepEqual([outcome(await site.run("one")), outcome(await site.run("two"))], [
    "receipt-31",
    "receipt-31",
  ]);
  for (const id of ["t1", "t2"]) assert.match(await site.told(id, { session: "s" }), /already.*receipt-31/is);
  assert.match((await site.run("other", { variables: { amount: 6 } })).error.message, /other input/);
  await site.prune();
  const told = await site.told("after");
  assert.ok(/already/i.test(told) && !told.includes("receipt"), told);
  assert.equal((await site.run("one")).status, "completed");
  assert.equal(site.calls.length, 1);
  await site.run("next", { variables: { order: "8" } });
  assert.equal(site.calls.length, 2);
});

storeTest("calls that meet, in processes and on workers, wait for the one under way", async (store) => {
  const site = shop({ run: () => pause(60).then(() => "receipt-31") }, { store });
  await using one = await site.open();
  await using two = await site.open();
  const stop = new AbortController();
  const working = [one, two].map((team) => team.queue.work({ signal: stop.signal }));
  const queued = await Promise.all([one, two, one].map((team) => team.queue.submit("w", "go")));
  const results = await Promise.all([one, two, one, two].map((team) => team.run("w", "go").result));
  for (const id of queued) {
    await until(async () => !["pending", "running"].includes((await one.runs.get(id)).status));
    results.push(await one.runs.get(id));
  }
  stop.abort();
  await Promise.all(working);
  assert.deepEqual([results.map(outcome), site.calls.length], [Array(7).fill("receipt-31"), 1]);
});

Deno.test("a key holds within one run, one reply, a batch and a fork", async () => {
  const site = shop({}, { script: callsThenDone(["refund", ORDER], ["refund", { amount: 5, order: "7" }]) });
  await using team = await site.open();
  await using folder = await tempFolder();
  await team.run("a", "go", { runId: "r" }).result;
  assert.equal(resultsIn(site.requests[1]).filter((text) => text.includes("receipt-31")).length, 2);
  assert.equal((await team.fork("r", { at: 1 }).result).status, "completed");
  code(team, "many", ["w"], (_input, ctx) => ctx.map([1, 2, 3], (_, ctx) => ctx.run("w", { order: "8" })));
  assert.deepEqual(outcome(await team.run("many", "go").result), Array(3).fill("receipt-31"));
  const items = [1, 2, 3].map((id) => ({ id, message: "go", variables: { order: "9" } }));
  assert.equal((await team.batch("w", items, { out: folder.file("out.jsonl") })).completed, 3);
  assert.deepEqual(site.calls.map(({ args }) => args.order), ["7", "8", "9"]);
});

storeTest(
  "another user learns only that it was done, and another tenant has keys of its own",
  async (store) => {
    const site = shop({}, { store });
    await site.run("first", { user: "ann" });
    assert.match(await site.told("bob", { user: "bob" }), /already/i);
    assert.equal(outcome(await site.run("nobody")), null);
    for (const id of ["bob", "nobody"]) {
      assert.doesNotMatch(
        await site.use((team) => team.runs.export(id)),
        /receipt/,
      );
    }
    assert.deepEqual([outcome(await site.run("again", { user: "ann" })), site.calls.length], [
      "receipt-31",
      1,
    ]);
    for (const tenant of ["x", "y"]) await site.run(tenant, { labels: { tenant } });
    await site.run("x2", { labels: { tenant: "x", desk: "2" } });
    assert.equal(site.calls.length, 3);
  },
);

Deno.test("a step's input is what its schema parses, and another user's step completes with no result", async () => {
  let count = 0;
  const ship = step({
    name: "ship",
    input: z.object({ order: z.coerce.string() }),
    output: z.object({ parcel: z.number() }),
    once: ({ order }) => order,
    run: () => ({ parcel: ++count }),
  });
  const site = restarting((team) => {
    team.sequential("w", [ship]);
    code(team, "f", [ship], (input, ctx) => ctx.run(ship, input));
  });
  await site.run("first", { variables: { order: 7, note: "a" } });
  assert.deepEqual((await site.run("second", { variables: { order: "7", more: 1 } })).variables, {
    order: "7",
    more: 1,
    parcel: 1,
  });
  assert.deepEqual(outcome(await site.run("f", { variables: { order: 7 } }, "f")), { parcel: 1 });
  const { status, variables } = await site.run("bob", { user: "bob", variables: { order: 7 } });
  assert.deepEqual([status, variables, count], ["completed", { order: 7 }, 1]);
});

for (const [settles, other] of [["first", "second"], ["second", "first"]]) {
  storeTest(
    `a call that meets a doubt waits in doubt, and settling the ${settles} settles both`,
    async (store) => {
      const site = shop({ run: (_args, { signal }) => untilAborted(signal) }, { store });
      await site.use(async (team) => {
        team.run("w", "go", { runId: "first" });
        await until(() => site.calls.length);
      });
      const doubts = [await site.resume("first"), await site.run("second")];
      assert.deepEqual(doubts.map(kinds), [["in_doubt"], ["in_doubt"]]);
      assert.equal(doubts[1].waiting[0].idempotencyKey, site.calls[0].key);
      assert.equal(outcome(await site.answer({ value: "found" }, settles)), "found");
      const results = [await site.get(other), await site.run("third")];
      assert.deepEqual([results.map(outcome), site.calls.length], [["found", "found"], 1]);
    },
  );

  Deno.test(`a doubt that the ${settles} denies frees the key, and one that it runs again is done for both`, async () => {
    for (const approved of [false, true]) {
      const site = shop({
        run: (_args, { signal }) => site.calls.length > 1 ? "again" : untilAborted(signal),
      });
      await site.use(async (team) => {
        team.run("w", "go", { runId: "first" });
        await until(() => site.calls.length);
      });
      await site.resume("first");
      await site.run("second");
      const results = [await site.answer({ approved }, settles), await site.get(other)];
      assert.deepEqual(results.map(({ status }) => status), Array(2).fill(approved ? "completed" : "failed"));
      assert.deepEqual([outcome(await site.run("third")), site.calls.length], ["again", 2]);
    }
  });
}

Deno.test("a call that threw may have acted, so the next waits in doubt, even once its run is pruned", async () => {
  const site = shop({ run: failingFirst(new Error("Lost.")) });
  assert.equal((await site.run("first")).status, "failed");
  assert.deepEqual(kinds(await site.run("second")), ["in_doubt"]);
  await site.prune();
  assert.deepEqual([kinds(await site.run("third")), site.calls.length], [["in_doubt"], 1]);
  await site.answer({ value: "found" }, "third");
  assert.deepEqual([(await site.get("second")).status, site.calls.length], ["completed", 1]);
});

Deno.test("an idempotent call that meets a doubt goes on under the first call's idempotency key", async () => {
  const site = shop({ idempotent: true, run: failingFirst(new Error("Lost.")) });
  await site.run("first");
  assert.equal(outcome(await site.run("second")), "receipt-32");
  assert.deepEqual(site.calls.map(({ key }) => key), [site.calls[0].key, site.calls[0].key]);
});

storeTest("an undo frees the key, but not the undo of a run that only found it done", async (store) => {
  let undone = 0;
  const site = shop({ undo: () => undone++ }, { store });
  for (const id of ["first", "second"]) await site.run(id);
  await site.undo("second");
  await site.run("third");
  assert.deepEqual([undone, site.calls.length], [0, 1]);
  await site.undo("first");
  await site.prune();
  await site.run("fourth", { variables: { amount: 6 } });
  assert.deepEqual([undone, site.calls.length], [1, 2]);
});

Deno.test("the undo of a fork leaves its source's action, and so its key", async () => {
  let undone = 0;
  const site = shop({ undo: () => undone++ });
  await site.run();
  const at = (await site.store.entries("r")).find(({ type }) => type === "action.completed").seq;
  await site.use((team) => team.fork("r", { at, runId: "f" }).result);
  await site.undo("f");
  await site.run("between");
  assert.deepEqual([undone, site.calls.length], [0, 1]);
});

Deno.test("a denial or a NotDoneError frees the key, and a call that is done needs no approval", async () => {
  const site = shop({ approval: true, run: failingFirst(new NotDoneError("Declined.")) });
  for (const id of ["denied", "declined", "paid", "also"]) {
    await site.run(id, { variables: id === "declined" ? { amount: 6 } : {} });
  }
  await site.answer({ approved: false }, "denied");
  assert.match((await site.answer({ approved: true }, "declined")).error.message, /Declined/);
  for (const id of ["paid", "also"]) {
    assert.equal(outcome(await site.answer({ approved: true }, id)), "receipt-32");
  }
  assert.deepEqual([outcome(await site.run("later")), site.calls.length], ["receipt-32", 2]);
});

Deno.test("the key is that of the arguments which an approver gave", async () => {
  const site = shop({ approval: true });
  await site.run();
  await site.answer({ arguments: { ...ORDER, order: "8" } });
  assert.equal(outcome(await site.run("same", { variables: { order: "8" } })), "receipt-31");
  assert.deepEqual(kinds(await site.run("other")), ["approval"]);
});

Deno.test("a once that gives no text, or throws, lets nothing run", async () => {
  for (const once of [() => undefined, () => "", () => 7, () => assert.fail("No key.")]) {
    const site = shop({ once });
    assert.match((await site.run()).error.message, /must give text|No key/);
    assert.deepEqual(site.calls, []);
  }
});

Deno.test("a call that waits for another can be cancelled", async () => {
  const held = Promise.withResolvers();
  const site = shop({ run: () => held.promise });
  await using team = await site.open();
  const first = team.run("w", "go");
  await until(() => site.calls.length);
  await team.run("w", "go", { runId: "second" }).accepted;
  await pause(10);
  const { status, waiting } = await team.cancel("second");
  held.resolve("receipt-31");
  assert.deepEqual([status, waiting, outcome(await first.result)], ["cancelled", [], "receipt-31"]);
});

Deno.test("a key acts once through a crash at each write", async () => {
  for await (const { store, crash, label } of crashing()) {
    const site = shop({}, { store });
    await crash(site, (team) => team.run("w", "go", { runId: "first" }).result);
    const ids = ["second", ...await store.get("first") ? ["first"] : []];
    await site.run("second");
    for (const id of ids) {
      let result = await site.resume(id);
      if (result.waiting.length) {
        result = await site.answer({ approved: true, ...site.calls.length && { value: "receipt-31" } }, id);
      }
      assert.equal(outcome(result), "receipt-31", `${id} ${label}`);
    }
    await site.prune();
    assert.deepEqual([(await site.run("third")).status, site.calls.length], ["completed", 1], label);
  }
});
