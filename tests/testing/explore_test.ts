import assert from "node:assert/strict";
import { END, step } from "../../mod.ts";
import { explore } from "../../testing/mod.ts";
import { probe, teamWith } from "../support/team.ts";

const count = (done, name) => done.filter((each) => each === name).length;
const never = () => assert.fail("It ran.");

Deno.test("every choice of a model and a person is tried once, and nothing runs", async () => {
  await using team = await teamWith(never);
  const tools = [probe("pay", { approval: true, run: never }), probe("ship", { run: never })];
  const seen = [];
  const found = await explore(team, team.member("a", { tools }), {
    calls: [["pay"], ["ship"]],
    answers: ["yes", "no"],
    maxCalls: 2,
    maxFaults: 0,
    invariant: ({ done, result }) => void seen.push(`${done} ${result.content}`),
  });
  // A call is paid, denied or shipped: 1 + 3 + 9 sequences, each with two answers.
  assert.deepEqual(found, { paths: 26, complete: true, endings: { completed: 26 } });
  assert.deepEqual(seen.filter((each) => each.startsWith("pay,ship")).sort(), [
    "pay,ship no",
    "pay,ship yes",
  ]);
  assert.deepEqual([await team.runs.list(), team.requests], [[], []]);
});

Deno.test("the shortest failing path is a trace and an export that replays, and a policy closes it", async () => {
  const options = {
    calls: [["pay", { order: "7" }]],
    maxFaults: 1,
    invariant: ({ done }) => count(done, "pay") <= 1,
  };
  const declare = (team) => team.member("a", { tools: [probe("pay", { parameters: { type: "object" } })] });
  await using team = await teamWith(never);
  const { failure } = await explore(team, declare(team), options);
  assert.deepEqual(failure.trace.split("\n"), [
    '1. a calls pay with {"order":"7"}.',
    "2. pay is done.",
    '3. a calls pay with {"order":"7"}.',
    "4. pay is done.",
    '5. a answers "Done.".',
    "6. The run is completed, and has done: pay, pay. The invariant is false.",
  ]);
  assert.equal(await team.replay(failure.export).text(), "Done.");

  await using guarded = await teamWith(never, { policies: [{ tool: "pay", atMost: 1 }] });
  const found = await explore(guarded, declare(guarded), options);
  assert.deepEqual([found.failure, found.complete, found.paths > 50], [undefined, true, true]);
});

Deno.test("a crash repeats neither a bare function nor a step", async () => {
  await using team = await teamWith(never);
  const invariant = ({ done }) => assert.ok(count(done, "charge") <= 1, "Charged twice.");
  const bare = await explore(team, team.sequential("bare", [function charge() {}]), { invariant });
  assert.deepEqual([bare.failure?.trace, bare.complete, bare.paths > 10], [undefined, true, true]);
  for (const idempotent of [false, true]) {
    const flow = team.sequential(`declared_${idempotent}`, [
      step({ name: "charge", idempotent, retries: 1, run: never }),
    ]);
    const found = await explore(team, flow, { invariant, maxFaults: 3 });
    assert.deepEqual([found.failure?.trace, found.complete, found.paths > 20], [undefined, true, true]);
    assert.deepEqual(await explore(team, flow, { invariant, maxFaults: 3 }), found);
  }
});

Deno.test("a timeout that hides a shipment is found on an error edge", async () => {
  await using team = await teamWith(never);
  const flowWith = (idempotent) => {
    const [ship, refund] = [
      step({ name: "ship", idempotent, run: never }),
      step({ name: "refund", run: never }),
    ];
    return team.graph(`order_${idempotent}`, {
      entry: ship,
      edges: [{ from: ship, to: refund, onError: true }, { from: ship, to: END }],
    });
  };
  const invariant = ({ done }) => !(done.includes("ship") && done.includes("refund"));
  assert.match(
    (await explore(team, flowWith(true), { invariant })).failure.trace,
    /^1\. ship is done, but times out\.\n2\. refund is done/,
  );
  assert.equal((await explore(team, flowWith(false), { invariant })).failure, undefined);
});

Deno.test("results, signals, timeouts, questions and parallel branches are choices too", async () => {
  await using team = await teamWith(never);
  const look = step({ name: "look", readOnly: true, run: never });
  const parcel = team.wait("parcel", { signal: "carrier", timeout: "3d", outputKey: "parcel" });
  const double = step({ name: "double", run: ({ variables }) => ({ n: variables.n * 2 }) });
  const flow = team.sequential("flow", [
    team.parallel("both", [look, team.member("a", { tools: ["ask_user"] })]),
    double,
    parcel,
  ]);
  const seen = new Set();
  const { paths } = await explore(team, flow, {
    calls: [["ask_user", { question: "?", choices: ["a", "b"] }]],
    tools: { look: [{ n: 1 }, { n: 2 }] },
    signals: { carrier: ["P1"] },
    allow: ["double"],
    maxCalls: 1,
    maxFaults: 0,
    invariant: ({ result: { variables, error } }) =>
      void seen.add(`${variables.n} ${variables.parcel ?? error.code}`),
  });
  assert.deepEqual([paths, [...seen].sort()], [12, ["2 P1", "2 wait_timeout", "4 P1", "4 wait_timeout"]]);
});

Deno.test("an exploration says where it is not complete, and refuses what would make it empty", async () => {
  await using team = await teamWith(never);
  const agent = team.member("a", { tools: [probe("pay")] });
  const invariant = () => true;
  const { paths, complete } = await explore(team, agent, { calls: [["pay"]], maxPaths: 5, invariant });
  assert.deepEqual([paths, complete], [5, false]);
  await assert.rejects(
    explore(team, agent, { calls: [["payy"]], invariant }),
    /No model was offered "payy".*"pay"/,
  );
  await assert.rejects(explore(team, agent, {}), /invariant must be a function/);
  await assert.rejects(explore(team, agent, { answers: [], invariant }), /"answers" must be a list/);
  await assert.rejects(
    explore(team, team.member("b", { outputSchema: { type: "object" } }), { invariant }),
    /output schema of "b"/,
  );
});
