// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { createTroupe, OutcomeUnknownError, step } from "../../../mod.ts";
import { startModelServer } from "../../support/model_server.ts";

/** A clerk whose model asks for the same payment so many times, and then says what it heard. */
async function shop(declared: object, { times = 1, plugin = {} } = {}) {
  const model = await startModelServer(({ results }) =>
    results.length < times ? { calls: [["pay", { amount: 5 }]] } : results.at(-1)!
  );
  const keys: string[] = [];
  const { run = () => "Paid.", ...flags } = declared as any;
  const pay = {
    name: "pay",
    description: "Pays.",
    parameters: { type: "object" },
    ...flags,
    run: (_args: unknown, context: any) => run(keys.push(context.idempotencyKey)),
  };
  const troupe = await createTroupe({
    config: {
      providers: { mock: { base_url: model.url, api: "chat" } },
      agents: [{ name: "clerk", model: "mock/m", tools: ["pay"] }],
    },
    plugins: [{ name: "shop", tools: [pay], ...plugin }],
    env: {},
  });
  const close = async () => {
    await troupe[Symbol.asyncDispose]();
    await model.close();
  };
  return { troupe, keys, [Symbol.asyncDispose]: close };
}

function losesFirstReply(attempt: number) {
  if (attempt === 1) throw new OutcomeUnknownError("No reply came.");
  return "Paid.";
}

Deno.test("an idempotent call that is made again after an unknown outcome keeps its key", async () => {
  await using world = await shop({ idempotent: true, run: losesFirstReply }, { times: 2 });
  assert.equal(await world.troupe.run("clerk", "Pay").text(), "Paid.");
  assert.deepEqual(world.keys, [world.keys[0], world.keys[0]]);
});

Deno.test("an unsafe call that is made again after an unknown outcome waits, and a value settles it", async () => {
  await using world = await shop({ run: losesFirstReply }, { times: 2 });
  const { runId, waiting } = await world.troupe.run("clerk", "Pay").result;
  assert.deepEqual(waiting.map(({ kind }) => kind), ["in_doubt"]);
  assert.match(await world.troupe.answer(runId, { value: "Receipt 7" }).text(), /Receipt 7/);
  assert.equal(world.keys.length, 1);
});

Deno.test("a fork just after an approval asks again", async () => {
  let at = 0;
  const onEvent = ({ type, seq }: any) => void (type === "approval.resolved" && (at = seq));
  await using world = await shop({ approval: true }, { plugin: { onEvent } });
  const { runId } = await world.troupe.run("clerk", "Pay").result;
  assert.equal(await world.troupe.answer(runId, { approved: true }).text(), "Paid.");
  assert.ok(at);
  const { waiting } = await world.troupe.fork(runId, { at }).result;
  assert.deepEqual([waiting.map(({ kind }) => kind), world.keys.length], [["approval"], 1]);
});

Deno.test("an async onEvent that rejects does not end the run", async () => {
  await using world = await shop({}, { plugin: { onEvent: () => Promise.reject(new Error("Down.")) } });
  assert.equal(await world.troupe.run("clerk", "Pay").text(), "Paid.");
});

for (
  const [name, answer, status, runs] of [
    ["runs again once approved", { approved: true }, "completed", 2],
    ["fails once denied", { approved: false }, "failed", 1],
    ["takes a value as its result", { value: { receipt: 7 } }, "completed", 1],
  ] as const
) {
  Deno.test(`an unsafe step with an unknown outcome waits, and ${name}`, async () => {
    let attempts = 0;
    const charge = step({ name: "charge", run: () => ({ receipt: losesFirstReply(++attempts) }) });
    await using troupe = await createTroupe({
      env: {},
      plugins: [{
        name: "shop",
        steps: [charge],
        workflows: [{ type: "sequential", name: "order", steps: ["charge"] }],
      }],
    });
    const { runId, waiting } = await troupe.run("order", "Go").result;
    assert.deepEqual(waiting.map(({ kind, tool }) => [kind, tool]), [["in_doubt", "charge"]]);
    assert.deepEqual([(await troupe.answer(runId, answer).result).status, attempts], [status, runs]);
  });
}
