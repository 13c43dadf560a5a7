import assert from "node:assert/strict";
import { Project } from "../../support/cli.ts";
import { ago, MINUTE } from "../../support/clock.ts";
import { sharedStoreTest, storeTest } from "../../support/stores.ts";
import { teamWith, until } from "../../support/team.ts";
import { shop } from "./support.ts";

const GATES = `
  - { name: one, type: wait, signal: one }
  - { name: two, type: wait, signal: two }
  - { name: all, type: sequential, steps: [one, two] }`;

/** A plugin that notes what it is told, and throws the first `failures` times. */
function pager(name, failures = 0) {
  const told = [];
  function onWaiting(run) {
    if (told.push([run.name, run.userId, run.waiting[0].tool]) <= failures) throw new Error("No signal.");
  }
  return { plugin: { name, onWaiting }, told };
}

storeTest("onWaiting hears of each new wait, and not of an old one on a resume", async (store) => {
  const { plugin, told } = pager("pager");
  const troupe = await shop(GATES, { store, plugins: [plugin] });
  const { runId } = await troupe.run("all", "Go", { user: "ann" }).result;
  await until(() => told.length);
  await troupe.resume(runId).result;
  await troupe.signal(runId, "other").result;
  await troupe.signal(runId, "one").result;
  await until(() => told.length > 1);
  await troupe.close();
  assert.deepEqual(told, [["all", "ann", "one"], ["all", "ann", "two"]]);
});

Deno.test("an onWaiting that fails is called again, and the one beside it is not", async () => {
  const [broken, sound] = [pager("broken", 1), pager("sound")];
  await using troupe = await shop(GATES, { plugins: [broken.plugin, sound.plugin] });
  assert.equal((await troupe.run("all", "Go").result).status, "waiting");
  await until(() => broken.told.length === 2);
  assert.equal(sound.told.length, 1);
  assert.match(troupe.warnings[0], /"broken".*No signal/);
});

storeTest("a worker tells of a wait whose onWaiting failed until its team closed", async (store) => {
  await ago(MINUTE, async () => {
    const { plugin, told } = pager("pager", Infinity);
    await using first = await shop(GATES, { store, plugins: [plugin] });
    await first.run("all", "Go").result;
    await until(() => told.length);
  });
  const { plugin, told } = pager("pager");
  await using troupe = await shop(GATES, { store, plugins: [plugin] });
  troupe.queue.work();
  await until(() => told.length);
  assert.deepEqual(told, [["all", null, "one"]]);
});

sharedStoreTest("a worker tells of a wait whose process was killed in its onWaiting", async (store) => {
  const clock = import.meta.resolve("../../support/clock.ts");
  await using project = new Project({
    "agents.yaml": `plugins: [./pager.ts]\nagents: [{ name: clerk, model: local/rules }]\nworkflows:${GATES}`,
    // Its clock is behind, so the notice is due as soon as a worker looks.
    "pager.ts": `import { fakeClock, MINUTE } from "${clock}";
      fakeClock(Date.now() - MINUTE);
      export default { name: "pager", onWaiting: () => Deno.kill(Deno.pid, "SIGKILL") };`,
  });
  const { child, ended } = project.start(["run", "all", "Go", "--store", store]);
  const { stderr } = await ended;
  assert.equal(child.signalCode, "SIGKILL", stderr);
  const { plugin, told } = pager("pager");
  await using troupe = await teamWith([], { store, plugins: [plugin] });
  troupe.queue.work();
  await until(() => told.length);
  assert.deepEqual(told, [["all", null, "one"]]);
});
