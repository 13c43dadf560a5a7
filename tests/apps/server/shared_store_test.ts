import assert from "node:assert/strict";
import { postgresTest } from "../../support/postgres.ts";
import { tempFolder } from "../../support/team.ts";
import { served } from "./support.ts";

/** One server only takes requests, and the other does the work. */
async function steerFromAfar(store: string) {
  await using front = await served({ worker: false, team: { store } });
  const paid = await front.submit("clerk", "pay");
  const events = await front.stream(`/runs/${paid}/events`);
  assert.equal((await front.http(`/runs/${paid}`)).body.status, "pending");

  await using back = await served({ team: { store } });
  const before = await events.read("run.waiting");
  const [wait] = before.at(-1).data.result.waiting;
  const answer = ({ http }) =>
    http(`/runs/${paid}/approvals/${encodeURIComponent(wait.id)}`, { approved: true });
  assert.deepEqual(
    (await Promise.all([front, back].map(answer))).map(({ status }) => status)
      .sort(),
    [202, 409],
  );
  const all = [...before, ...await events.read()];
  assert.equal(all.at(-1).event, "run.completed");
  assert.deepEqual(all, await (await back.stream(`/runs/${paid}/events`)).read());

  const hung = await back.stream("/agents/clerk/execute/stream", { message: "hang" });
  const [{ data: { run_id } }] = await hung.read("step.started");
  assert.equal((await front.http(`/runs/${run_id}/cancel`, {})).body.status, "cancelled");
  assert.equal((await hung.read()).at(-1).data.code, "cancelled");
  assert.deepEqual([front.troupe.requests.length, back.troupe.pay.calls.length], [0, 1]);
  assert.deepEqual([...front.errors, ...back.errors], []);
}

Deno.test("on one SQLite file, any server streams, approves and cancels any run", async () => {
  await using folder = await tempFolder();
  await steerFromAfar(folder.file("runs.db"));
});

postgresTest(
  "on one PostgreSQL database, any server streams, approves and cancels any run",
  async (cluster) => {
    await steerFromAfar(await cluster.database());
  },
);
