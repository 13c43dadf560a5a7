import assert from "node:assert/strict";
import { createMachine, fromPromise } from "xstate";
import { effect, step } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { folder, rough } from "../../plugins/mcp/support.ts";
import {
  afterTool,
  approveAll,
  callsThenDone,
  entriesIn,
  lastText,
  probe,
  resultsIn,
  says,
  teamWith,
  untilAborted,
  who,
} from "../../support/team.ts";
import { crashAfter, waitsOf } from "./support.ts";

/** A machine that refunds where shipping fails. `broken` names the effects that throw. */
async function saga(broken) {
  const done = [];
  const work = (name) =>
    effect(name, () => {
      if (broken.has(name)) throw new Error(`Cannot ${name}.`);
      return done.push(name);
    }, { idempotent: true });
  const team = await teamWith(says);
  team.machine(
    "saga",
    createMachine({
      initial: "shipping",
      states: {
        shipping: { invoke: { src: work("ship"), onDone: "end", onError: "refunding" } },
        refunding: { invoke: { src: work("refund"), onDone: "end" } },
        end: { type: "final" },
      },
    }),
  );
  return Object.assign(team, { done });
}

Deno.test("a failure that a machine has handled is not retried after a crash in its error branch", async () => {
  const broken = new Set(["ship"]);
  await using team = await saga(broken);
  await team.run("saga", "go", { runId: "r" }).text();
  await crashAfter(team, "r", ({ data }) => data.name === "refund");
  broken.clear();
  team.done.length = 0;
  await team.resume("r").text();
  assert.deepEqual(team.done, ["refund"]);
});

Deno.test("where the error branch fails too, a resume retries only that", async () => {
  const broken = new Set(["ship", "refund"]);
  await using team = await saga(broken);
  const { runId, status } = await team.run("saga", "go").result;
  broken.clear();
  await team.resume(runId).text();
  assert.deepEqual([status, team.done], ["failed", ["refund"]]);
});

const asStep = (safety) => (_team, run) =>
  step({ name: "ship", ...safety, run: (_state, given) => run(given) });
const asEffect = (safety) => (team, run) =>
  team.machine(
    "own",
    createMachine({
      initial: "shipping",
      states: {
        shipping: { invoke: { src: effect("ship", (_input, given) => run(given), safety), onDone: "end" } },
        end: { type: "final" },
      },
    }),
  );

for (
  const [what, declare, isRepeated] of [
    ["a step", asStep({}), false],
    ["an effect that is not idempotent", asEffect({ idempotent: false }), false],
    ["an idempotent step", asStep({ idempotent: true }), true],
    ["a read-only step", asStep({ readOnly: true }), true],
    ["an effect with no options", asEffect(undefined), false],
    [
      "a bare function",
      (_team, run) => Object.defineProperty((_state, given) => run(given), "name", { value: "ship" }),
      false,
    ],
  ]
) {
  Deno.test(`${what}, once interrupted, ${isRepeated ? "runs again with its key" : "waits in doubt"}`, async () => {
    const keys = [];
    await using team = await teamWith(says);
    team.sequential("order", [declare(team, ({ idempotencyKey }) => void keys.push(idempotencyKey))]);
    await team.run("order", "go", { runId: "r" }).text();
    const outcome = entriesIn(await team.runs.export("r")).find(({ type }) => type === "action.completed");
    await crashAfter(team, "r", ({ seq }) => seq === outcome.seq - 1);
    const result = await team.resume("r").result;
    assert.deepEqual(
      [result.status, waitsOf(result), keys],
      isRepeated ? ["completed", [], [keys[0], keys[0]]] : ["waiting", ["in_doubt ship"], [keys[0]]],
    );
  });
}

Deno.test("a step that passes its timeout waits in doubt, and its retries are not used", async () => {
  let attempts = 0;
  const run = (_state, { signal }) => (attempts++, untilAborted(signal));
  await using team = await teamWith(says);
  const order = team.sequential("order", [step({ name: "ship", timeoutMs: 1, retries: 2, run })]);
  assert.deepEqual([waitsOf(await team.run(order).result), attempts], [["in_doubt ship"], 1]);
});

Deno.test("an idempotent tool that timed out keeps its key for the same call, and for no other", async () => {
  const pay = probe("pay", {
    idempotent: true,
    timeoutMs: 1,
    run: (_args, { signal }) => pay.calls.length === 1 ? untilAborted(signal) : "Paid.",
  });
  const paying = (args) => ({ calls: [["pay", args]] });
  const [first, same] = [{ order: 7, sum: 5 }, { sum: 5, order: 7 }];
  await using team = await teamWith([
    paying(first),
    paying({ order: 8 }),
    paying(same),
    paying(same),
    "done",
  ]);
  await team.run(team.member("clerk", { tools: [pay] }), "go").text();
  const keys = pay.calls.map(({ key }) => key);
  assert.deepEqual(keys.map((key) => keys.indexOf(key)), [0, 1, 0, 3]);
});

Deno.test("a fork asks about every tool and step that is not read-only, keyed or not", async () => {
  const tools = [probe("pay", { idempotent: true }), probe("look", { readOnly: true })];
  await using team = await teamWith(callsThenDone(["pay"], ["look"]));
  const steps = [
    step({ name: "ship", idempotent: true, run() {} }),
    step({ name: "weigh", readOnly: true, run() {} }),
  ];
  const { runId } = await team.run(team.sequential("order", [team.member("clerk", { tools }), ...steps]))
    .result;
  const asked = [];
  await approveAll(team, await team.fork(runId, { at: 1 }).result, ({ tool }) => asked.push(tool));
  assert.deepEqual(asked, ["pay", "ship"]);
});

Deno.test("where an MCP server dies in a call, the model is told, and the same call again waits in doubt", async () => {
  using files = folder();
  await using team = await teamWith(() => ({ calls: [["bank__crash"]] }), {
    dir: files.dir,
    mcpServers: { bank: rough() },
  });
  const result = await team.run(team.member("clerk", { tools: ["bank"] }), "go").result;
  assert.match(lastText(team.requests[1]), /outcome is unknown/);
  assert.deepEqual(waitsOf(result), ["in_doubt bank__crash"]);
  assert.equal(files.lines("methods").filter((method) => method === "tools/call").length, 1);
});

Deno.test("a caller is told what its callee had done before it failed", async () => {
  await using team = await teamWith((request) => {
    if (who(request) === "boss") return callsThenDone(["handoff_to_clerk", { query: "Settle 7." }])(request);
    return afterTool(request) ? new Error("Down.") : { calls: [["pay", { order: 7 }], ["look"]] };
  });
  team.member("clerk", { tools: [probe("pay"), probe("look", { readOnly: true })] });
  await team.run(team.member("boss", { canCall: ["clerk"] }), "go").text();
  assert.match(lastText(team.requests.at(-1)), /clerk failed.*already acted.*\n- pay \{"order":7\}\]$/s);
});

Deno.test("a result that is removed to save room does not invite the call again", async () => {
  const pay = probe("pay", { run: () => "A long receipt. ".repeat(200) });
  await using team = await teamWith(() => pay.calls.length < 6 ? { calls: [["pay"]] } : "done");
  await team.run(team.member("clerk", { tools: [pay], context: { maxTokens: 3000 } }), "go").text();
  const stubs = team.requests.flatMap(resultsIn).filter((result) => result.includes("removed to save room"));
  assert.ok(stubs.length > 0);
  assert.deepEqual(stubs.filter((stub) => /tool again/i.test(stub)), []);
});

Deno.test("a run keeps its provided step through a wait, and goes on nowhere without it", async () => {
  const [store, ran] = [memoryStore(), []];
  async function desk() {
    const team = await teamWith(callsThenDone(["pay"]), { store });
    const [before, after] = ["before", "after"].map((name) => step({ name, run: () => void ran.push(name) }));
    const clerk = team.member("clerk", { tools: [probe("pay", { approval: true })] });
    const fake = (name) => fromPromise(() => Promise.resolve(void ran.push(`fake ${name}`)));
    const line = team.sequential("line", [before, clerk, after]);
    return Object.assign(team, {
      faked: line.provide({ actors: { before: fake("before"), after: fake("after") } }),
    });
  }
  await using first = await desk();
  await using second = await desk();
  for (const runId of ["here", "there"]) await first.run(first.faked, "go", { runId }).result;
  ran.length = 0;

  await first.answer("here", { approved: true }).text();
  await assert.rejects(second.answer("there", { approved: true }).result, /replacement for "before"/);
  await second.answer("there", { approved: true }, { step: second.faked }).text();
  assert.deepEqual(ran, ["fake after", "fake after"]);
});
