import assert from "node:assert/strict";
import { createRequire } from "node:module";
import * as xstate from "xstate";
import { step } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { callsThenDone, lastText, probe, says, teamWith, until, untilAborted } from "../../support/team.ts";
import { crashAfter, waitsOf } from "./support.ts";

const reaches = (team, runId, status) => until(async () => (await team.runs.get(runId)).status === status);

Deno.test("in a rolling deploy, a worker leaves a run that it does not fit to one that does", async () => {
  const [store, pay] = [memoryStore(), probe("pay", { approval: true })];
  async function deployed(first) {
    const team = await teamWith((request) => request.tools.length ? callsThenDone(["pay"])(request) : "ok", {
      store,
    });
    team.sequential("line", [
      step({ name: first, run() {} }),
      team.member("clerk", { tools: [pay] }),
    ]);
    return team;
  }
  await using older = await deployed("count");
  await using newer = await deployed("weigh");
  const { runId } = await older.run("line", "go").result;
  await older.queue.answer(runId, { approved: true });
  newer.queue.work();
  await until(() => newer.warnings.length);
  assert.match(newer.warnings[0], /does not fit.*leaves those runs to others/);
  older.queue.work();
  await reaches(older, runId, "completed");
  assert.deepEqual([pay.calls.length, newer.requests], [1, []]);
});

Deno.test("a run whose process has died shows as interrupted, with its call in doubt", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  await team.run(team.member("clerk", { tools: [probe("pay")] }), "go", { runId: "r" }).text();
  assert.equal((await team.runs.get("r")).interrupted, undefined);
  await crashAfter(team, "r", ({ type }) => type === "action.started");
  for (const run of [await team.runs.get("r"), ...await team.runs.list()]) {
    assert.deepEqual([run.status, run.interrupted, waitsOf(run)], ["running", true, ["in_doubt pay"]]);
  }
});

Deno.test("an export that is too large is refused by its size", async () => {
  await using team = await teamWith(says);
  await assert.rejects(team.runs.import("x".repeat(2 ** 28 + 1)), /it is over \d+ MiB/);
});

Deno.test("arguments nested 5,000 deep go back to the model as its mistake", async () => {
  const [pay, deep] = [probe("pay"), JSON.parse(`${'{"a":'.repeat(5000)}1${"}".repeat(5000)}`)];
  await using team = await teamWith(callsThenDone(["pay", deep]));
  assert.equal(await team.run(team.member("clerk", { tools: [pay] }), "go").text(), "done");
  assert.match(lastText(team.requests[1]), /^Error: .*(deep|levels)/);
  assert.deepEqual(pay.calls, []);
});

Deno.test("a run goes on after a bundler has renamed its functions", async () => {
  const [store, ran] = [memoryStore(), []];
  async function bundled(...names) {
    const team = await teamWith(callsThenDone(["pay"]), { store });
    const [before, after] = names.map((name) => ({ [name]: () => void ran.push(name) })[name]);
    team.sequential("line", [
      before,
      team.member("clerk", { tools: [probe("pay", { approval: true })] }),
      after,
    ]);
    return team;
  }
  await using source = await bundled("reserve", "ship");
  await using minified = await bundled("a", "b");
  const { runId } = await source.run("line", "go").result;
  await minified.answer(runId, { approved: true }).text();
  assert.deepEqual(ran, ["reserve", "b"]);
});

Deno.test("tools still time out after a test has used fake timers", async () => {
  const slow = probe("slow", { timeoutMs: 5, run: (_args, { signal }) => untilAborted(signal) });
  const quick = probe("quick", { timeoutMs: 1 });
  await using team = await teamWith([{ calls: [["quick"]] }, "done", { calls: [["slow"]] }, "done"]);
  team.member("a", { tools: [quick, slow] });
  const real = globalThis.setTimeout;
  globalThis.setTimeout = () => ({ ref() {}, unref() {} });
  await team.run("a", "go").text().finally(() => globalThis.setTimeout = real);
  await team.run("a", "go").text();
  assert.match(lastText(team.requests.at(-1)), /timed out/);
});

Deno.test("provide takes logic from a second copy of XState", async () => {
  const require = createRequire(import.meta.url);
  const other = require(require.resolve("xstate").replace(".cjs.js", ".development.cjs.js"));
  assert.notEqual(other.StateMachine, xstate.StateMachine);
  await using team = await teamWith(says);
  const actors = {
    a: other.fromPromise(() => Promise.resolve({ promised: true })),
    b: other.createMachine({ initial: "end", states: { end: { type: "final" } }, output: { charted: true } }),
  };
  const line = team.sequential("line", [team.member("a"), team.member("b")]).provide({ actors });
  assert.deepEqual((await team.run(line, "go").result).variables, { promised: true, charted: true });
});
