import assert from "node:assert/strict";
import { LLMProviderError } from "../../../mod.ts";
import { storeTest } from "../../support/stores.ts";
import { lastText, probe, teamWith, until, untilAborted, who } from "../../support/team.ts";
import { code } from "../functions/support.ts";

/** The agent `a` fails with the code that it is told while `broken`, and `boss` starts it as a child. */
async function shop(options = {}) {
  const site = { broken: true };
  const troupe = await teamWith((request, signal) => {
    const said = lastText(request);
    if (said === "hang") return untilAborted(signal);
    if (said === "pay") return { calls: [["pay"]] };
    if (site.broken && said.startsWith("provider_")) throw new LLMProviderError("No.", { code: said });
    return `${who(request)} done`;
  }, options);
  troupe.member("a", { tools: [probe("pay", { approval: true })] });
  const rescue = probe("rescue");
  const child = async (input, ctx) => (await ctx.start("a", input.say)).result();
  code(troupe, "boss", ["a"], child);
  code(
    troupe,
    "careful",
    ["a"],
    (input, ctx) => child(input, ctx).catch(() => ctx.step("rescue", () => rescue.run({}, {}))),
  );
  const run = (runId, said, rest = {}) => troupe.run("a", said, { runId, ...rest }).result;
  const statuses = (...ids) => Promise.all(ids.map(async (id) => (await troupe.runs.get(id)).status));
  const ends = (id) => until(async () => (await statuses(id))[0] === "completed");
  return Object.assign(troupe, { site, rescue, start: run, statuses, ends });
}

storeTest("a resume of many takes the failed runs that match, and leaves them to workers", async (store) => {
  await using troupe = await shop({ store });
  await troupe.start("old", "provider_auth", { labels: { tenant: "x" } });
  await troupe.start("new", "provider_auth");
  await troupe.start("quota", "provider_quota");
  await troupe.start("stopped", "pay");
  await troupe.cancel("stopped");
  await troupe.start("done", "hi");
  troupe.site.broken = false;
  const listed = async (filter) => (await troupe.runs.resume({ ...filter, dryRun: true })).runIds;
  assert.deepEqual(await listed({ name: "a" }), ["quota", "new", "old"]);
  assert.deepEqual(await listed({ code: "provider_auth", limit: 1 }), ["new"]);
  assert.deepEqual(await listed({ name: "a", after: "new" }), ["old"]);
  assert.deepEqual(await listed({ tenant: "x" }), ["old"]);
  assert.deepEqual(await listed({ status: "cancelled" }), []);

  assert.deepEqual(await troupe.runs.resume({ code: "provider_auth" }), { runIds: ["new", "old"] });
  assert.deepEqual(await troupe.runs.resume({ code: "provider_auth" }), { runIds: [] });
  assert.deepEqual(await troupe.statuses("old", "new", "quota"), ["pending", "pending", "failed"]);
  troupe.queue.work();
  await Promise.all(["old", "new"].map(troupe.ends));
});

storeTest("a cancel of many ends the pending, running and waiting runs that match", async (store) => {
  await using troupe = await shop({ store });
  const user = "ann";
  await troupe.start("waiting", "pay", { user });
  await troupe.start("done", "hi", { user });
  await troupe.queue.submit("a", "hi", { runId: "pending", user });
  await troupe.queue.submit("a", "hi", { runId: "other" });
  await troupe.run("a", "hang", { runId: "running", user }).accepted;
  const { runIds } = await troupe.runs.cancel({ user, dryRun: true });
  assert.deepEqual([runIds.toSorted(), await troupe.statuses(...runIds)], [
    ["pending", "running", "waiting"],
    runIds,
  ]);
  assert.deepEqual(await troupe.runs.cancel({ user }), { runIds });
  assert.deepEqual(new Set(await troupe.statuses(...runIds)), new Set(["cancelled"]));
  assert.deepEqual(await troupe.statuses("done", "other"), ["completed", "pending"]);
});

Deno.test("with no filter, or a wrong one, no run is touched", async () => {
  await using troupe = await shop();
  await troupe.queue.submit("a", "hi", { runId: "r" });
  const wrong = [undefined, {}, { labels: {} }, { name: undefined, limit: 5 }, { dryRun: false, after: "r" }];
  for (
    const selection of [...wrong, { name: "a", dry_run: true }, { name: "a", limit: -1 }, { since: "x" }]
  ) {
    for (const verb of ["resume", "cancel"]) {
      await assert.rejects(troupe.runs[verb](selection), { code: "config_invalid" });
    }
  }
  assert.deepEqual(await troupe.statuses("r"), ["pending"]);
});

Deno.test("more runs than a page holds are all taken", async () => {
  await using troupe = await shop();
  for (let count = 0; count < 501; count++) await troupe.queue.submit("a", "hi");
  assert.equal(new Set((await troupe.runs.cancel({ status: "pending" })).runIds).size, 501);
  assert.equal((await troupe.queue.stats()).pending, 0);
});

Deno.test("a run that cannot be resumed is told of, and stops no other", async () => {
  await using troupe = await shop();
  await troupe.start("busy", "provider_auth", { session: "s" });
  await troupe.start("holder", "pay", { session: "s" });
  await troupe.start("free", "provider_auth");
  const { runIds, skipped } = await troupe.runs.resume({ name: "a" });
  assert.deepEqual([runIds, skipped.map(({ runId }) => runId)], [["free"], ["busy"]]);
  assert.match(skipped[0].reason, /in use by run "holder"/);
});

Deno.test("a failed child is resumed by its parent, and never beside it", async () => {
  await using troupe = await shop();
  await troupe.run("boss", "", { runId: "p", variables: { say: "provider_auth" } }).result;
  troupe.site.broken = false;
  const alone = await troupe.runs.resume({ name: "a" });
  assert.deepEqual([alone.runIds, alone.skipped[0].reason], [
    [],
    'It is a child of the run "p". Resume that one.',
  ]);
  assert.deepEqual(await troupe.runs.resume({ code: "provider_auth" }), { runIds: ["p"] });
  troupe.queue.work();
  await troupe.ends("p");
});

Deno.test("a parent that is cancelled with its child does not go on, and one that is not is left to workers", async () => {
  await using troupe = await shop();
  const start = (runId) => troupe.run("careful", "", { runId, variables: { say: "pay" } }).result;
  await start("both");
  assert.equal((await troupe.runs.cancel({ status: "waiting" })).runIds.length, 2);
  await start("parent");
  await troupe.runs.cancel({ name: "a" });
  assert.deepEqual([await troupe.statuses("both", "parent"), troupe.rescue.calls], [
    ["cancelled", "pending"],
    [],
  ]);
});
