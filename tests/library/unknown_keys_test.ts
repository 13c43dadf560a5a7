import assert from "node:assert/strict";
import { createActor, createMachine, toPromise } from "xstate";
import { createHandler, serve } from "../../apps/server/mod.ts";
import { Budget, checkConfig, createTroupe, effect, step } from "../../mod.ts";
import { evaluate, explore } from "../../testing/mod.ts";
import { callsThenDone, probe, teamWith, until } from "../support/team.ts";

const refusal = (key, meant?) => ({
  code: "config_invalid",
  message: new RegExp(`There is no key "${key}"\\.${meant ? ` Did you mean "${meant}"` : ""}`),
});
const run = () => {};

Deno.test("every method that gives a run rejects its result for an unknown option, and does not throw", async () => {
  await using troupe = await teamWith(() => "done");
  troupe.member("a");
  const slip = { limit: { tokens: 1 } };
  const runs = [
    troupe.run("a", "go", slip),
    troupe.resume("r", slip),
    troupe.answer("r", { approved: true }, slip),
    troupe.signal("r", "paid", null, slip),
    troupe.undo("r", slip),
    troupe.fork("r", { at: 1, ...slip }),
    troupe.sessions.compact("s", "a", slip),
  ];
  for (const { result } of runs) await assert.rejects(result, refusal("limit", "limits"));
  await assert.rejects(troupe.replay("", { tool: [] }).result, refusal("tool", "tools"));
  await assert.rejects(troupe.run("a", "go", { userId: "ada" }).result, refusal("userId", "user"));
  await assert.rejects(troupe.run("a", "go", { sessionId: "s" }).text(), refusal("sessionId", "session"));
  await assert.rejects(troupe.run("a", "go", { runID: "r" }).accepted, refusal("runID", "runId"));
  await assert.rejects(troupe.run("a", "go", { limits: { cost: 1 } }).result, refusal("cost"));
  await assert.rejects(
    troupe.run("a", "go", { budget: new Budget({ token: 1 }) }).result,
    refusal("token", "tokens"),
  );
  assert.deepEqual([troupe.requests, await troupe.runs.list()], [[], []]);
});

Deno.test("the other methods and entry points refuse an unknown option", async () => {
  await using troupe = await teamWith(() => "done");
  troupe.member("a");
  const { runs, sessions, queue } = troupe;
  const slip = { userId: "ada" };
  const calls = [
    () => troupe.reply("a", "go", slip),
    () => troupe.batch("a", [], { out: "never.jsonl", ...slip }),
    () => troupe.usage({ by: "name", ...slip }),
    () => troupe.model("scripted/model").complete("go", slip),
    () => runs.list(slip),
    () => sessions.get("s", slip),
    () => sessions.list(slip),
    () => sessions.delete("s", slip),
    () => queue.submit("a", "go", slip),
    () => queue.answer("r", slip),
    () => queue.signal("r", "paid", null, slip),
    () => queue.resume("r", slip),
    () => queue.fork("r", { at: 1, ...slip }),
    () => queue.work(slip),
    () => evaluate(troupe, {}, slip),
    () => explore(troupe, "a", { invariant: run, ...slip }),
    () => serve(() => Promise.resolve(troupe), { port: 0, ...slip }),
  ];
  for (const call of calls) await assert.rejects(call, refusal("userId"), String(call));
  assert.throws(() => runs.events("r", slip), refusal("userId"));
  assert.throws(() => createHandler(troupe, { apikey: "k" }), refusal("apikey", "apiKey"));
  assert.throws(() => effect("e", run, { retry: 1 }), refusal("retry"));
  assert.throws(() => troupe.model({ id: "scripted/model", maxToken: 1 }), refusal("maxToken", "maxTokens"));
  assert.deepEqual(troupe.requests, []);
});

Deno.test("an answer with a misspelt key leaves the call waiting", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]));
  const pay = probe("pay", { approval: true });
  await troupe.run(troupe.member("a", { tools: [pay] }), "go", { runId: "r" }).result;
  await assert.rejects(troupe.answer("r", { approved: true, args: { cents: 1 } }).result, refusal("args"));
  assert.deepEqual([pay.calls, (await troupe.runs.get("r")).status], [[], "waiting"]);
});

Deno.test("an actor fails on an unknown key in its input, and ignores an answer that has one", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]));
  const pay = probe("pay", { approval: true });
  const src = troupe.member("a", { tools: [pay] });
  const parent = createMachine({
    initial: "asking",
    context: {},
    states: {
      asking: {
        invoke: {
          src,
          input: { userId: "ada" },
          onError: { target: "failed", actions: ({ event }) => errors.push(event.error) },
        },
      },
      failed: { type: "final" },
    },
  });
  const errors = [];
  await toPromise(createActor(parent).start());
  assert.match(errors[0].message, refusal("userId", "user").message);

  const actor = createActor(src, { input: { message: "go" } }).start();
  await until(() => actor.getSnapshot().matches("waiting"));
  actor.send({ type: "troupe.answer", approved: true, argument: {} });
  await until(() => troupe.warnings.length);
  assert.match(troupe.warnings[0], refusal("argument", "arguments").message);
  assert.deepEqual(pay.calls, []);
  actor.send({ type: "troupe.answer", approved: true });
  assert.equal((await toPromise(actor)).content, "done");
});

Deno.test("createTroupe refuses an unknown key at any depth", async () => {
  const plugin = (parts) => ({ plugins: [{ name: "p", ...parts }] });
  const slips = [
    [{ policy: [] }, "policy"],
    [{ limits: { max_steps: 1 } }, "max_steps", "maxSteps"],
    [{ model: { id: "local/rules", temprature: 0 } }, "temprature", "temperature"],
    [{ defaultModel: { id: "local/rules", temprature: 0 } }, "temprature", "temperature"],
    [{ providers: { lab: { baseURL: "http://127.0.0.1" } } }, "baseURL", "baseUrl"],
    [{ providers: { lab: { prices: { m: { input: 1, outputs: 1 } } } } }, "outputs", "output"],
    [{ mcpServers: { files: { command: "x", arg: [] } } }, "arg", "args"],
    [{ mcpServers: { files: { url: "http://127.0.0.1", oauth: { scopes: "a" } } } }, "scopes", "scope"],
    [{ policies: [{ tool: "pay", require: "approval" }] }, "require", "requires"],
    [{ schedules: [{ name: "s", cron: "@daily", run: "a", timeZone: "UTC" }] }, "timeZone", "timezone"],
    [{ budgets: [{ name: "b", tokens: 1, periods: "day" }] }, "periods", "period"],
    [plugin({ guardrail: run }), "guardrail"],
    [plugin({ middleware: { model: run, tools: run } }), "tools", "tool"],
    [plugin({ tools: [probe("pay", { needsApproval: true })] }), "needsApproval"],
    [plugin({ steps: [{ name: "s", run, retry: 1 }] }), "retry"],
    [
      plugin({ providers: [{ name: "lab", stream: run, defaultmodel: "m" }] }),
      "defaultmodel",
      "defaultModel",
    ],
  ];
  for (const [options, key, meant] of slips) await assert.rejects(createTroupe(options), refusal(key, meant));
  assert.match((await checkConfig({ policy: [] })).errors[0].message, /no key "policy"/);
});

Deno.test("an unknown key in a definition stops its run, and is named by its path", async () => {
  await using troupe = await teamWith(() => "done");
  troupe.member("a");
  const slips = [
    [troupe.member("b", { approvals: [] }), "agents.b", "approvals"],
    [troupe.member("c", { context: { maxTurn: 1 } }), "agents.c.context", "maxTurn"],
    [troupe.member("d", { fallback: [{ id: "scripted/m", top_p: 1 }] }), "agents.d.fallback.0", "top_p"],
    [troupe.member("e", { tools: [probe("pay", { aproval: true })] }), "agents.e.tools.0", "aproval"],
    [troupe.sequential("f", [step({ name: "s", run, approval: true })]), "functions.s", "approval"],
    [troupe.loop("g", ["a"], { untill: "true" }), "workflows.g", "untill"],
    [
      troupe.graph("h", { entry: "a", edges: [{ from: "a", to: "a", if: "false" }] }),
      "workflows.h.edges.0",
      "if",
    ],
    [
      troupe.graph("i", { entry: "a", edges: [{ from: "a", to: ["a"], route: run, when: "false" }] }),
      "workflows.i.edges.0",
      "when",
    ],
    [troupe.dag("j", [{ name: "a", need: [] }]), "workflows.j.steps.0", "need"],
  ];
  for (const [runnable, path, key] of slips) {
    await assert.rejects(troupe.run(runnable, "go").result, {
      code: "config_invalid",
      message: new RegExp(`^${path}: There is no key "${key}"`),
    });
  }
  assert.equal((await troupe.check()).errors.length, slips.length);
  assert.deepEqual(troupe.requests, []);
});

Deno.test("an instance of a class may keep state, and a key with no value is no slip", async () => {
  class Counter {
    name = "count";
    description = "Counts.";
    total = 0;
    run() {
      return ++this.total;
    }
  }
  const counter = new Counter();
  await using troupe = await teamWith(callsThenDone(["count"]));
  const flow = troupe.sequential("w", [troupe.member("a", { tools: [counter] })]);
  assert.equal(await troupe.run(flow, "go", { userId: undefined }).text(), "done");
  assert.equal(counter.total, 1);
});
