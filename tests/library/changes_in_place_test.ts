import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../mod.ts";
import { callsThenDone, probe, teamWith } from "../support/team.ts";

Deno.test("a change to a tool or its JSON Schema counts from the next run", async () => {
  await using troupe = await teamWith(callsThenDone(["refund", { amount: 500 }]));
  const amount = { type: "number", maximum: 1000 };
  const refund = probe("refund", { parameters: { type: "object", properties: { amount } } });
  const clerk = troupe.member("clerk", { tools: [refund] });
  await troupe.run(clerk, "go").text();
  amount.maximum = 100;
  await troupe.run(clerk, "go").text();
  assert.equal(troupe.requests.at(-1).tools[0].parameters.properties.amount.maximum, 100);
  amount.maximum = 1000;
  refund.approval = true;
  assert.equal((await troupe.run(clerk, "go").result).status, "waiting");
  assert.equal(refund.calls.length, 1);
});

Deno.test("what middleware does to a zod schema's description does not reach the next run", async () => {
  const model = (call, next) => {
    if (call.context.userId === "ada") delete call.request.tools[0].parameters.properties.note;
    return next(call);
  };
  await using troupe = await teamWith(() => "done", { plugins: [{ name: "p", middleware: { model } }] });
  const clerk = troupe.member("clerk", {
    tools: [probe("pay", { parameters: z.object({ note: z.string() }) })],
  });
  for (const user of ["ada", "bob"]) await troupe.run(clerk, "go", { user }).text();
  assert.deepEqual(troupe.requests.map(({ tools }) => Object.keys(tools[0].parameters.properties)), [[], [
    "note",
  ]]);
});

Deno.test("a change to a definition, a step or a policy throws", async () => {
  const policy = { from: "clerk", neverReaches: "run_command" };
  await using troupe = await teamWith(() => "done", { policies: [policy] });
  const [tools, charge, edge] = [["calculator"], step({ name: "charge", run() {} }), {
    from: "clerk",
    to: "w",
  }];
  const steps = [troupe.member("clerk", { tools }), charge];
  troupe.sequential("w", steps);
  await troupe.run(troupe.graph("g", { entry: "clerk", edges: [edge] }), "go").text();
  const changes = [
    () => tools.push("run_command"),
    () => steps.pop(),
    () => charge.retries = 2,
    () => edge.when = "false",
    () => troupe.agents.get("clerk").maxIterations = 1,
    () => policy.neverReaches = "calculator",
  ];
  for (const change of changes) assert.throws(change, TypeError, String(change));
});
