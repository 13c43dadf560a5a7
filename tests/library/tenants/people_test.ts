import assert from "node:assert/strict";
import { storeTest } from "../../support/stores.ts";
import { afterTool, lastText, teamWith, textsOf } from "../../support/team.ts";

const of = (tenant, user = "7") => ({ user, labels: tenant ? { tenant } : {} });

async function teamOn(store, options = {}) {
  const team = await teamWith((request) => {
    if (request.system.includes("summaries")) return "They talked.";
    const isNote = !afterTool(request) && lastText(request).startsWith("Note");
    return isNote ? { calls: [["remember", { text: lastText(request) }]] } : "Yes.";
  }, { store, ...options });
  const clerk = team.member("clerk", { memory: true });
  const say = (message, whose) => team.run(clerk, message, { session: "s", ...whose }).result;
  return Object.assign(team, { say });
}

storeTest("one user id in two tenants, or in none, is another person each time", async (store) => {
  await using team = await teamOn(store);
  await team.say("Note the door code 4471", of("acme"));
  for (const tenant of ["birch", null]) {
    await team.say("The door code?", of(tenant));
    assert.doesNotMatch(JSON.stringify(team.requests.at(-1)), /4471/);
  }
  await team.say("The door code?", of("acme"));
  assert.match(team.requests.at(-1).system, /4471/);

  const tenants = async (query) => (await team.sessions.list(query)).sessions.map(({ tenant }) => tenant);
  assert.deepEqual(await tenants({ user: "7" }), ["acme", null, "birch"]);
  assert.deepEqual([await tenants(of("birch")), await tenants(of(null))], [["birch"], [null]]);
  assert.equal((await team.runs.list({ user: "7", tenant: null })).length, 1);
  const { rows } = await team.usage({ by: "user" });
  assert.deepEqual(rows.map(({ key, tenant, modelCalls }) => [key, tenant, modelCalls]), [
    ["7", "acme", 3],
    ["7", "birch", 1],
    ["7", undefined, 1],
  ]);
  await assert.rejects(team.usage({ by: "day", user: "7" }), /Several tenants have a user "7"/);
  assert.equal((await team.usage({ by: "name", ...of("acme") })).rows[0].modelCalls, 3);

  await team.sessions.delete("s", { user: "7" });
  await assert.rejects(team.sessions.get("s", { user: "7" }), { code: "not_found", message: /label tenant/ });
  await team.sessions.delete("s", of("birch"));
  assert.deepEqual(await tenants({}), ["acme"]);
});

storeTest(
  "code that names no tenant finds a user whom only one has, unless it asks for none",
  async (store) => {
    await using team = await teamOn(store);
    for (const message of ["Note the door code 4471", "Thanks"]) await team.say(message, of("acme"));
    assert.equal((await team.sessions.get("s", { user: "7" })).tenant, "acme");
    await assert.rejects(team.sessions.get("s", of(null)), { code: "not_found" });
    await assert.rejects(team.sessions.delete("s", of(null)), { code: "not_found" });
    assert.equal((await team.usage({ by: "name", user: "7" })).rows[0].modelCalls, 3);

    const { runId } = await team.sessions.compact("s", "clerk", { user: "7" }).result;
    const session = await team.sessions.get("s", of("acme"));
    assert.deepEqual([session.summary, textsOf(session)], ["They talked.", ["Thanks", "Yes."]]);
    assert.deepEqual((await team.runs.get(runId)).labels, { tenant: "acme" });

    const found = async (scope) =>
      (await team.store.memories.search({ namespace: "clerk", userId: "7", ...scope }, "door", 9)).length;
    assert.deepEqual([await found({}), await found({ tenant: null })], [1, 0]);
    await team.say("Note that the door is red", of("birch"));
    assert.equal(await found({}), 0);
  },
);

storeTest("one user id in two tenants has two budgets", async (store) => {
  const budgets = [{ name: "own", per: "user", tokens: 1_000_000 }];
  await using team = await teamOn(store, { budgets });
  await team.say("Hello", of("acme"));
  await using strict = await teamOn(store, { budgets: [{ ...budgets[0], tokens: 1 }] });
  assert.match((await strict.say("Hello", of("acme"))).error.message, / [1-9]\d* tokens of/);
  assert.match((await strict.say("Hello", of("birch"))).error.message, / 0 tokens of/);
});
