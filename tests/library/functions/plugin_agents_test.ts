import assert from "node:assert/strict";
import { z } from "zod";
import { agent, createTroupe, tool, workflow } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { scripted } from "../../../testing/mod.ts";

const script = scripted(({ messages }) =>
  messages.at(-1).role === "tool" ? { json: { total: 7 } } : { calls: [["look", {}]] }
);
const look = tool({ name: "look", description: "Look it up.", approval: true, run: () => "7" });
const reader = agent({ name: "reader", tools: [look], outputSchema: z.object({ total: z.number() }) });
const workflows = [
  workflow({ name: "runs", uses: [reader], run: (_input, ctx) => ctx.run(reader, "Read it.") }),
  workflow({
    name: "starts",
    uses: [reader],
    run: async (_input, ctx) => (await ctx.start(reader, "Read it.")).result(),
  }),
];
const open = (options = {}) =>
  createTroupe({ plugins: [script, { name: "billing", workflows }], defaultModel: script.model, ...options });

for (const { name } of workflows) {
  Deno.test(`another Troupe carries on an agent() that a plugin's workflow ${name}`, async () => {
    const store = memoryStore();
    await using first = await open({ store });
    const { runId } = await first.run(name).result;
    const asking = (await first.runs.list()).find(({ waiting }) => waiting[0]?.kind === "approval");

    await using second = await open({ store });
    await second.answer(asking.runId, { approved: true }).result;
    await second.queue.drain();
    assert.deepEqual((await second.runs.get(runId)).output, { total: 7 });
  });
}

Deno.test("an agent() joins the team once, with the agents that it calls, and its name is taken", async () => {
  await using troupe = await open();
  troupe.sequential("desk", [agent({ name: "clerk", canCall: [reader, agent({ name: "expert" })] })]);
  assert.deepEqual(troupe.agents.list().map(({ name }) => name).sort(), ["clerk", "expert", "reader"]);
  assert.throws(() => troupe.sequential("other", [agent({ name: "reader" })]), /"reader": the name is taken/);
});

Deno.test("a mistake in an agent() is found by the check", async () => {
  await using troupe = await open();
  troupe.sequential("desk", [agent({ name: "clerk", systemPromt: "Help." })]);
  assert.match((await troupe.check()).errors[0].message, /systemPrompt/);
});
