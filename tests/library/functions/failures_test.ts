import assert from "node:assert/strict";
import { LLMProviderError, NotDoneError, step } from "../../../mod.ts";
import { pause, probe, until, untilAborted } from "../../support/team.ts";
import { ANY, code, codeOf, kinds, NUMBER, outcome, restarting, withFunction } from "./support.ts";

const boom = () => {
  throw new Error("Boom.");
};

Deno.test("a failure is thrown at its await, the same live and from the record, and is not tried again", async () => {
  const tool = probe("tool", { run: boom });
  const declared = step({ name: "declared", run: boom });
  const seen = [];
  const site = restarting((team) => {
    code(team, "inner", [], boom);
    code(team, "w", [tool, declared, "inner"], async (_input, ctx) => {
      const note = ({ code, message }) => [code, message];
      const caught = [await ctx.step("inline", boom).catch(note)];
      for (const use of [tool, declared, "inner"]) caught.push(await ctx.run(use).catch(note));
      seen.push(caught);
      await ctx.waitFor("go");
    });
  });
  await site.run();
  assert.equal((await site.signal("go")).status, "completed");
  assert.deepEqual([seen.at(-1), tool.calls.length], [seen[0], 1]);
  for (const [, message] of seen[0]) assert.match(message, /Boom/);
});

Deno.test("a failure that nothing catches runs finally, fails the run, and is tried again by a resume", async () => {
  let isDown = true;
  const before = probe("before");
  const pay = probe("pay", { run: () => isDown ? Promise.reject(new NotDoneError("Down.")) : "paid" });
  const site = withFunction([before, pay], async (_input, ctx) => {
    await ctx.run(before);
    return await ctx.run(pay);
  });
  assert.match((await site.run()).error.message, /Down/);
  isDown = false;
  assert.deepEqual([outcome(await site.resume()), before.calls.length], ["paid", 1]);

  const tidy = probe("tidy");
  const tidying = withFunction([tidy], (_input, ctx) => ctx.step("s", boom).finally(() => ctx.run(tidy)));
  assert.match((await tidying.run()).error.message, /Boom/);
  assert.deepEqual([(await tidying.resume()).status, tidy.calls.length], ["failed", 1]);
});

Deno.test("a caught failure of an unsafe call does not let an equal call run unasked", async () => {
  const pay = probe("pay", { parameters: ANY, run: boom });
  const site = withFunction(
    [pay],
    (_input, ctx) => ctx.run(pay, { n: 1 }).catch(() => ctx.run(pay, { n: 1 })),
  );
  assert.deepEqual([kinds(await site.run()), pay.calls.length], [["in_doubt"], 1]);
});

Deno.test("a tool whose outcome is unknown waits in doubt, and runs no catch", async () => {
  const pay = probe("pay", { timeoutMs: 5, run: (_args, { signal }) => untilAborted(signal) });
  const site = withFunction([pay], (_input, ctx) => ctx.run(pay).catch(() => "caught"));
  assert.deepEqual(kinds(await site.run()), ["in_doubt"]);
  assert.deepEqual([outcome(await site.answer({ value: "paid" })), pay.calls.length], ["paid", 1]);
});

Deno.test("a step with the name of one that threw waits in doubt", async () => {
  let count = 0;
  const site = withFunction(
    [],
    (_input, ctx) => ctx.step("s", boom).catch(() => ctx.step("s", () => ++count)),
  );
  assert.deepEqual([kinds(await site.run()), count], [["in_doubt"], 0]);
  assert.equal(outcome(await site.answer({ approved: true })), 1);
});

Deno.test("a wait, a cancel, a limit and an outage run no catch and no finally", async () => {
  const ran = [];
  let isDown = true;
  const siteOf = (work) =>
    restarting((team) => {
      team.member("a");
      code(team, "w", ["a"], async (_input, ctx) => {
        try {
          return await work(ctx);
        } catch {
          ran.push("catch");
        } finally {
          ran.push("finally");
        }
      });
    }, { script: () => isDown ? new LLMProviderError("Down.") : "up" });

  const waits = siteOf((ctx) => ctx.waitFor("go"));
  assert.deepEqual([(await waits.run()).status, (await waits.cancel()).status], ["waiting", "cancelled"]);
  await siteOf((ctx) => ctx.step("s", ({ signal }) => (ran.push("begun"), untilAborted(signal)))).use(
    async (team) => {
      team.run("w", "go", { runId: "r" });
      await until(() => ran.pop());
      assert.equal((await team.cancel("r")).status, "cancelled");
    },
  );
  const counts = siteOf(async (ctx) => [await ctx.step("s", () => 1), await ctx.step("s", () => 2)]);
  assert.equal(outcome(await counts.run("r", { limits: { maxSteps: 1 } })), "max_steps");
  const asks = [
    siteOf((ctx) => ctx.run("a", "go")),
    siteOf((ctx) => ctx.map([1], (_, ctx) => ctx.run("a", "go"))),
  ];
  for (const site of asks) assert.equal(outcome(await site.run()), "provider_unavailable");
  assert.deepEqual(ran, []);

  isDown = false;
  assert.deepEqual(outcome(await counts.resume("r", { limits: { maxSteps: 2 } })), [1, 2]);
  assert.deepEqual([outcome(await asks[0].resume()), outcome(await asks[1].resume())], ["up", ["up"]]);
  assert.deepEqual(ran, ["finally", "finally", "finally"]);
});

Deno.test("an outage in one branch is mended by a resume, though another branch went on meanwhile", async () => {
  let isDown = true;
  const site = restarting((team) => {
    team.member("a");
    code(
      team,
      "w",
      ["a"],
      (_input, ctx) =>
        Promise.all([
          ctx.run("a", "go"),
          ctx.step("slow", () => pause(20)).then(() => ctx.step("next", () => 2)),
        ]),
    );
  }, { script: () => isDown ? new LLMProviderError("Down.") : "up" });
  assert.equal(outcome(await site.run()), "provider_unavailable");
  isDown = false;
  assert.deepEqual(outcome(await site.resume()), ["up", 2]);
});

Deno.test("max_steps bounds a function that would never end", async () => {
  const tool = probe("tool", { readOnly: true });
  for (const call of [(ctx) => ctx.run(tool), (ctx) => ctx.sleep("1ms"), (ctx) => ctx.run("inner")]) {
    let count = 0;
    const site = restarting((team) => {
      code(team, "inner", [], async () => {});
      code(team, "w", [tool, "inner"], async (_input, ctx) => {
        while (count++ < 50) await call(ctx).catch(() => {});
      });
    }, { limits: { maxSteps: 5 } });
    assert.equal(outcome(await site.run()), "max_steps", String(call));
  }
});

Deno.test("calls side by side end in their recorded order in every replay", async () => {
  const orders = [];
  const site = withFunction([], async (_input, ctx) => {
    const order = [];
    const chain = async (ms) => {
      for (const turn of [0, 1]) {
        await ctx.step("work", () => pause(ms));
        for (let hop = 0; hop < 20 - ms; hop++) await null;
        order.push(`${ms}.${turn}`);
      }
      return ms;
    };
    const chains = [15, 0, 0, 4].map(chain);
    orders.push([await Promise.race(chains), await Promise.all(chains), order]);
    await ctx.waitFor("go");
  });
  await site.run();
  await site.signal("go");
  assert.deepEqual([orders[0][1], orders.at(-1)], [[15, 0, 0, 4], orders[0]]);
});

Deno.test("on return, open waits are withdrawn, and work that has begun is awaited", async () => {
  const done = [];
  const site = withFunction([], (_input, ctx) => {
    ctx.step("slow", () => pause(20).then(() => done.push("slow"))).then(() =>
      ctx.step("more", () => done.push("more"))
    );
    return Promise.race([
      ctx.sleep("3d"),
      ctx.ask("Well?"),
      ctx.waitFor("go"),
      ctx.step("quick", () => "won"),
    ]);
  });
  const result = await site.run();
  assert.deepEqual([outcome(result), result.waiting, done], ["won", [], ["slow"]]);

  const races = withFunction([], (_input, ctx) => Promise.race([ctx.sleep("3d"), ctx.waitFor("go")]));
  assert.deepEqual(kinds(await races.run()).sort(), ["signal", "timer"]);
  assert.equal(outcome(await races.signal("go", 5)), 5);
});

Deno.test("on return, the open waits of a map's elements are withdrawn too", async () => {
  const site = withFunction(
    [],
    (_input, ctx) => Promise.race([ctx.map([1, 2], (n, ctx) => ctx.ask(`${n}?`)), ctx.waitFor("enough")]),
  );
  await site.run();
  assert.equal(outcome(await site.signal("enough", "stopped")), "stopped");
});

Deno.test("on return, a call that still waits for its approval is withdrawn", async () => {
  const pay = probe("pay", { approval: true });
  const site = withFunction([pay], (_input, ctx) => Promise.race([ctx.run(pay), ctx.waitFor("enough")]));
  await site.run();
  assert.deepEqual([outcome(await site.signal("enough", "stopped")), pay.calls], ["stopped", []]);
});

Deno.test("awaiting anything but ctx fails the run the first time", async () => {
  const pay = probe("pay");
  for (
    const body of [
      (ctx) => pause(5).then(() => ctx.run(pay)),
      () => pause(5),
      () => new Promise(() => {}),
      (ctx) => ctx.step("s", () => {}).then(() => pause(5)).then(() => ctx.run(pay)),
      (ctx) => ctx.map([1], (_, ctx) => pause(5).then(() => ctx.run(pay))),
      (ctx) => Promise.all([ctx.step("s", () => pause(40)), pause(2).then(() => ctx.run(pay))]),
      (ctx) => Promise.race([ctx.step("s", () => pause(40)), pause(2)]),
      (ctx) => ctx.step("outer", () => ctx.run(pay), { timeoutMs: 200, readOnly: true }),
    ]
  ) {
    const { error } = await withFunction([pay], (_input, ctx) => body(ctx).catch(() => "caught")).run();
    assert.equal(error?.code, "not_deterministic", String(body));
    assert.match(error.message, /ctx\.step/);
  }
  await pause(10);
  assert.deepEqual(pay.calls, []);
});

Deno.test("other input for a recorded step or tool, or other calls, are a divergence, until the code is restored", async () => {
  const tool = probe("tool", { parameters: ANY });
  const declared = step({ name: "declared", run() {} });
  const original = (ctx, [a, b] = [1, 1]) => ctx.run(tool, { a, z: 0 }).then(() => ctx.run(declared, { b }));
  let body = original;
  const site = withFunction([tool, declared], (_input, ctx) => body(ctx).then(() => ctx.waitFor("go")));
  await site.run();
  for (
    body of [
      (ctx) => original(ctx, [2, 1]),
      (ctx) => original(ctx, [1, 2]),
      (ctx) => ctx.run(declared, { b: 1 }),
    ]
  ) {
    await assert.rejects(site.signal("go"), { code: "replay_divergence" });
    assert.equal((await site.use((team) => team.plan())).runs[0].fits, false);
  }
  body = (ctx) => ctx.run(tool, { z: 0, a: 1 }).then(() => ctx.run(declared, { b: 1 }));
  assert.deepEqual([outcome(await site.signal("go", 1)), tool.calls.length], [1, 1]);
});

Deno.test("an approval does not carry over to other input", async () => {
  const pay = probe("pay", { parameters: ANY, approval: true });
  let amount = 1;
  const site = withFunction([pay], (_input, ctx) => ctx.run(pay, { amount }));
  await site.run();
  amount = 1000;
  await assert.rejects(site.answer({ approved: true }), { code: "replay_divergence" });
  assert.deepEqual(pay.calls, []);
});

Deno.test("a function's tool passes its schema, its approval and the policies", async () => {
  const parameters = { type: "object", properties: { amount: NUMBER }, required: ["amount"] };
  const [pay, verify] = [probe("pay", { parameters, run: ({ amount }) => amount }), probe("verify")];
  const policies = [
    { tool: "pay", after: "verify" },
    { tool: "pay", at_most: 2 },
    { tool: "pay", requires: "approval", when: "args.amount > 10" },
  ].map(({ at_most: atMost, ...rest }) => ({ ...rest, ...atMost && { atMost } }));
  const site = withFunction(
    [pay, verify],
    async (_input, ctx) => {
      const tryPay = (amount) => ctx.run(pay, { amount }).catch((error) => error.message);
      const got = [await tryPay(1)];
      await ctx.run(verify);
      for (const amount of ["lots", 2, 20, 30, 3]) got.push(await tryPay(amount));
      return got;
    },
    {},
    { policies },
  );
  const [{ kind, tool, arguments: shown }] = (await site.run()).waiting;
  assert.deepEqual([kind, tool, shown], ["approval", "pay", { amount: 20 }]);
  await site.answer({ approved: false, reason: "Too much." });
  const got = outcome(await site.answer({ arguments: { amount: 25 } }));
  assert.match(got.join("|"), /^[^|]*verify[^|]*\|[^|]*amount[^|]*\|2\|[^|]*Too much[^|]*\|25\|[^|]*2[^|]*$/);
  assert.deepEqual(pay.calls.map(({ args }) => args.amount), [2, 25]);
});

Deno.test("at_most holds among calls side by side, and a tool that is not enabled does not run", async () => {
  const [pay, off] = [probe("pay", { parameters: ANY }), probe("off", { enabled: () => false })];
  const site = withFunction(
    [pay, off],
    async (_input, ctx) => {
      await ctx.map([1, 2, 3, 4], (n, ctx) => ctx.run(pay, { n }).catch(codeOf));
      await ctx.run(off).catch(codeOf);
    },
    {},
    { policies: [{ tool: "pay", atMost: 2 }] },
  );
  await site.run();
  assert.deepEqual([pay.calls.length, off.calls.length], [2, 0]);
});

Deno.test("an object that only shares its name with a use does not run", async () => {
  const [pay, impostor] = [probe("pay"), probe("pay")];
  await withFunction([pay], (_input, ctx) => ctx.run(impostor)).run();
  assert.deepEqual(impostor.calls, []);
});
