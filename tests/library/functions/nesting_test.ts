import assert from "node:assert/strict";
import { createActor, setup, toPromise } from "xstate";
import { z } from "zod";
import { step, workflow } from "../../../mod.ts";
import {
  callsThenDone,
  cutAfter,
  entriesIn,
  lastText,
  probe,
  resultsIn,
  teamWith,
} from "../../support/team.ts";
import { ANY, code, kinds, outcome, restarting, withFunction } from "./support.ts";

/** A tool, a step and the options of an inline step, which note what they do and undo. */
function undoables() {
  const log = [];
  const noting = (text) => () => void log.push(text);
  return {
    log,
    tool: probe("tool", { run: noting("tool"), undo: noting("undo tool") }),
    declared: step({ name: "declared", run: noting("declared"), undo: noting("undo declared") }),
    inline: (ctx, n) =>
      ctx.step("inline", () => (log.push(n), n), { undo: ({ result }) => log.push(`undo ${result}`) }),
  };
}

Deno.test("a plugin's function is a step of a config's workflow, and runs one in turn", async () => {
  const total = workflow({
    name: "total",
    uses: ["polish"],
    run: async ({ n }, ctx) => ({ n, text: await ctx.run("polish", await ctx.ask("What?")) }),
  });
  const config = {
    agents: [{ name: "a" }, { name: "b" }],
    workflows: [
      { name: "polish", type: "sequential", steps: ["a"] },
      { name: "w", type: "sequential", steps: ["total", "b"] },
    ],
  };
  const site = restarting(() => {}, {
    config,
    plugins: [{ name: "p", workflows: [total] }],
    script: lastText,
  });
  assert.deepEqual((await site.run("r", { variables: { n: 2 } })).waiting[0].path, ["w", "total"]);
  assert.equal((await site.answer({ value: "hello" })).status, "completed");
  assert.match(JSON.stringify(site.requests[1].messages), /\\"n\\": ?2.*hello/);
});

Deno.test("functions nest, run side by side in a map, and take an error edge", async () => {
  const site = restarting((team) => {
    code(team, "inner", [], async ({ n }, ctx) => n + await ctx.waitFor(`add${n}`), {
      input: z.object({ n: z.number() }),
    });
    code(team, "outer", ["inner"], async (_input, ctx) => {
      const sums = await Promise.all([1, 2].map((n) => ctx.run("inner", { n })));
      throw new Error(`${sums} ${await ctx.run("inner", { n: "x" }).catch((error) => error.message)}`);
    });
    code(team, "sorry", [], ({ error }) => Promise.resolve(error.message));
    team.graph("w", { entry: "outer", edges: [{ from: "outer", to: "sorry", onError: true }] });
  });
  await site.run();
  await site.signal("add2", 20);
  assert.match(outcome(await site.signal("add1", 10)), /11,22 .*input of "inner"/);
});

Deno.test("an agent can call a function, which waits and answers it", async () => {
  const site = restarting((team) => {
    code(team, "quote", [], async (_input, ctx) => ({ price: await ctx.ask("Price?") }));
    team.member("w", { canCall: ["quote"] });
  }, { script: callsThenDone(["handoff_to_quote", { query: "go" }]) });
  assert.deepEqual(kinds(await site.run()), ["question"]);
  assert.equal((await site.answer({ value: "nine" })).content, "done");
  assert.match(resultsIn(site.requests[1])[0], /"price": ?"nine"/);
});

Deno.test("a function is an actor in a user's machine, and streams what its agents say", async () => {
  await using team = await teamWith(() => "two words");
  const work = code(team, "w", [team.member("a")], async ({ n }, ctx) => [n, await ctx.run("a", "go")]);
  let end;
  const machine = setup({ actors: { work } }).createMachine({
    initial: "working",
    states: {
      working: {
        invoke: {
          src: "work",
          input: { message: "go", variables: { n: 1 } },
          onDone: { target: "done", actions: ({ event }) => end = event.output.output },
        },
      },
      done: { type: "final" },
    },
  });
  await toPromise(createActor(machine).start());
  assert.deepEqual(end, [1, "two words"]);
  const words = (await Array.fromAsync(team.run(work, "go"))).filter(({ type }) => type === "text.delta");
  assert.deepEqual(words.map(({ text, path }) => [text, path]), [["two ", ["w", "a"]], ["words", [
    "w",
    "a",
  ]]]);
});

Deno.test("a failure undoes a function's calls newest first, in a later process too", async () => {
  const { log, tool, declared, inline } = undoables();
  const site = withFunction([tool, declared], async (_input, ctx) => {
    await ctx.run(tool);
    await ctx.map([1, 2], (n, ctx) => inline(ctx, n), { concurrency: 1 });
    await ctx.run(declared);
    if (await ctx.waitFor("fails")) throw new Error("No.");
  }, { undo: true });
  const all = ["tool", 1, 2, "declared", "undo declared", "undo 2", "undo 1", "undo tool"];
  await site.run();
  const { status, undone } = await site.signal("fails", true);
  assert.deepEqual([status, undone, log.splice(0)], [
    "failed",
    ["declared", "inline", "inline", "tool"],
    all,
  ]);
  await site.run("good");
  await site.signal("fails", false, "good");
  assert.deepEqual([(await site.undo("good")).status, log], ["completed", all]);
});

Deno.test("an inner function's undo takes back only its own work, and its failure can be caught", async () => {
  const { log, inline } = undoables();
  const site = restarting((team) => {
    code(team, "inner", [], (_input, ctx) => inline(ctx, 2).then(() => assert.fail("No.")), { undo: true });
    code(team, "w", ["inner"], async (_input, ctx) => {
      await inline(ctx, 1);
      await ctx.run("inner").catch(() => {});
      return await ctx.waitFor("go");
    });
  });
  await site.run();
  assert.deepEqual([outcome(await site.signal("go", 1)), log], [1, [1, 2, "undo 2"]]);
});

Deno.test("a fork keeps the dice and the outcomes, and asks before it does again what its source did", async () => {
  const pay = probe("pay");
  const site = withFunction([pay], async (_input, ctx) => {
    const kept = [ctx.random(), await ctx.step("draw", Math.random)];
    return [kept, await ctx.ask("Well?"), await ctx.run(pay)];
  });
  await site.run();
  const [kept] = outcome(await site.answer({ value: "first" }));
  const at = (await site.store.entries("r")).find(({ type }) => type === "action.completed").seq;
  await site.use((team) => team.fork("r", { at, runId: "f" }).result);
  assert.deepEqual([kinds(await site.answer({ value: "second" }, "f")), pay.calls.length], [["approval"], 1]);
  assert.deepEqual(outcome(await site.answer({ approved: true }, "f")), [kept, "second", "pay ran"]);
});

Deno.test("a function's export replays with no call, and goes on from a crash at each entry", async () => {
  const pay = probe("pay", { parameters: ANY, idempotent: true, run: ({ n }) => n });
  const declare = (team) =>
    code(team, "w", [pay, team.member("a")], async (_input, ctx) => {
      const said = await ctx.run("a", "go");
      await ctx.sleep("1ms");
      const paid = await ctx.map([1, 2], (n, ctx) => ctx.run(pay, { n }));
      return [said, paid, ctx.patched("p") && await ctx.step("s", () => 3, { idempotent: true })];
    });
  const site = restarting(declare);
  const expected = ["a spoke", [1, 2], 3];
  await site.run();
  const exported = await site.use((team) => team.runs.export("r"));
  assert.deepEqual(outcome(await site.use((team) => team.replay(exported).result)), expected);
  assert.deepEqual([pay.calls.length, site.requests.length], [2, 1]);
  for (let count = 1; count < entriesIn(exported).length; count++) {
    const later = restarting(declare);
    await later.use((team) => team.runs.import(cutAfter(exported, count)));
    assert.deepEqual(outcome(await later.resume()), expected, `after entry ${count}`);
  }
  assert.equal(new Set(pay.calls.map(({ key }) => key)).size, 2);
});

Deno.test("check, the diagram and never_reaches see all that a function uses", async () => {
  const declare = (team) =>
    code(team, "w", [team.member("a", { tools: [probe("wipe")] }), probe("pay")], async () => {});
  await restarting(declare).use(async (team) => {
    assert.deepEqual((await team.check()).errors, []);
    assert.match(await team.diagram("w"), /\ba\b/);
  });
  for (const [tool, way] of [["wipe", /w → a → wipe/], ["pay", /w → pay/]]) {
    await assert.rejects(restarting(declare, { policies: [{ from: "w", neverReaches: tool }] }).run(), way);
  }
  const config = { agents: [{ name: "a" }], workflows: [{ name: "w", type: "code", run: "a" }] };
  await assert.rejects(restarting(() => {}, { config }).open(), /Declare it in a plugin/);
});
