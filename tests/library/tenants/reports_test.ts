import assert from "node:assert/strict";
import { fakeClock } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { says, teamWith } from "../../support/team.ts";
import { eventsOf } from "../waits/support.ts";

/** Each reply has 10 tokens in and 5 out, and so costs $0.25 on `model` and $0.50 on `large`. */
const prices = { model: { input: 10_000, output: 30_000 }, large: { input: 20_000, output: 60_000 } };

/** A team that has made four runs, named by their day in January 2020. */
async function busy(store) {
  const troupe = await teamWith(says, { store, providers: { scripted: { prices } } });
  troupe.sequential("pair", [troupe.member("clerk"), troupe.member("expert", { model: "scripted/large" })]);
  using clock = fakeClock(0);
  for (
    const [day, name, options] of [
      [1, "clerk", { user: "ann", session: "a", labels: { tenant: "acme", plan: "gold" } }],
      [2, "pair", { user: "ann", session: "b", labels: { tenant: "acme" } }],
      [3, "clerk", { user: "bob", session: "a", labels: { tenant: "o'globex%", plan: "gold" } }],
      [4, "clerk", {}],
    ]
  ) {
    clock.set(`2020-01-0${day}T12:00Z`);
    await troupe.run(name, `Message ${day}`, { runId: `${day}`, ...options }).text();
  }
  return troupe;
}

async function totals(troupe, query) {
  const { rows } = await troupe.usage(query);
  return Object.fromEntries(rows.map(({ key, modelCalls, costUsd }) => [key, [modelCalls, costUsd]]));
}

storeTest("runs are listed by user, label, name and time, newest first", async (store) => {
  await using troupe = await busy(store);
  for (
    const [query, ids] of [
      [{}, "4321"],
      [{ user: "ann" }, "21"],
      [{ user: null }, "4"],
      [{ user: "" }, ""],
      [{ labels: { plan: "gold" } }, "31"],
      [{ labels: { plan: "gold", tenant: "acme" } }, "1"],
      [{ labels: { tenant: "o'globex%" } }, "3"],
      [{ labels: { tenant: "%" } }, ""],
      [{ name: "clerk", user: "ann" }, "1"],
      [{ since: "2020-01-02", until: "2020-01-04T01:00+01:00" }, "32"],
      [{ labels: { tenant: "acme" }, limit: 1 }, "2"],
      [{ labels: { tenant: "acme" }, after: "2" }, "1"],
    ]
  ) {
    const runs = await troupe.runs.list(query);
    assert.equal(runs.map(({ runId }) => runId).join(""), ids, JSON.stringify(query));
  }
  await assert.rejects(troupe.runs.list({ since: "yesterday" }), /ISO 8601/);
});

storeTest("a filter named userId is refused, and shows nobody's runs", async (store) => {
  await using troupe = await busy(store);
  for (const ask of [troupe.runs.list, troupe.sessions.list, troupe.usage]) {
    await assert.rejects(ask({ by: "name", userId: "ann" }), /Did you mean "user"/);
  }
});

storeTest("a listed run shows its user, labels, first message and parent", async (store) => {
  await using troupe = await busy(store);
  await troupe.fork("2", { at: 2 }).text();
  const [{ userId, labels, message, parent }] = await troupe.runs.list();
  assert.deepEqual([userId, labels, message, parent.runId], ["ann", { tenant: "acme" }, "Message 2", "2"]);
});

storeTest("sessions are listed by user, a page at a time", async (store) => {
  await using troupe = await busy(store);
  const keysIn = ({ sessions }) => sessions.map(({ userId, id }) => `${userId}/${id}`);
  assert.deepEqual(keysIn(await troupe.sessions.list()), ["bob/a", "ann/b", "ann/a"]);
  const first = await troupe.sessions.list({ user: "ann", limit: 1 });
  const second = await troupe.sessions.list({ user: "ann", limit: 1, after: first.next });
  assert.deepEqual([keysIn(first), keysIn(second), second.next], [["ann/b"], ["ann/a"], null]);
});

storeTest("usage adds up by user, name, model, day and label", async (store) => {
  await using troupe = await busy(store);
  assert.deepEqual(await troupe.usage({ by: "user", user: "ann" }), {
    rows: [{ key: "ann", tenant: "acme", modelCalls: 3, inputTokens: 30, outputTokens: 15, costUsd: 1 }],
  });
  for (
    const [query, expected] of [
      [{ by: "user" }, { ann: [3, 1], bob: [1, 0.25], null: [1, 0.25] }],
      [{ by: "name" }, { clerk: [3, 0.75], pair: [2, 0.75] }],
      [{ by: "model" }, { "scripted/model": [4, 1], "scripted/large": [1, 0.5] }],
      [{ by: "day", since: "2020-01-03T23:00Z" }, { "2020-01-03": [1, 0.25], "2020-01-04": [1, 0.25] }],
      [{ by: "labels.plan" }, { gold: [2, 0.5], null: [3, 1] }],
      [{ by: "user", labels: { plan: "gold" } }, { ann: [1, 0.25], bob: [1, 0.25] }],
      [{ by: "labels.constructor" }, { null: [5, 1.5] }],
    ]
  ) assert.deepEqual(await totals(troupe, query), expected, JSON.stringify(query));
  for (const query of [{ by: "tenant" }, { by: "labels." }, { by: "day", since: "soon" }]) {
    await assert.rejects(troupe.usage(query), { code: "config_invalid" });
  }
});

storeTest("a fork counts only its own calls, and a resume and a replay count none", async (store) => {
  await using troupe = await busy(store);
  const [{ seq }] = await eventsOf(troupe, "2", "model.completed");
  await troupe.fork("2", { at: seq }).text();
  await troupe.resume("2").text();
  await troupe.replay(await troupe.runs.export("2")).text();
  assert.deepEqual(await totals(troupe, { by: "model", labels: { tenant: "acme" } }), {
    "scripted/model": [2, 0.5],
    "scripted/large": [2, 1],
  });
});

storeTest("deleting and pruning runs leave their usage", async (store) => {
  await using troupe = await busy(store);
  await troupe.runs.delete("1");
  assert.equal(await troupe.runs.prune(new Date("2999-01-01")), 3);
  assert.deepEqual(await totals(troupe, { by: "labels.plan" }), { gold: [2, 0.5], null: [3, 1] });
});

storeTest("a total with a model of unknown price has no cost", async (store) => {
  await using troupe = await busy(store);
  await troupe.run("clerk", "Go", {
    user: "bob",
    labels: { tenant: "o'globex%" },
    model: "scripted/unpriced",
  })
    .text();
  assert.deepEqual(await totals(troupe, { by: "user" }), { ann: [3, 1], bob: [2, null], null: [1, 0.25] });
});
