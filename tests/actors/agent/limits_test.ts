import assert from "node:assert/strict";
import { Budget } from "../../../mod.ts";
import {
  afterTool,
  callsThenDone,
  lastText,
  pause,
  probe,
  resultsIn,
  says,
  teamWith,
  textsOf,
  untilAborted,
  who,
} from "../../support/team.ts";

const forever = () => ({ calls: [["echo", { text: "again" }]] });
const small = { id: "scripted/model", maxTokens: 100 };

/** Each agent asks the first that it can call, and repeats what it hears. */
const relay = (request) => {
  const [next] = request.tools;
  return afterTool(request) || !next
    ? `${who(request)}: ${lastText(request)}`
    : { calls: [[next.name, { query: "help" }]] };
};

Deno.test("max_steps fails a run, and a higher limit lets it go on from there", async () => {
  await using team = await teamWith(forever);
  const failed = await team.run(
    team.member("a", { tools: ["echo"], maxIterations: 5, allowIncomplete: true }),
    "go",
    { limits: { maxSteps: 2 } },
  ).result;
  assert.deepEqual([failed.status, failed.error.code, failed.stepCount], [
    "failed",
    "max_steps",
    2,
  ]);
  const resumed = await team.resume(failed.runId, { limits: { maxSteps: 50 } })
    .result;
  assert.deepEqual([resumed.status, resumed.stepCount, team.requests.length], [
    "completed",
    5,
    5,
  ]);
});

Deno.test("branches draw on one pool of steps", async () => {
  await using team = await teamWith(forever, { limits: { maxSteps: 7 } });
  const branches = ["a", "b", "c"].map((name) => team.member(name, { tools: ["echo"] }));
  const { error } = await team.run(team.parallel("all", branches), "go").result;
  assert.deepEqual([error.code, team.requests.length], ["max_steps", 7]);
});

Deno.test("timeout_ms ends a run whose model hangs", async () => {
  await using team = await teamWith(
    (_request, signal) => untilAborted(signal),
    { limits: { timeoutMs: 20 } },
  );
  const { status, error } = await team.run(team.member("a"), "go").result;
  assert.deepEqual([status, error.code], ["failed", "timeout"]);
});

Deno.test("a token budget refuses the call that it cannot cover, before it is made", async () => {
  await using team = await teamWith(() => ({
    ...forever(),
    usage: { outputTokens: 100 },
  }));
  const agent = team.member("a", {
    tools: ["echo"],
    model: small,
    maxIterations: 20,
  });
  const { runId, error, usage } = await team.run(agent, "go", {
    limits: { tokens: 800 },
  }).result;
  assert.equal(error.code, "budget_exceeded");
  assert.ok(
    usage.modelCalls > 1 && usage.inputTokens + usage.outputTokens <= 800,
  );
  assert.equal(team.requests.length, usage.modelCalls);
  assert.equal((await team.resume(runId).result).error.code, "budget_exceeded");
  assert.equal(
    (await team.resume(runId, { limits: { tokens: 100_000 } }).result).usage
      .modelCalls,
    20,
  );
});

Deno.test("a call that only the calls in flight block waits for them", async () => {
  let [inFlight, most] = [0, 0];
  await using team = await teamWith(async () => {
    most = Math.max(most, ++inFlight);
    await pause(5);
    inFlight--;
    return "ok";
  }, { limits: { tokens: 190 } });
  const all = team.parallel(
    "all",
    ["a", "b", "c"].map((name) => team.member(name, { model: small })),
  );
  assert.deepEqual([(await team.run(all, "go").result).status, most], [
    "completed",
    1,
  ]);
});

Deno.test("runs that share a budget in dollars never pass it together", async () => {
  const providers = {
    scripted: { prices: { model: { input: 0, output: 10_000 } } },
  };
  await using team = await teamWith(
    () => ({ text: "ok", usage: { outputTokens: 100 } }),
    { providers },
  );
  const [agent, budget] = [
    team.member("a", { model: small }),
    new Budget({ costUsd: 3.5 }),
  ];
  const results = await Promise.all(
    Array.from({ length: 6 }, () => team.run(agent, "go", { budget }).result),
  );
  assert.deepEqual(results.map(({ usage }) => usage.costUsd).filter(Boolean), [
    1,
    1,
    1,
  ]);
  assert.equal(
    results.filter(({ error }) => error?.code === "budget_exceeded").length,
    3,
  );
  assert.equal(budget.spent.costUsd, 3);
});

Deno.test("a limit in dollars on a model with no price is refused before any call", async () => {
  await using team = await teamWith(["never"]);
  await assert.rejects(
    team.run(team.member("a"), "go", { limits: { costUsd: 1 } }).result,
    { code: "config_invalid", message: /price/ },
  );
  assert.deepEqual(team.requests, []);
});

Deno.test("a hand-off gives the callee a fresh conversation, and the trace shows who called whom", async () => {
  await using team = await teamWith(relay);
  const run = team.run(
    team.member("boss", {
      canCall: [team.member("clerk", { description: "Knows orders." })],
    }),
    "secret",
  );
  const events = await Array.fromAsync(run);
  assert.deepEqual([await run.text(), (await run.result).stepCount], [
    "boss: clerk: help",
    3,
  ]);
  assert.deepEqual(textsOf(team.requests[1]), ["help"]);
  assert.match(team.requests[0].tools[0].description, /Knows orders/);
  assert.deepEqual(
    events.filter(({ type }) => type.startsWith("handoff")).map((
      { from, to },
    ) => [from, to]),
    [["boss", "clerk"], ["boss", "clerk"]],
  );
  assert.ok(
    events.some(({ type, path }) => type === "text.delta" && path.join() === "boss,clerk"),
  );
});

Deno.test("a hand-off past max_depth, or back to a caller, is a tool error", async () => {
  await using team = await teamWith(relay);
  const names = ["a", "b", "c", "d", "e"];
  names.forEach((name, index) => team.member(name, { canCall: names.slice(index + 1, index + 2) }));
  assert.match(
    await team.run("a", "go").text(),
    /^a: b: c: d: Error: .*max_depth of 3/,
  );

  team.member("ping", { canCall: ["pong"] });
  team.member("pong", { canCall: ["ping"] });
  assert.match(
    await team.run("ping", "go").text(),
    /^ping: pong: Error: .*cycle: ping > pong > ping/,
  );
  assert.match(
    await team.run("ping", "go", { limits: { cycleDetection: false } }).text(),
    /^ping: pong: ping: pong: Error: .*max_depth/,
  );
});

Deno.test("a callee's failure is its caller's to deal with, but a run's limit ends both", async () => {
  await using team = await teamWith((request) =>
    who(request) === "clerk" ? new Error("out to lunch") : relay(request)
  );
  const boss = team.member("boss", { canCall: [team.member("clerk")] });
  assert.match(
    await team.run(boss, "go").text(),
    /^boss: Error: clerk failed.*out to lunch/,
  );
  assert.equal(
    (await team.run(boss, "go", { limits: { maxSteps: 1 } }).result).error.code,
    "max_steps",
  );
});

Deno.test("a call waits where the tool, the agent or a policy says so, or where a policy cannot tell", async () => {
  const tools = [
    probe("own", { approval: ({ amount }) => amount > 5 }),
    probe("listed"),
    probe("ruled"),
    probe("odd", { approval: ({ a }) => a.b }),
  ];
  const calls = [
    ["own", { amount: 1 }],
    ["own", { amount: 9 }],
    ["listed"],
    ["ruled", { amount: 1 }],
    ["ruled", { amount: 200 }],
    ["ruled"],
    ["odd"],
  ];
  const policies = [{
    tool: "ruled",
    requires: "approval",
    when: "args.amount > 100",
  }];
  await using team = await teamWith(callsThenDone(...calls), { policies });
  const { waiting } = await team.run(
    team.member("a", { tools, approval: ["listed"] }),
    "go",
  ).result;
  assert.deepEqual(
    waiting.map((wait) => [wait.tool, wait.arguments.amount]).sort(),
    [["listed", undefined], ["odd", undefined], ["own", 9], [
      "ruled",
      undefined,
    ], ["ruled", 200]],
  );
  assert.deepEqual(tools.map(({ calls }) => calls.length), [1, 0, 1, 0]);
});

Deno.test("tools given to a run cannot break a never_reaches policy", async () => {
  const pay = probe("pay");
  await using team = await teamWith(says, {
    policies: [{ from: "a", neverReaches: "pay" }],
    plugins: [{ name: "shop", tools: [pay] }],
  });
  const agent = team.member("a");
  assert.equal(await team.run(agent, "go").text(), "a spoke");
  await assert.rejects(team.run(agent, "go", { tools: ["pay"] }).result, {
    code: "config_invalid",
    message: /pay/,
  });
});

Deno.test("an unsafe tool that timed out is in doubt when the model calls it again", async () => {
  const pay = probe("pay", {
    timeoutMs: 5,
    run: (_args, { signal }) => pay.calls.length > 1 ? "paid" : untilAborted(signal),
  });
  await using team = await teamWith([{ calls: [["pay", { a: 1, b: 2 }]] }, {
    calls: [["pay", { b: 2, a: 1 }]],
  }, "done"]);
  const { runId, waiting } = await team.run(
    team.member("a", { tools: [pay] }),
    "go",
  ).result;
  assert.match(resultsIn(team.requests[1])[0], /outcome is unknown/);
  assert.deepEqual([waiting.map(({ kind }) => kind), pay.calls.length], [[
    "in_doubt",
  ], 1]);
  assert.equal(await team.answer(runId, { approved: true }).text(), "done");
  assert.equal(pay.calls[1].key, pay.calls[0].key);
});
