import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { Project } from "../../support/cli.ts";
import { fakeClock } from "../../support/clock.ts";
import { sharedStoreTest, storeTest } from "../../support/stores.ts";
import { pause, teamWith, until } from "../../support/team.ts";

/** Input is free, and each reply uses all of its 100 tokens, so a call holds and costs exactly $1. */
const DOLLAR = { text: "done", usage: { inputTokens: 0, outputTokens: 100 } };
const providers = { scripted: { prices: { model: { input: 0, output: 10_000 } } } };

async function team(store, budgets, script = () => DOLLAR) {
  const troupe = await teamWith(script, { store, providers, budgets });
  troupe.member("clerk", { model: { id: "scripted/model", maxTokens: 100 } });
  /** How many runs complete before one is refused. */
  async function runsLeft(options = {}) {
    for (let count = 0; count < 20; count++) {
      const { error } = await troupe.run("clerk", "Go", options).result;
      if (error) return (assert.equal(error.code, "budget_exceeded"), count);
    }
  }
  return Object.assign(troupe, { runsLeft });
}

const of = (tenant, user) => ({ labels: { tenant }, user });

storeTest("each tenant has an account that outlives its team and its runs", async (store) => {
  const budgets = [{ name: "cap", per: "labels.tenant", costUsd: 3 }];
  const first = await team(store, budgets);
  await first.run("clerk", "Go", of("acme")).text();
  await first.runs.prune(new Date("2999-01-01"));
  await first.close();
  await using troupe = await team(store, budgets);
  assert.deepEqual([await troupe.runsLeft(of("acme")), await troupe.runsLeft(of("globex"))], [2, 3]);
  assert.equal(troupe.requests.length, 5);
});

storeTest("runs without the label share one account", async (store) => {
  await using troupe = await team(store, [{ name: "cap", per: "labels.tenant", costUsd: 2 }]);
  await troupe.run("clerk", "Go", { labels: { plan: "gold" } }).text();
  assert.deepEqual([await troupe.runsLeft({ user: "ann" }), await troupe.runsLeft(of("null"))], [1, 2]);
});

storeTest("a call must fit every budget, and one that is refused takes from none", async (store) => {
  await using troupe = await team(store, [{ name: "all", costUsd: 5 }, {
    name: "each",
    per: "user",
    costUsd: 2,
  }]);
  const left = [];
  for (const user of ["ann", "bob", "cat"]) left.push(await troupe.runsLeft({ user }));
  assert.deepEqual(left, [2, 2, 1]);
  assert.match((await troupe.runs.list())[0].error.message, /"all".*\$5 of \$5/);
});

for (
  const [period, expected] of [["day", [2, 2, 0, 2]], ["month", [2, 0, 0, 2]], [undefined, [2, 0, 0, 0]]]
) {
  Deno.test(`a budget whose period is ${period} starts again only then, in UTC`, async () => {
    await using troupe = await team("memory", [{ name: "cap", period, costUsd: 2 }]);
    using clock = fakeClock(0);
    const left = [];
    for (const time of ["01-30T23:00", "01-31T00:00", "01-31T23:00", "02-01T00:00"]) {
      clock.set(`2030-${time}Z`);
      left.push(await troupe.runsLeft());
    }
    assert.deepEqual(left, expected);
  });
}

storeTest("a budget of tokens is charged what a call used, and not what it held", async (store) => {
  const script = () => ({ text: "done", usage: { inputTokens: 5, outputTokens: 45 } });
  await using troupe = await team(store, [{ name: "cap", tokens: 600 }], script);
  const runs = await troupe.runsLeft();
  assert.ok(runs > 600 / 100 && runs <= 600 / 50, `${runs} runs`);
  assert.match((await troupe.runs.list())[0].error.message, /of 600 tokens/);
});

storeTest(
  "a run that a budget stopped goes on once the budget is raised, and not by its own limits",
  async (store) => {
    await using first = await team(store, [{ name: "cap", costUsd: 1 }]);
    await first.runsLeft();
    const [{ runId }] = await first.runs.list({ status: "failed" });
    assert.equal(
      (await first.resume(runId, { limits: { costUsd: 99 } }).result).error.code,
      "budget_exceeded",
    );
    await using troupe = await team(store, [{ name: "cap", costUsd: 2 }]);
    assert.equal(await troupe.resume(runId).text(), "done");
    assert.equal(await troupe.replay(await troupe.runs.export(runId)).text(), "done");
    assert.equal(await troupe.runsLeft(), 0);
  },
);

storeTest("runs that start together never pass their budget", async (store) => {
  await using troupe = await team(store, [{ name: "cap", costUsd: 5 }], () => pause(5).then(() => DOLLAR));
  const results = await Promise.all(Array.from({ length: 16 }, () => troupe.run("clerk", "Go").result));
  assert.equal(results.filter(({ status }) => status === "completed").length, 5);
  assert.equal(troupe.requests.length, 5);
});

Deno.test("a budget in dollars refuses a model of unknown price before it is called", async () => {
  await using troupe = await team("memory", [{ name: "cap", costUsd: 5 }]);
  await assert.rejects(troupe.run("clerk", "Go", { model: "scripted/unpriced" }).result, /price/);
});

Deno.test("a bad budget is an error at load, by line", async () => {
  for (
    const [keys, message] of [
      ["per: tenant, tokens: 5", /user or labels\.KEY/],
      ["period: week, tokens: 5", /day.*month/],
      ["per: user", /one of "cost_usd" and "tokens"/],
      ["tokens: 5, cost_usd: 5", /one of "cost_usd" and "tokens"/],
      ["cost_usd: -1", /0 or more/],
    ]
  ) {
    await using project = new Project({
      "agents.yaml": `agents: [{ name: a, model: local/rules }]\nbudgets:\n  - { name: cap, ${keys} }`,
    });
    const loading = createTroupe({ config: `${project.dir}/agents.yaml`, env: {} });
    await assert.rejects(loading, { message: /agents\.yaml:3:/ });
    await assert.rejects(loading, { message });
  }
});

/** Notes each call with its process, and holds it until the file `go` is there. */
const MODEL = `
  import { appendFileSync, existsSync } from "node:fs";
  import { scripted } from "${import.meta.resolve("../../../testing/mod.ts")}";
  const { name, providers } = scripted(async () => {
    appendFileSync("calls", Deno.pid + "\\n");
    while (!existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));
    return ${JSON.stringify(DOLLAR)};
  });
  export default { name, providers };`;

sharedStoreTest(
  "three workers never pass a shared budget, and a killed one's calls are charged in full",
  async (store) => {
    await using project = new Project({
      "agents.yaml": {
        plugins: ["./model.ts"],
        providers,
        agents: [{ name: "clerk", model: { litellm_model: "scripted/model", max_tokens: 100 } }],
        budgets: [{ name: "cap", per: "labels.tenant", cost_usd: 12 }],
      },
      "model.ts": MODEL,
      "calls": "",
    });
    await using troupe = await team(store, []);
    for (let count = 0; count < 20; count++) await troupe.queue.submit("clerk", "Go", of("acme"));
    const workers = [1, 2, 3].map(() => project.start(["worker", "--store", store, "--concurrency", "2"]));
    const calls = () => project.read("calls").split("\n").filter(Boolean);
    await until(() => calls().length === 6);
    assert.equal(new Set(calls()).size, 3);
    workers[0].child.kill("SIGKILL");
    await workers[0].ended;
    project.write("go", "");

    const outcomes = async () => (await troupe.runs.list()).map(({ status, error }) => error?.code ?? status);
    await until(async () => (await outcomes()).every((each) => each !== "pending" && each !== "running"));
    assert.equal(calls().length, 12);
    assert.deepEqual((await outcomes()).sort(), [
      ...Array(10).fill("budget_exceeded"),
      ...Array(10).fill("completed"),
    ]);
  },
);
