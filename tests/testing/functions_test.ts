import assert from "node:assert/strict";
import { z } from "zod";
import { workflow } from "../../mod.ts";
import { evaluate, explore } from "../../testing/mod.ts";
import { afterTool, probe, resultsIn, teamWith, who } from "../support/team.ts";

const never = () => assert.fail("It ran.");
const count = (done, name) => done.filter((each) => each === name).length;
const payTool = (rest = {}) => probe("pay", { parameters: { type: "object" }, run: never, ...rest });

function declareSettle(team) {
  const reader = team.member("reader", { outputSchema: z.object({ total: z.number() }) });
  const pay = payTool();
  return team.workflow(workflow({
    name: "settle",
    uses: [reader, pay],
    async run(_input, ctx) {
      const { total } = await ctx.run(reader, "read");
      const { ok } = await ctx.ask("Pay it?", { schema: z.object({ ok: z.boolean() }), of: "approver" });
      if (!ok) return "refused";
      await ctx.sleep("1d");
      await ctx.run(pay, { total });
      const bank = await ctx.waitFor("cleared", { key: "A", timeout: "3d" }).catch(() => "late");
      await ctx.step("book", never);
      return `${total} ${bank}`;
    },
  }));
}

/** Starts `payer` twice, and gives what came of each. */
function declareFamily(team, pay, before = async (_ctx) => {}) {
  const payer = workflow({
    name: "payer",
    uses: [pay],
    async run(_input, ctx) {
      await before(ctx);
      await ctx.run(pay, { order: "7" });
      return "paid";
    },
  });
  return team.workflow(workflow({
    name: "boss",
    uses: [payer],
    async run(_input, ctx) {
      const first = await (await ctx.start(payer)).result().catch(() => "failed");
      return [first, await (await ctx.start(payer)).result().catch(() => "failed")];
    },
  }));
}

Deno.test("explore takes each branch of a function, with the answers that fit its question", async () => {
  await using team = await teamWith(never);
  const settle = declareSettle(team);
  const seen = [];
  const options = {
    answers: [{ total: 5 }, { ok: true }, { ok: false }],
    signals: { cleared: ["fine"] },
    maxFaults: 0,
    invariant: ({ done, result }) => void seen.push(`${done}: ${result.output}`),
  };
  assert.deepEqual(await explore(team, settle, options), {
    paths: 3,
    complete: true,
    endings: { completed: 3 },
  });
  assert.deepEqual(seen.sort(), [": refused", "pay,book: 5 fine", "pay,book: 5 late"]);
  await assert.rejects(
    explore(team, settle, { ...options, answers: [{ total: 5 }] }),
    /fits the question "Pay it\?"/,
  );
  const invariant = ({ done }) => count(done, "pay") <= 1 && count(done, "book") <= count(done, "pay");
  const { failure, complete } = await explore(team, settle, { ...options, maxFaults: 1, invariant });
  assert.deepEqual([failure?.trace, complete], [undefined, true]);
});

Deno.test("explore keeps child runs and once keys through a crash", async () => {
  const heard = [];
  const plugins = [{ name: "ears", onEvent: (event) => heard.push(event) }];
  const paysOnce = async (pay, maxFaults) => {
    await using team = await teamWith(never, { plugins });
    const invariant = ({ done }) => count(done, "pay") <= 1;
    return await explore(team, declareFamily(team, pay), { maxFaults, invariant });
  };
  assert.match((await paysOnce(payTool(), 0)).failure.trace, /has done: pay, pay/);
  const { failure, complete, endings, paths } = await paysOnce(payTool({ once: ({ order }) => order }), 1);
  assert.deepEqual([failure?.trace, complete, endings, heard], [undefined, true, { completed: paths }, []]);
  assert.ok(paths > 10);
});

Deno.test("explore leaves a run waiting whose child waits for a signal that never comes", async () => {
  await using team = await teamWith(never);
  const boss = declareFamily(team, payTool(), (ctx) => ctx.waitFor("go"));
  const options = { maxFaults: 0, invariant() {} };
  assert.deepEqual((await explore(team, boss, options)).endings, { waiting: 1 });
  assert.deepEqual((await explore(team, boss, { ...options, signals: { go: [1] } })).endings, {
    completed: 1,
  });
});

Deno.test("an eval gives a function its answers, signals and results, and names what it lacks", async () => {
  await using team = await teamWith(() => '{"total": 5}');
  declareSettle(team);
  const whole = {
    message: "go",
    answers: [{ ok: true }],
    signals: { cleared: "fine" },
    tools: { pay: "ok", book: 1 },
  };
  const { cases } = await evaluate(team, {
    run: "settle",
    cases: [
      { ...whole, id: "whole", expect: ['output == "5 fine"', 'calls.map(c, c.tool) == ["pay", "book"]'] },
      { ...whole, id: "late", signals: {}, expect: ['output == "5 late"'] },
      { ...whole, id: "unasked", answers: [], expect: ["true"] },
      { ...whole, id: "unbooked", tools: { pay: "ok" }, expect: ["true"] },
    ],
  });
  assert.deepEqual(cases.map(({ failures }) => failures), [
    [],
    [],
    ['The question "Pay it?" has no answer. Give one under answers.'],
    ['The step "book" has no result. Give one under tools, or list it under allow.'],
  ]);
});

Deno.test("an eval fences a child run, and counts its calls", async () => {
  await using team = await teamWith((request) =>
    who(request) === "clerk"
      ? afterTool(request) ? "paid up" : { calls: [["pay", { order: "7" }]] }
      : [{ calls: [["start_clerk", { query: "pay" }]] }, {
        calls: [["wait_for_runs"]],
      }][resultsIn(request).length] ??
        resultsIn(request).at(-1)
  );
  team.member("boss", { canSpawn: [team.member("clerk", { tools: [payTool({ approval: true })] })] });
  const expect = ['last.contains("paid up")', 'calls.exists(c, c.tool == "pay" && c.args.order == "7")'];
  const { cases: [given, lacking] } = await evaluate(team, {
    run: "boss",
    cases: [{ id: "given", message: "go", tools: { pay: "ok" }, expect }, {
      id: "lacking",
      message: "go",
      expect,
    }],
  });
  assert.deepEqual([given.failures, given.liveCalls], [[], 5]);
  assert.match(lacking.failures[0], /The call of pay with \{"order":"7"\} has no result/);
  assert.deepEqual(await team.runs.list(), []);
});
