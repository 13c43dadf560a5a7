import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { approveAll, callsThenDone, lastText, probe, teamWith } from "../../support/team.ts";

const parameters = z.object({
  account: z.string().trim().toLowerCase(),
  reference: z.string().default(() => crypto.randomUUID()),
  at: z.date().default(() => new Date(Math.random() * 1e12)),
});

Deno.test("a policy, the approver, the call and its undo see one value, in any process", async () => {
  const [store, undos] = [memoryStore(), []];
  const wipe = probe("wipe", { parameters, undo: (args) => undos.push(args) });
  const open = async () => {
    const policies = [{ tool: "wipe", requires: "approval", when: 'args.account == "root"' }];
    const team = await teamWith(callsThenDone(["wipe", { account: " ROOT " }]), { store, policies });
    team.member("a", { tools: [wipe] });
    return team;
  };
  await using first = await open();
  const { runId, waiting: [{ arguments: shown }] } = await first.run("a", "go").result;
  await using second = await open();
  await second.answer(runId, { approved: true }).text();
  await first.undo(runId).result;
  const expected = { ...shown, account: "root", at: new Date(shown.at) };
  assert.deepEqual([wipe.calls[0].args, undos], [expected, [expected]]);
});

Deno.test("an approval does not cover a default that the schema has gained since", async () => {
  const store = memoryStore();
  const open = async (shape) => {
    const team = await teamWith(callsThenDone(["pay", { order: 7 }]), { store });
    team.member("a", {
      tools: [probe("pay", { approval: true, parameters: z.object({ order: z.number(), ...shape }) })],
    });
    return team;
  };
  await using before = await open({});
  await using after = await open({ sum: z.number().default(9000) });
  const { runId } = await before.run("a", "go").result;
  const { waiting } = await after.answer(runId, { approved: true }).result;
  assert.deepEqual(waiting.map((wait) => wait.arguments), [{ order: 7, sum: 9000 }]);
  assert.equal(await after.answer(runId, { approved: true }).text(), "done");
});

Deno.test("a call that is made again after a doubt has the values of the first", async () => {
  const wipe = probe("wipe", {
    parameters,
    run: () => wipe.calls.length > 1 || Promise.reject(new Error("Lost.")),
  });
  await using team = await teamWith([...Array(2).fill({ calls: [["wipe", { account: "a" }]] }), "done"]);
  await approveAll(team, await team.run(team.member("a", { tools: [wipe] }), "go").result);
  assert.deepEqual(wipe.calls[1], wipe.calls[0]);
});

Deno.test("a step's undo gets the input that its schema parsed", async () => {
  const seen = [];
  const note = ({ variables }) => void seen.push(variables);
  await using team = await teamWith([]);
  const flow = team.sequential("flow", [step({ name: "book", input: parameters, run: note, undo: note })]);
  await team.undo((await team.run(flow, "", { variables: { account: " A " } }).result).runId).result;
  assert.deepEqual([seen[0].account, seen[1]], ["a", seen[0]]);
});

const script = (code) => callsThenDone(["run_code", { code }]);

Deno.test("a script that waits keeps its calls through a change of its agent's tools", async () => {
  const [store, pay, ping] = [memoryStore(), probe("pay", { approval: true }), probe("ping")];
  const code = `try { await tools.ping({}); } catch {} for (const order of "AB") await tools.pay({ order });`;
  await using before = await teamWith(script(code), { store });
  await using after = await teamWith(script(code), { store });
  after.member("a", { tools: ["run_code", pay] });
  const { runId } = await before.run(before.member("a", { tools: ["run_code", pay, ping] }), "go").result;
  const { waiting } = await after.answer(runId, { arguments: { order: "C" } }).result;
  assert.deepEqual([pay.calls.map(({ args }) => args), waiting[0].arguments], [[{ order: "C" }], {
    order: "B",
  }]);
  await after.answer(runId, { approved: true }).text();
  assert.match(lastText(after.requests.at(-1)), /changed the arguments of a call of pay.*"C"/);
});

Deno.test("an answer never lands on another call than the one that a tool made before", async () => {
  const pay = probe("pay", { approval: true });
  const orders = ["A", "B"];
  const run = (_args, { tools }) => tools.call("pay", { order: orders.shift() });
  await using team = await teamWith(callsThenDone(["fickle"]));
  const agent = team.member("a", { tools: [pay, probe("fickle", { callsTools: true, run })] });
  const { runId } = await team.run(agent, "go").result;
  const { error } = await team.answer(runId, { approved: true }).result;
  assert.deepEqual([error.code, pay.calls], ["replay_divergence", []]);
});
