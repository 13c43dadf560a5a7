import assert from "node:assert/strict";
import { join } from "node:path";
import race from "../../examples/race/race.ts";
import { createTroupe, formatProblem } from "../../mod.ts";
import { CHECKOUT } from "../support/checkout.ts";
import {
  afterTool,
  approveAll,
  cutAfter,
  entriesIn,
  probe,
  says,
  teamWith,
  until,
  untilAborted,
  who,
} from "../support/team.ts";

const fromYaml = (options = {}) =>
  createTroupe({ config: join(CHECKOUT, "examples/race/agents.yaml"), env: {}, ...options });

/** The agents `a` and `b` in the race `both`. */
async function racers(script, { a = {}, b = {}, ...options } = {}) {
  const team = await teamWith(script, { plugins: [race], ...options });
  team.workflow({ type: "race", name: "both", steps: [team.member("a", a), team.member("b", b)] });
  return team;
}

Deno.test("a race runs from YAML with no key", async () => {
  await using troupe = await fromYaml();
  assert.match(await troupe.run("quickest", "What is 6 * 7?").text(), /= 42/);
  assert.deepEqual((await troupe.check()).errors, []);
});

Deno.test("a race's keys and its own check are applied to a config", async () => {
  const load = (keys) =>
    teamWith(says, {
      plugins: [race],
      config: { agents: [{ name: "a" }], workflows: [{ name: "w", type: "race", ...keys }] },
    });
  await assert.rejects(load({ step: ["a", "a"] }), /steps/);
  await assert.rejects(load({ steps: ["a"] }), /at least two steps/);
  await assert.rejects(load({ steps: ["a", "nobody"] }), /nobody/);
});

Deno.test("the first answer wins, and the slower step is stopped", async () => {
  let slow;
  await using team = await racers(async (request, signal) => {
    if (who(request) === "a") return await untilAborted(slow = signal);
    await until(() => slow);
    return "b spoke";
  });
  assert.deepEqual([await team.run("both", "go").text(), slow.aborted], ["b spoke", true]);
});

Deno.test("a step that fails drops out, and a race fails only if all do", async () => {
  let broken = ["a"];
  await using team = await racers((request) =>
    broken.includes(who(request)) ? new Error("Down.") : says(request)
  );
  assert.equal(await team.run("both", "go").text(), "b spoke");
  broken = ["a", "b"];
  const { runId, status } = await team.run("both", "go").result;
  broken = [];
  assert.deepEqual([status, (await team.resume(runId).result).status], ["failed", "completed"]);
});

Deno.test("a race is drawn with its own arrows", async () => {
  await using troupe = await fromYaml();
  const { nodes, edges } = await troupe.chart("quickest");
  const nameOf = (id) => nodes.find((node) => node.id === id).name;
  assert.deepEqual(edges.map(({ from, to, label }) => [nameOf(from), nameOf(to), label]), [
    ["start", "adder", undefined],
    ["adder", "end", "if first"],
    ["start", "converter", undefined],
    ["converter", "end", "if first"],
  ]);
  assert.match(await troupe.diagram("quickest"), /quickest \(race\)/);
});

Deno.test("a race is bounded by all its steps together, and a run keeps to that", async () => {
  const tools = ["echo"];
  await using team = await racers(() => ({ calls: [["echo", { text: "x" }]] }), {
    a: { tools, maxIterations: 2 },
    b: { tools, maxIterations: 3 },
  });
  const { a, b, both } = (await team.check()).bounds;
  assert.equal(both.modelCalls, a.modelCalls + b.modelCalls);
  await assert.rejects(team.run("both", "go").text(), { code: "incomplete" });
  assert.ok(team.requests.length > 2 && team.requests.length <= both.modelCalls);
});

Deno.test("never_reaches looks inside a race", async () => {
  const policies = [{ from: "both", neverReaches: "calculator" }];
  await using team = await racers(says, { policies, b: { tools: ["calculator"] } });
  assert.match((await team.check()).errors.map(formatProblem).join(), /both.*\bb\b.*calculator/);
  await assert.rejects(team.run("both", "go").result, { code: "config_invalid" });
  assert.deepEqual(team.requests, []);
});

Deno.test("a crash at any prefix of a race keeps its winner, and repeats no finished call", async () => {
  const [book, look, pay] = [probe("book"), probe("look", { readOnly: true }), probe("pay")];
  const toolOf = { a: "book", b: "look", after: "pay" };
  let favourite = "a";
  const winnerIn = (request) => /\w won/.exec(JSON.stringify(request.messages))[0];
  // Once a record holds a's answer, b becomes the quicker one, and must still lose.
  await using team = await racers(async (request, signal) => {
    const name = who(request);
    if (!afterTool(request)) return { calls: [[toolOf[name]]] };
    if (name === "after") return `after ${winnerIn(request)}`;
    return name === favourite ? `${name} won` : await untilAborted(signal);
  }, { a: { tools: [book] }, b: { tools: [look] } });
  team.sequential("line", ["both", team.member("after", { tools: [pay] })]);
  assert.equal(await team.run("line", "go", { runId: "r" }).text(), "after a won");
  const exported = await team.runs.export("r");
  const entries = entriesIn(exported);
  assert.ok(entries.length > 15);

  for (let length = 1; length < entries.length; length++) {
    const has = (type, tool) =>
      entries.slice(0, length).some((entry) => entry.type === type && entry.data.name === tool);
    favourite = entries.slice(0, length).some(({ data }) => data.text === "a won") ? "b" : "a";
    await team.runs.delete("r");
    await team.runs.import(cutAfter(exported, length));
    book.calls.length = pay.calls.length = 0;
    const doubts = [];
    const run = team.resume("r");
    // b's request never ends, so the run goes on working while a call of a's waits.
    for await (const { type, id, tool } of run) {
      if (type !== "approval.requested") continue;
      doubts.push(tool);
      if (tool === "book") await team.queue.answer("r", { id, approved: true });
    }
    const { content } = await approveAll(team, await run.result);

    assert.equal(content, "after a won", `after ${length} entries`);
    for (const { name, calls } of [book, pay]) {
      const isFinished = has("action.completed", name);
      assert.deepEqual(
        [calls.length, doubts.includes(name)],
        [isFinished ? 0 : 1, has("action.started", name) && !isFinished],
        `${name} after ${length} entries`,
      );
    }
  }
});
