import assert from "node:assert/strict";
import { LLMProviderError, OutcomeUnknownError, StoreError } from "../../../mod.ts";
import { openStore } from "../../../plugins/stores/mod.ts";
import { ago, DAY } from "../../support/clock.ts";
import { untilAborted } from "../../support/team.ts";
import { assertReplaysAlike, eventsOf, shop } from "./support.ts";

/** A sale that can be undone, in a graph that mails an apology where it fails. */
const desk = (steps) => `
  - { name: picked_up, type: wait, signal: carrier, timeout: 3d }
  - { name: sale, type: sequential, steps: [${steps}], undo: true }
  - name: desk
    type: graph
    entry: sale
    edges: [{ from: sale, to: look }, { from: sale, to: mail, on_error: true }]`;

Deno.test("retries keep their idempotency key, and a short backoff stays in the process", async () => {
  await using troupe = await shop(desk("print"), { fails: { print: 2 } });
  const { runId, status } = await troupe.run("sale", "Go").result;
  const keys = troupe.attempts.map(({ key }) => key);
  assert.deepEqual([status, keys], ["completed", Array(3).fill(keys[0])]);
  assert.deepEqual(await eventsOf(troupe, runId, "run.waiting"), []);
  await assertReplaysAlike(troupe, runId);
});

Deno.test("a step fails once its retries are used up", async () => {
  await using troupe = await shop(desk("print"), { fails: { print: 9 } });
  const { error } = await troupe.run("sale", "Go").result;
  assert.deepEqual([error.code, troupe.attempts.length], ["step_failed", 3]);
  assert.match(error.message, /print broke/);
});

Deno.test("a long backoff is a timer, and the retry after it has the same key", async () => {
  await using troupe = await shop(desk("sync"), { fails: { sync: 6 } });
  const { runId, waiting } = await ago(DAY, () => troupe.run("sale", "Go").result);
  assert.deepEqual(waiting.map(({ kind, tool }) => [kind, tool]), [["timer", "sync"]]);
  assert.equal((await troupe.resume(runId).result).status, "completed");
  assert.deepEqual([troupe.attempts.length, new Set(troupe.attempts.map(({ key }) => key)).size], [7, 1]);
  await assertReplaysAlike(troupe, runId);
});

Deno.test("an unknown outcome is retried only where the step is idempotent", async () => {
  const error = new OutcomeUnknownError("No reply.");
  await using troupe = await shop(desk("sync, print"), { fails: { sync: 1, print: 1 }, error });
  const { waiting } = await troupe.run("sale", "Go").result;
  assert.deepEqual(waiting.map(({ kind, tool }) => [kind, tool]), [["in_doubt", "print"]]);
  assert.deepEqual(troupe.attempts.map(({ name }) => name), ["sync", "sync", "print"]);
});

Deno.test("an error edge is taken only when its node fails, with the error as a variable", async () => {
  await using troupe = await shop(desk("charge, book"), { fails: { book: 1 } });
  const { runId, status, variables: { error }, undone } = await troupe.run("desk", "Go").result;
  assert.deepEqual([status, undone, troupe.log.splice(0)], ["completed", ["charge"], [
    "charge",
    "refund",
    "mail",
  ]]);
  assert.deepEqual({ ...error, message: "" }, { code: "step_failed", message: "", step: "sale" });
  assert.match(error.message, /book broke/);
  await assertReplaysAlike(troupe, runId);
  assert.equal((await troupe.run("desk", "Go").result).variables.error, undefined);
  assert.deepEqual(troupe.log, ["charge", "book", "look"]);
});

Deno.test("an error edge's condition reads the error, and where none holds the graph fails", async () => {
  const workflows = desk("charge, picked_up")
    .replace("on_error: true", `on_error: true, when: 'vars.error.code == "wait_timeout"'`);
  await using troupe = await shop(workflows, { fails: { charge: 1 } });
  assert.equal((await troupe.run("desk", "Go").result).error.code, "step_failed");
  const { runId } = await ago(4 * DAY, () => troupe.run("desk", "Go").result);
  assert.equal((await troupe.resume(runId).result).status, "completed");
  assert.deepEqual(troupe.log, ["charge", "refund", "mail"]);
});

const outage = new LLMProviderError("Down.", { code: "provider_unavailable" });
const providers = { scripted: { maxRetries: 0 } };

for (
  const [what, code, first, limits] of [
    ["a provider's outage", "provider_unavailable", () => outage],
    ["a cancel", "cancelled", (signal, cancel) => (cancel(), untilAborted(signal))],
    ["the run's limit on steps", "max_steps", undefined, { maxSteps: 1 }],
    ["the run's limit on tokens", "budget_exceeded", undefined, { tokens: 1 }],
  ]
) {
  Deno.test(`${what} takes no error edge and undoes nothing, and the run can be resumed`, async () => {
    const stop = new AbortController();
    let isMended = false;
    const script = (_request, signal) => isMended ? "fine" : first(signal, () => stop.abort());
    await using troupe = await shop(desk("charge, clerk"), { script, providers });
    const { runId, error } = await troupe.run("desk", "Go", { limits, signal: stop.signal }).result;
    assert.deepEqual([error.code, troupe.log], [code, ["charge"]]);
    isMended = true;
    await troupe.resume(runId, { limits: { maxSteps: 9, tokens: 99_999 } }).text();
    assert.deepEqual(troupe.log, ["charge", "look"]);
  });
}

Deno.test("a stored budget takes no error edge and undoes nothing", async () => {
  await using troupe = await shop(desk("charge, clerk"), { budgets: [{ name: "cap", tokens: 1 }] });
  assert.deepEqual([(await troupe.run("desk", "Go").result).error.code, troupe.log], ["budget_exceeded", [
    "charge",
  ]]);
});

Deno.test("a store's failure takes no error edge and undoes nothing, and the run can be resumed", async () => {
  const store = await openStore("memory");
  const append = store.append.bind(store);
  const script = () => {
    if (troupe.requests.length === 1) {
      store.append = () => Promise.reject(new StoreError("The disk is full."));
    }
    return "fine";
  };
  await using troupe = await shop(desk("charge, clerk, book"), { store, script, leaseMs: 500 });
  const { runId, error } = await troupe.run("desk", "Go").result;
  assert.deepEqual([error.code, troupe.log], ["store_failed", ["charge"]]);
  store.append = append;
  await troupe.resume(runId).text();
  assert.deepEqual(troupe.log, ["charge", "book", "look"]);
});
