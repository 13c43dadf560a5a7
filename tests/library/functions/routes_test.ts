import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../../mod.ts";
import { storeTest } from "../../support/stores.ts";
import { callsThenDone, probe, says, until, who } from "../../support/team.ts";
import { code, kinds, restarting } from "./support.ts";

/** A site whose `w` first waits for "go", and then takes the steps that the latest deploy declares. */
async function waitingOn(steps, options = {}) {
  const site = restarting(
    (team) => team.sequential("w", [team.wait(gate, { signal: "go" }), ...steps(team)]),
    options,
  );
  let gate = "gate";
  await site.run();
  return {
    ...site,
    /** It renames the wait, so today's route no longer fits the run. */
    deploy: (next) => void ([gate, steps] = ["renamed", next]),
    plan: async () =>
      (await site.use((team) => team.plan())).runs.map(({ version, fits }) => [version, fits]),
  };
}

const agents = (...names) => (team) => names.map((name) => team.member(name));
const paysOnce = { script: callsThenDone(["pay"]) };

storeTest(
  "a run goes on along its own route after a rename, a move and a removal, and new runs do not",
  async (store) => {
    const site = await waitingOn(agents("a", "b", "gone"), { store });
    assert.deepEqual(await site.plan(), [["current", true]]);
    site.deploy((team) => [team.member("b"), team.member("a", { systemPrompt: "new a" })]);
    assert.deepEqual(await site.plan(), [["recorded", true]]);
    assert.equal((await site.signal("go")).status, "completed");
    assert.deepEqual(site.requests.splice(0).map(who), ["new a", "b", "gone"]);
    await site.run("new");
    await site.signal("go", null, "new");
    assert.deepEqual(site.requests.map(who), ["b", "new a"]);
  },
);

Deno.test("on a recorded route, steps and tools are today's, and today's approvals bind", async () => {
  const ran = [];
  const stepsOf = (age, approval) => (team) => {
    team.tools.register(probe("pay", { approval, run: () => ran.push(`${age} tool`) }));
    return [
      step({ name: "s", run: () => void ran.push(`${age} step`) }),
      team.member(age, { tools: ["pay"] }),
    ];
  };
  const site = await waitingOn(stepsOf("old", false), paysOnce);
  site.deploy(stepsOf("new", true));
  assert.deepEqual(kinds(await site.signal("go")), ["approval"]);
  await site.answer({ approved: true });
  assert.deepEqual(ran, ["new step", "new tool"]);
});

Deno.test("today's policies and limits bind a recorded route", async () => {
  for (
    const [rules, expected] of [
      [{ policies: [{ tool: "pay", requires: "approval" }] }, "approval"],
      [{ policies: [{ tool: "pay", after: "verify" }] }, "completed"],
      [{ policies: [{ from: "w", neverReaches: "pay" }] }, "refused"],
      [{ limits: { maxSteps: 1 } }, "max_steps"],
    ]
  ) {
    const pay = probe("pay");
    const site = await waitingOn((team) => [team.member("first"), team.member("old", { tools: [pay] })], {
      script: (request) => who(request) === "old" ? paysOnce.script(request) : says(request),
    });
    site.deploy((team) => (team.member("aside", { tools: [pay, probe("verify")] }), [team.member("first")]));
    await using team = await site.open(rules);
    const got = await team.signal("r", "go").result
      .then(({ waiting, error, status }) => waiting[0]?.kind ?? error?.code ?? status, () => "refused");
    assert.deepEqual([got, pay.calls], [expected, []]);
  }
});

Deno.test("a tool that today's workflow no longer gives its agents is not given on a recorded route", async () => {
  const pay = probe("pay");
  const stepsWith = (tools) => (team) => {
    team.tools.register(pay);
    return [team.sequential("inner", [team.member("a")], { tools })];
  };
  const site = await waitingOn(stepsWith(["pay"]), paysOnce);
  site.deploy(stepsWith([]));
  await site.signal("go");
  assert.deepEqual(pay.calls, []);
});

Deno.test("only missing code strands a run, which goes on once that is back", async () => {
  for (
    const [steps, name] of [
      [() => [step({ name: "ship", run() {} })], /ship/],
      [(team) => [team.member("old", { tools: [probe("pay")] })], /pay/],
      [(team) => [code(team, "settle", [], async () => {})], /settle/],
      [(team) => [team.member("old", { outputSchema: z.any() })], /old/],
    ]
  ) {
    const site = await waitingOn(steps, { script: () => "{}" });
    site.deploy(agents("other"));
    assert.equal((await site.plan())[0][1], false, String(name));
    await assert.rejects(site.signal("go"), name);
    site.deploy(steps);
    assert.equal((await site.signal("go")).status, "completed");
  }
});

Deno.test("a recorded route never takes the condition of another edge for its own", async () => {
  const edges = [{ from: "s", to: "pay", when: () => false }, { from: "s", to: "refuse", when: () => true }];
  const graphOf =
    (edges) => (team) => (agents("s", "pay", "refuse")(team), [team.graph("g", { entry: "s", edges })]);
  const site = await waitingOn(graphOf(edges));
  site.deploy(graphOf(edges.toReversed()));
  await site.signal("go");
  assert.deepEqual(site.requests.map(who), ["s", "refuse"]);
});

Deno.test("each pattern goes on along a recorded route", async () => {
  const site = await waitingOn((team) => {
    agents("a", "b", "c", "d", "e", "f")(team);
    return [
      team.parallel("p", ["a"]),
      team.loop("l", ["b"], { maxIterations: 2 }),
      team.graph("g", { entry: "c", edges: [{ from: "c", to: "d", when: "true" }] }),
      team.map("m", { over: "[1]", run: "e" }),
      team.dag("dag", [{ name: "x", run: "f" }]),
    ];
  });
  site.deploy(agents("other"));
  assert.equal((await site.signal("go")).status, "completed");
  assert.equal(site.requests.map(who).join(""), "abbcdef");
});

Deno.test("a run whose workflow is gone is carried on by a worker or a publish, and can be undone", async () => {
  let name = "w";
  let undone = 0;
  const book = step({ name: "book", run() {}, undo: () => undone++ });
  const site = restarting((team) =>
    team.sequential(name, [book, team.wait("gate", { signal: "go", key: "k" })])
  );
  for (const id of ["queued", "published"]) await site.run(id);
  name = "renamed";
  await using team = await site.open();
  const stop = new AbortController();
  const working = team.queue.work({ signal: stop.signal });
  await team.queue.signal("queued", "go");
  await until(async () => !["pending", "running"].includes((await team.runs.get("queued")).status));
  stop.abort();
  await working;
  await team.publish("go", "k");
  for (const id of ["queued", "published"]) assert.equal((await team.undo(id).result).status, "completed");
  assert.equal(undone, 2);
});

Deno.test("a run on a recorded route can start a child that is gone from today's team", async () => {
  const script = (request) =>
    who(request) === "boss" ? callsThenDone(["start_clerk", { query: "go" }])(request) : "hi";
  const site = await waitingOn(
    (team) => (team.member("clerk"), [team.member("boss", { canSpawn: ["clerk"] })]),
    { script },
  );
  site.deploy(agents("other"));
  await site.signal("go");
  assert.deepEqual((await site.store.list({})).map(({ name, status }) => [name, status]).sort(), [[
    "clerk",
    "completed",
  ], ["w", "completed"]]);
});

Deno.test("the store keeps each version once, with no key or secret in it", async () => {
  const [apiKey, secret] = ["an-api-key-0123456789", "a-secret-0123456789"];
  let prompt = "one";
  const site = restarting(
    (team) =>
      team.member("w", { systemPrompt: `${prompt} ${secret}`, model: { id: "scripted/model", apiKey } }),
    {
      plugins: [(host) => (host.secret(secret), { name: "keys" })],
    },
  );
  const { cursors } = site.store;
  const [swap, written] = [cursors.swap.bind(cursors), []];
  cursors.swap = (name, from, to) => (written.push(to), swap(name, from, to));
  for (const id of ["a", "b"]) await site.run(id);
  prompt = "two";
  await site.run("c");
  assert.deepEqual(written.map((text) => /"(one|two) /.exec(text)?.[1]), ["one", "two"]);
  assert.doesNotMatch(written.join(), /0123456789/);
});
