import assert from "node:assert/strict";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, probe, says, teamWith } from "../../support/team.ts";

const labels = { tenant: "acme", plan: "gold" };

Deno.test("a template reads labels in a run that has them, and stays as typed in any other", async () => {
  await using troupe = await teamWith(({ system }) => system);
  const systemPrompt = "{{ labels.tenant }}|{{ labels.region }}|{{ labels | join }}";
  const clerk = troupe.agent({ name: "clerk", systemPrompt });
  assert.equal(await troupe.run(clerk, "Go", { labels }).text(), "acme||{{ labels | join }}");
  for (const none of [undefined, {}]) {
    assert.equal(await troupe.run(clerk, "Go", { labels: none }).text(), systemPrompt);
  }
  const hostile = { tenant: "{{ input }}" };
  assert.match(await troupe.run(clerk, "Go", { labels: hostile }).text(), /^\{\{ input \}\}\|/);
});

Deno.test("a condition reads labels, which a variable cannot stand in for", async () => {
  await using troupe = await teamWith(says);
  const desk = troupe.graph("desk", {
    entry: troupe.member("triage"),
    edges: [{ from: "triage", to: troupe.member("concierge"), when: 'labels.?plan.orValue("") == "gold"' }],
  });
  assert.equal(await troupe.run(desk, "Go", { labels }).text(), "concierge spoke");
  assert.equal(await troupe.run(desk, "Go", { variables: { labels } }).text(), "triage spoke");
});

Deno.test("an approval policy reads labels, and asks where the label is missing", async () => {
  const policies = [{ tool: "pay", requires: "approval", when: 'labels.plan != "gold"' }];
  await using troupe = await teamWith(callsThenDone(["pay"]), {
    policies,
    plugins: [{ name: "shop", tools: [probe("pay")] }],
  });
  const clerk = troupe.member("clerk", { tools: ["pay"] });
  const statusWith = async (labels) => (await troupe.run(clerk, "Go", { labels }).result).status;
  assert.deepEqual(
    [await statusWith(labels), await statusWith({ plan: "free" }), await statusWith({})],
    ["completed", "waiting", "waiting"],
  );
});

Deno.test("labels reach the agents in a map, a DAG and a hand-off", async () => {
  await using troupe = await teamWith(({ system, messages }) =>
    system === "boss" && messages.length === 1 ? { calls: [["handoff_to_clerk", { query: "Go" }]] } : "done"
  );
  troupe.agent({ name: "clerk", systemPrompt: "For {{ labels.tenant }}" });
  const all = troupe.sequential("all", [
    troupe.member("boss", { canCall: ["clerk"] }),
    troupe.map("each", { over: "[labels.plan]", run: "clerk" }),
    troupe.dag("plan", [{ name: "clerk" }]),
  ]);
  await troupe.run(all, "Go", { labels }).text();
  const prompts = troupe.requests.map(({ system }) => system).filter((system) => system !== "boss");
  assert.deepEqual(prompts, Array(3).fill("For acme"));
});

storeTest("labels stay with a run through a wait, a fork, an export and a replay", async (store) => {
  async function team(store) {
    const troupe = await teamWith(({ system }) => system, { store });
    const clerk = troupe.agent({ name: "clerk", systemPrompt: "For {{ labels.tenant }}" });
    troupe.sequential("flow", [troupe.wait("gate", { signal: "go" }), clerk]);
    return troupe;
  }
  await using first = await team("memory");
  const { runId } = await first.run("flow", "Go", { labels }).result;
  await using troupe = await team(store);
  await troupe.runs.import(await first.runs.export(runId));
  assert.equal((await troupe.runs.get(runId)).message, (await first.runs.get(runId)).message);
  const fork = await troupe.fork(runId, { at: 1 }).result;
  for (const id of [runId, fork.runId]) {
    assert.equal(await troupe.signal(id, "go").text(), "For acme");
    assert.deepEqual((await troupe.runs.get(id)).labels, labels);
    assert.equal(await first.replay(await troupe.runs.export(id)).text(), "For acme");
  }
});

Deno.test("labels that are not a few short texts are refused before anything is recorded", async () => {
  await using troupe = await teamWith(says);
  const clerk = troupe.member("clerk");
  const many = Object.fromEntries(Array.from({ length: 33 }, (_, index) => [`k${index}`, "v"]));
  const values = [7, "", "a\0b", "x".repeat(257)].map((tenant) => ({ tenant }));
  for (const labels of ["acme", ["acme"], { "a b": "c" }, JSON.parse('{"__proto__":"x"}'), many, ...values]) {
    const refusal = { code: "config_invalid", message: /label/ };
    await assert.rejects(troupe.run(clerk, "Go", { labels }).result, refusal);
    await assert.rejects(troupe.queue.submit(clerk, "Go", { labels }), refusal);
  }
  assert.deepEqual(await troupe.runs.list(), []);
});
