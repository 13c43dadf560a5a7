import assert from "node:assert/strict";
import { step } from "../../mod.ts";
import { callsThenDone, probe, teamWith } from "../support/team.ts";

Deno.test("a policy in code that guards nothing stops every run before it starts", async () => {
  const slips = [
    [{ tool: "paay", requires: "approval" }, /0.tool: .*"paay". Did you mean "pay"/],
    [{ tool: "paay", atMost: 1 }, /0.tool: .*"paay"/],
    [{ tool: "pay", after: "chek" }, /0.after: .*"chek"/],
    [{ from: "clerc", neverReaches: "calculator" }, /0.from: .*Did you mean "clerk"/],
    [{ from: "clerk", neverReaches: "paay" }, /0.never_reaches: .*"paay"/],
    [{ from: "clerk" }, /"from" with "never_reaches"/],
    [{ tool: "pay", requires: "aproval" }, /0.requires: Expected "approval"/],
    [{ tool: "pay", atMost: 1, when: "true" }, /0.when: Only a policy with "requires"/],
    [{ tool: "pay", requires: "approval", from: "clerk" }, /no key "from"/],
    [{ tool: "charge", requires: "approval" }, /"charge" is a step.*wait for a signal/],
  ];
  for (const [policy, message] of slips) {
    await using troupe = await teamWith(callsThenDone(["pay"]), { policies: [policy] });
    const flow = troupe.sequential("w", [
      troupe.member("clerk", { tools: [probe("pay")] }),
      step({ name: "charge", run() {} }),
    ]);
    await assert.rejects(troupe.run(flow, "go").result, { code: "config_invalid", message });
    await assert.rejects(troupe.queue.submit(flow, "go"), { code: "config_invalid", message });
    assert.deepEqual(troupe.requests, []);
  }
});

Deno.test("a policy may be about another agent's tool, or one that the run is given", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]), {
    policies: [{ tool: "pay", requires: "approval" }],
  });
  const [pay, helper] = [probe("pay"), troupe.member("helper")];
  assert.equal((await troupe.run(helper, "go", { tools: [pay] }).result).status, "waiting");
  await assert.rejects(troupe.run(helper, "go").result, { code: "config_invalid" });
  troupe.member("clerk", { tools: [pay] });
  assert.equal(await troupe.run(helper, "go").text(), "done");
  assert.deepEqual(pay.calls, []);
});

Deno.test("an approval list in code that names no tool of the agent's stops the run", async () => {
  await using troupe = await teamWith([]);
  const clerk = troupe.member("clerk", { tools: [probe("pay")], approval: ["paay"] });
  await assert.rejects(troupe.run(clerk, "go").result, {
    code: "config_invalid",
    message: /Did you mean "pay"/,
  });
});
