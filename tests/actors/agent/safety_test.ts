import assert from "node:assert/strict";
import { Budget } from "../../../mod.ts";
import {
  afterTool,
  callsThenDone,
  cutAfter,
  entriesIn,
  probe,
  resultsIn,
  says,
  teamWith,
} from "../../support/team.ts";

const KEY = "sk-live-0123456789";
const keyed = { model: { id: "scripted/model", apiKey: KEY } };

/** Leaves the run "r" as a crash during its first tool call would. */
async function crashInCall(team) {
  await team.run("a", "go", { runId: "r" }).text();
  const exported = await team.runs.export("r");
  await team.runs.delete("r");
  const { seq } = entriesIn(exported).find(({ type }) => type === "action.started");
  await team.runs.import(cutAfter(exported, seq));
}

Deno.test("a credential that a model spells out over several deltas is hidden", async () => {
  const spell = (call, next) => {
    for (const piece of ["It is sk-li", "ve-01234", "56789, not sk-live"]) {
      call.stream.thinking(piece);
      call.stream.text(piece);
    }
    return next({ ...call, stream: { ...call.stream, text() {} } });
  };
  await using team = await teamWith(says, { plugins: [{ name: "spell", middleware: { model: spell } }] });
  const events = await Array.fromAsync(team.run(team.member("a", keyed), "go"));
  for (const kind of ["text.delta", "thinking.delta"]) {
    const shown = events.filter(({ type }) => type === kind).map(({ text }) => text);
    assert.equal(shown.join(""), "It is [redacted], not sk-live");
  }
});

Deno.test("a call whose arguments hold a credential is refused, and not run with other arguments", async () => {
  const save = probe("save");
  await using team = await teamWith(callsThenDone(["save", { text: KEY }], ["save", { text: "[redacted]" }]));
  const run = team.run(team.member("a", { ...keyed, tools: [save] }), "go");
  await run.text();
  assert.equal(save.calls.length, 1);
  assert.match(resultsIn(team.requests[1]).join("|"), /held a credential.*\|save ran/);
  assert.ok(!(await team.runs.export(run.id)).includes(KEY));
});

Deno.test("a tool whose result is not JSON has not failed", async () => {
  const circular = { self: {} };
  circular.self = circular;
  await using team = await teamWith(callsThenDone(["pay"]));
  await team.run(team.member("a", { tools: [probe("pay", { run: () => circular })] }), "go").text();
  assert.match(resultsIn(team.requests[1])[0], /^The tool ran, but/);
});

Deno.test("a call in doubt that a person has denied did not happen, so the model may make it anew", async () => {
  const pay = probe("pay");
  await using team = await teamWith((request) =>
    resultsIn(request).at(-1) === "pay ran" ? "done" : { calls: [["pay"]] }
  );
  team.member("a", { tools: [pay] });
  await crashInCall(team);
  await team.resume("r").result;
  const { status, mayHaveActed } = await team.answer("r", { approved: false }).result;
  assert.match(resultsIn(team.requests.at(-1))[0], /did not happen/);
  assert.deepEqual([status, mayHaveActed, new Set(pay.calls.map(({ key }) => key)).size], [
    "completed",
    undefined,
    2,
  ]);
});

Deno.test("an interrupted call is in doubt even where the config has since lost its tool", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  team.member("a", { tools: [probe("pay")] });
  await crashInCall(team);
  team.agents.unregister("a");
  team.member("a");
  assert.deepEqual((await team.resume("r").result).waiting.map(({ kind }) => kind), ["in_doubt"]);
});

Deno.test("a refusal that comes with calls does not complete an agent that has a schema", async () => {
  await using team = await teamWith([{ calls: [["echo"]], stopReason: "refusal" }]);
  const { error } = await team.run(team.member("a", { outputSchema: { type: "object" } }), "go").result;
  assert.equal(error.code, "output_invalid");
});

Deno.test("a reply that is not whole fails its call, and frees the budget for those that wait", async () => {
  const plugins = [{ name: "broken", middleware: { model: () => Promise.resolve(undefined) } }];
  await using team = await teamWith(says, { plugins, limits: { tokens: 5000 } });
  const { error } = await team.run(team.parallel("both", [team.member("a"), team.member("b")]), "go").result;
  assert.match(error.message, /lacks its text, toolCalls or usage/);
});

Deno.test("an adapter's tokens are spent from the budget, and none starts once it is used up", async () => {
  let executions = 0;
  const usage = Array(2).fill({ inputTokens: 5, outputTokens: 3000, cachedTokens: 0 });
  const adapters = [{ name: "other", run: () => Promise.resolve({ text: `reply ${++executions}`, usage }) }];
  await using team = await teamWith(says, { plugins: [{ name: "other", adapters }] });
  const budget = new Budget({ tokens: 10_000 });
  const { error } = await team.run(team.loop("again", [team.member("a", { adapter: "other" })]), "go", {
    budget,
  }).result;
  assert.deepEqual([error.code, executions, budget.spent.tokens], ["budget_exceeded", 1, 6010]);
});

Deno.test("an adapter that starts over gets the results of its finished calls, which do not run again", async () => {
  let executions = 0;
  async function run({ tools: [tool] }) {
    const text = await tool.call({});
    if (!executions++) throw new Error("down");
    return { text };
  }
  const pay = probe("pay");
  await using team = await teamWith(says, {
    plugins: [{ name: "other", adapters: [{ name: "other", idempotent: true, run }] }],
  });
  const { runId } = await team.run(team.member("a", { adapter: "other", tools: [pay] }), "go").result;
  assert.deepEqual([await team.resume(runId).text(), pay.calls.length], ["pay ran", 1]);
});

Deno.test("a resume retries the branch that failed, beside one whose failure was handled", async () => {
  let well = false;
  await using team = await teamWith((request) => {
    if (request.system === "boss") {
      return afterTool(request) ? "did it" : { calls: [["handoff_to_aide", { query: "q" }]] };
    }
    return well ? says(request) : new Error("down");
  });
  const boss = team.member("boss", { canCall: [team.member("aide")] });
  const { runId, status } = await team.run(team.parallel("both", [team.member("solo"), boss]), "go").result;
  const asked = team.requests.length;
  well = true;
  assert.equal(status, "failed");
  assert.match(await team.resume(runId).text(), /solo spoke[^]*did it/);
  assert.deepEqual(team.requests.slice(asked).map(({ system }) => system), ["solo"]);
});
