// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { afterTool, cutAfter, entriesIn, lastText, probe, teamWith } from "../support/team.ts";

const planning = (settings = {}) => ({ planning: { type: "tree_of_thought", ...settings } });

/** Proposes three plans at each level, of which it scores the second highest. */
function planner(request) {
  const asked = lastText(request);
  if (asked.includes("Score each")) return { json: [2, 9, 4] };
  if (!asked.includes("Propose")) return "done";
  const stem = /so far:\n(.*)/.exec(asked)?.[1] ?? "plan";
  return { json: ["a", "b", "c"].map((branch) => `${stem}-${branch}`) };
}

Deno.test("the best branch is expanded, and the winner guides each turn of the work", async () => {
  const look = probe("look");
  await using troupe = await teamWith((request) =>
    request.toolChoice || afterTool(request) ? planner(request) : { calls: [["look"]] }
  );
  const run = troupe.run(
    troupe.member("a", { ...planning({ model: "scripted/cheap" }), tools: [look] }),
    "Go",
  );
  const events: any[] = await Array.fromAsync(run);
  const { content, usage } = await run.result;
  assert.deepEqual([content, usage.modelCalls, usage.inputTokens, look.calls.length], ["done", 6, 60, 1]);
  assert.deepEqual(troupe.requests.map(({ model }) => model), [...Array(4).fill("cheap"), "model", "model"]);
  for (const { system, messages } of troupe.requests.slice(4)) {
    assert.match(system, /plan-b-b$/);
    assert.doesNotMatch(JSON.stringify(messages), /plan-/);
  }
  const of = (type: string) => events.filter((event) => event.type === type);
  assert.deepEqual(of("model.completed").map(({ purpose }) => purpose), [
    ...Array(4).fill("plan"),
    "reply",
    "reply",
  ]);
  assert.equal(of("text.delta").map(({ text }) => text).join(""), "done");
});

Deno.test("breadth and depth come from the config", async () => {
  const config = { agents: [{ name: "a", model: "scripted/model", ...planning({ breadth: 2, depth: 3 }) }] };
  await using troupe = await teamWith(planner, { config });
  await troupe.run("a", "Go").text();
  assert.equal(troupe.requests.length, 7);
  assert.doesNotMatch(lastText(troupe.requests[1]), /plan-c/);
  assert.match(troupe.requests[6].system, /plan-b-b-b$/);
});

Deno.test("plans and scores are read as models write them, and nonsense does not stop the work", async () => {
  const cases = [
    ['Here:\n```json\n["walk", "fly"]\n```', "```json\n[1, 8]\n```", /fly$/],
    ["1. walk\n2. fly", "- 3/10\n- 7/10", /fly$/],
    ["- walk\n- fly", "Both are fine.", /walk$/],
    ["", "", /^a$/],
  ] as const;
  for (const [plans, scores, system] of cases) {
    await using troupe = await teamWith([plans, scores, "done"]);
    assert.equal(await troupe.run(troupe.member("a", planning({ depth: 1 })), "Go").text(), "done");
    assert.match(troupe.requests[2].system, system);
  }
});

Deno.test("planning counts against the run's budget", async () => {
  await using troupe = await teamWith(planner);
  const { error } = await troupe.run(troupe.member("a", planning()), "Go", { limits: { tokens: 20 } }).result;
  assert.equal(error?.code, "budget_exceeded");
  assert.ok(troupe.requests.length <= 2);
});

Deno.test("a run that is cut anywhere in its planning resumes without asking twice", async () => {
  await using first = await teamWith(planner);
  const run = first.run(first.member("a", planning()), "Go");
  await run.text();
  const exported = await first.runs.export(run.id);
  const entries = entriesIn(exported);
  for (let count = 1; count < entries.length; count++) {
    await using troupe = await teamWith(planner);
    troupe.member("a", planning());
    await troupe.runs.import(cutAfter(exported, count));
    assert.equal(await troupe.resume(run.id).text(), "done");
    const known = entries.slice(0, count).filter(({ type }) => type === "model.completed").length;
    const asked = (request) => [request.system, lastText(request)];
    assert.deepEqual(troupe.requests.map(asked), first.requests.slice(known).map(asked));
  }
});

Deno.test("scores are read however a model writes them", async () => {
  const forms = [
    '[{"plan": 1, "score": 2}, {"plan": 2, "score": "9/10"}, {"plan": 3, "score": 4}]',
    '{"scores": [{"id": 1, "value": 2}, {"id": 2, "value": 9.5}, {"id": 3, "value": 9}]}',
    '["Plan 1: 2", "Plan 2: 9", null]',
    "Plan 1: 2/10\nPlan 2: 9/10\nPlan 3: 4/10",
    "1. **2**\n2. **9**\n3. **4**",
  ];
  for (const form of forms) {
    await using troupe = await teamWith([{ json: ["x", "y", "z"] }, form, "done"]);
    await troupe.run(troupe.member("a", planning({ depth: 1 })), "Go").text();
    assert.match(troupe.requests[2].system, /\ny$/, form);
  }
});
