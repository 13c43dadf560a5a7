import assert from "node:assert/strict";
import { LLMProviderError, workflow } from "../../../mod.ts";
import { DAY, fakeClock } from "../../support/clock.ts";
import { teamWith } from "../../support/team.ts";

const DOWN = new LLMProviderError("It is down.", { code: "provider_unavailable", retryable: true });

/** A team whose model is down, with a clock that drains move on. */
async function outage(settings = {}, options = {}) {
  const state = { isDown: true, notices: 0 };
  const plugins = [{ name: "pager", onWaiting: () => void state.notices++ }];
  const providers = { scripted: { maxRetries: 0, ...settings } };
  const team = await teamWith(({ model }) => state.isDown && model === "model" ? DOWN : "up", {
    plugins,
    providers,
    ...options,
  });
  const clock = fakeClock(Date.now());
  async function pass(seconds) {
    for (let left = seconds; left > 0; left--) {
      clock.set(Date.now() + 1000);
      await team.queue.drain();
    }
  }
  const statuses =
    async () => [...new Set((await team.runs.list({ limit: 100 })).map(({ status }) => status))];
  const dispose = () => team.close().finally(clock[Symbol.dispose]);
  return { team, state, clock, pass, statuses, [Symbol.asyncDispose]: dispose };
}

Deno.test("runs wait out an outage on timers, few of them try, and all go on within 30 s of its end", async () => {
  await using world = await outage();
  const { team, state, pass } = world;
  const agent = team.member("a");
  const ids = await Promise.all(Array.from({ length: 40 }, () => team.queue.submit(agent, "go")));
  await team.queue.drain({ concurrency: 2 });
  assert.ok(team.requests.length < 6, "once a few have failed, the others wait without trying");
  const [{ kind, reason, provider, failsAt }] = (await team.runs.get(ids[0])).waiting;
  assert.deepEqual([kind, provider, Math.round((Date.parse(failsAt) - Date.now()) / DAY)], [
    "timer",
    "scripted",
    1,
  ]);
  assert.match(reason, /It is down/);
  assert.deepEqual((await team.queue.stats()).providers, [{ provider: "scripted", waiting: 40 }]);

  const other = await team.queue.submit(team.member("b", { model: "scripted/other" }), "go");
  const before = team.requests.length;
  await pass(60);
  assert.equal((await team.runs.get(other)).status, "completed");
  assert.ok(team.requests.length - before > 4 && team.requests.length - before < 11);
  assert.equal(
    (await team.run(agent, "go").result).error.code,
    "provider_unavailable",
    "nobody waits in the foreground",
  );

  state.isDown = false;
  await pass(29);
  const completed = await team.runs.list({ name: "a", status: "completed" });
  assert.deepEqual([completed.length, state.notices], [40, 0]);
});

Deno.test("a run fails once outage_timeout is up, and a resume waits anew", async () => {
  await using world = await outage({ outageTimeout: "20s" });
  const { team, pass, statuses } = world;
  const ids = await Promise.all(
    Array.from({ length: 5 }, (_, at) => team.queue.submit(team.member(`a${at}`), "go")),
  );
  await team.queue.drain();
  await pass(15);
  assert.deepEqual(await statuses(), ["waiting"]);
  await pass(6);
  assert.deepEqual([await statuses(), (await team.runs.get(ids[0])).error.code], [
    ["failed"],
    "provider_unavailable",
  ]);
  await team.queue.resume(ids[0]);
  await pass(1);
  assert.equal((await team.runs.get(ids[0])).status, "waiting");
  await assert.rejects(
    teamWith([], { providers: { scripted: { outageTimeout: "soon" } } }),
    /outage_timeout.*soon/,
  );
});

Deno.test("a fallback answers in place of a model that is down, for every run", async () => {
  await using world = await outage();
  const agent = world.team.member("a", { fallback: ["scripted/spare"] });
  for (let count = 0; count < 6; count++) await world.team.queue.submit(agent, "go");
  await world.team.queue.drain({ concurrency: 1 });
  assert.deepEqual(await world.statuses(), ["completed"]);

  const bare = world.team.member("b");
  for (let count = 0; count < 4; count++) await world.team.queue.submit(bare, "go");
  const last = await world.team.queue.submit(agent, "go");
  await world.team.queue.drain({ concurrency: 1 });
  assert.equal(
    (await world.team.runs.get(last)).status,
    "completed",
    "even while others wait for that model",
  );
});

Deno.test("a timer that has ended holds up no later signal", async () => {
  await using world = await outage();
  const { team, state, pass, statuses } = world;
  const agent = team.member("a");
  await team.queue.submit(team.workflow(workflow({
    name: "w",
    uses: [agent],
    async run(_input, ctx) {
      const child = await ctx.start(agent, "go");
      return await Promise.all([
        ctx.run(agent, "go"),
        child.result(),
        ctx.map([1, 2], (_n, on) => on.run(agent, "go")),
      ]);
    },
  })));
  await pass(10);
  state.isDown = false;
  await pass(40);
  assert.deepEqual(await statuses(), ["completed"]);
});
