import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../../mod.ts";
import { afterTool, lastText, probe, textsOf, until } from "../../support/team.ts";
import { served } from "./support.ts";

const asks = (request) =>
  afterTool(request)
    ? `Got ${lastText(request)}`
    : { calls: [["ask_user", { question: "Which?", choices: ["a", "b"] }]] };

Deno.test("an approval takes edited arguments, and bad ones leave the wait open", async () => {
  await using server = await served({
    script: (request) => afterTool(request) ? "done" : { calls: [["refund", { amount: 9 }]] },
  });
  const { http, troupe } = server;
  const refund = probe("refund", { approval: true, parameters: z.object({ amount: z.number() }) });
  troupe.member("teller", { tools: [refund], approvalTimeout: "1h" });
  const { run_id, waiting: [wait] } = (await http("/agents/teller/execute", { message: "go" })).body;
  assert.ok(wait.call_id && wait.expires_at > wait.requested_at);
  const answer = async (body) => (await http(`/runs/${run_id}/approvals/${wait.id}`, body)).status;
  for (
    const bad of [{}, { approved: null }, { arguments: { amount: "all" } }, { arguments: [] }, { value: 1 }]
  ) {
    assert.equal(await answer(bad), 422, JSON.stringify(bad));
  }
  assert.equal(await answer({ approved: true, arguments: { amount: 5 } }), 202);
  await server.reaches(run_id, "completed");
  assert.deepEqual(refund.calls.map(({ args }) => args), [{ amount: 5 }]);
});

Deno.test("a denial or an approval may have null in the fields that it leaves out", async () => {
  await using server = await served();
  for (const approved of [true, false]) {
    const { run_id, waiting } = (await server.http("/agents/clerk/execute", { message: "pay" })).body;
    const body = { approved, arguments: null, reason: null, by: null };
    assert.equal((await server.http(`/runs/${run_id}/approvals/${waiting[0].id}`, body)).status, 202);
  }
});

Deno.test("a question is answered by a value, or by the session's next message on any route", async () => {
  await using server = await served({ script: asks });
  const { http, reaches, troupe } = server;
  troupe.member("asker", { tools: ["ask_user"] });
  const ways = {
    async value({ run_id, waiting }) {
      return (await http(`/runs/${run_id}/approvals/${waiting[0].id}`, { value: "a" })).body.run_id;
    },
    execute: async ({ session_id }) =>
      (await http("/agents/asker/execute", { message: "a", session_id })).body.run_id,
    submit: ({ session_id }) => server.submit("asker", "a", { session_id }),
    async stream({ session_id }) {
      const [started] =
        await (await server.stream("/agents/asker/execute/stream", { message: "a", session_id })).read();
      return started.data.run_id;
    },
  };
  for (const [session_id, answer] of Object.entries(ways)) {
    const { body: run } = await http("/agents/asker/execute", { message: "go", session_id });
    assert.deepEqual([run.waiting[0].kind, run.waiting[0].choices], ["question", ["a", "b"]]);
    assert.equal(await answer(run), run.run_id, session_id);
    assert.equal((await reaches(run.run_id, "completed")).content, "Got a");
  }
});

Deno.test("a message reaches a run that is under way, and not one that has ended", async () => {
  await using server = await served();
  const { http, troupe } = server;
  const { run_id, waiting } = (await http("/agents/clerk/execute", { message: "pay" })).body;
  const send = async (message) => (await http(`/runs/${run_id}/messages`, { message })).status;
  assert.deepEqual([await send(" "), await send("Add a note.")], [422, 202]);
  for (const _twice of [1, 2]) {
    const { body } = await http(`/runs/${run_id}/messages`, { message: "Once." }, {
      headers: { "idempotency-key": "k" },
    });
    assert.deepEqual(body, { run_id, read_by: null });
  }
  await http(`/runs/${run_id}/approvals/${waiting[0].id}`, { approved: true });
  await server.reaches(run_id, "completed");
  assert.deepEqual(textsOf(troupe.requests.at(-1)).join().match(/Add a note\.|Once\./g), [
    "Add a note.",
    "Once.",
  ]);
  assert.equal(await send("Too late."), 409);
});

Deno.test("a signal with a wait's id ends that wait and no other", async () => {
  await using server = await served();
  const { http, troupe } = server;
  troupe.parallel(
    "both",
    ["first", "second"].map((name) => troupe.wait(name, { signal: "go", outputKey: name })),
  );
  const { run_id, waiting } = (await http("/workflows/both/run", {})).body;
  const signal = async (payload, id) => (await http(`/runs/${run_id}/signals/go`, { payload, id })).status;
  const { id } = waiting.find(({ tool }) => tool === "second");
  assert.deepEqual([await signal(0, "none"), await signal(2, id), await signal(1, null)], [409, 202, 202]);
  assert.deepEqual((await server.reaches(run_id, "completed")).variables, { first: 1, second: 2 });
});

Deno.test("a signal is checked, and counts once for each idempotency key", async () => {
  await using server = await served();
  const { http, troupe, reaches } = server;
  const schema = { type: "object", required: ["parcelId"] };
  troupe.sequential(
    "ship",
    ["first", "second"].map((name) => troupe.wait(name, { signal: "carrier", outputKey: name, schema })),
  );
  const { run_id, waiting: [wait] } = (await http("/workflows/ship/run", {})).body;
  const signal = async (payload, key) =>
    (await http(`/runs/${run_id}/signals/carrier`, { payload }, { headers: { "idempotency-key": key } }))
      .status;
  assert.deepEqual([wait.kind, wait.signal], ["signal", "carrier"]);
  assert.equal((await http(`/runs/${run_id}/approvals/${wait.id}`, { approved: true })).status, 409);
  assert.equal(await signal({}, "bad"), 422);
  for (const [parcelId, key] of [[1, "a"], [1, "a"], [2, "b"]]) {
    assert.equal(await signal({ parcelId }, key), 202);
  }
  assert.deepEqual((await reaches(run_id, "completed")).variables, {
    first: { parcelId: 1 },
    second: { parcelId: 2 },
  });
  assert.deepEqual([await signal({ parcelId: 2 }, "b"), await signal({ parcelId: 3 }, "c")], [202, 409]);
});

Deno.test("a server fires timers and schedules, and tells the next time", async () => {
  const schedules = [{ name: "often", cron: "* * * * * *", run: "tick", variables: { aB: 1 } }];
  const config = { workflows: [{ name: "tick", type: "wait", for: "200ms" }] };
  await using server = await served({ team: { config, schedules } });
  const { http } = server;
  const { run_id, waiting } = (await http("/workflows/tick/run", {})).body;
  assert.ok(waiting.every(({ kind }) => kind === "timer"));
  await server.reaches(run_id, "completed");
  await until(async () =>
    (await http("/runs?status=completed")).body.runs.some((run) => run.run_id.startsWith("often-"))
  );
  const before = new Date().toISOString();
  const [{ next, last_run, skipping: _, ...schedule }] = (await http("/schedules")).body.schedules;
  assert.deepEqual([schedule, next > before], [schedules[0], true]);
  assert.deepEqual((await http(`/runs/${last_run.run_id}`)).body.labels, { schedule: "often" });
});

Deno.test("a run that has ended is undone once", async () => {
  await using server = await served();
  const { http, troupe } = server;
  let refunds = 0;
  troupe.sequential("order", [
    step({ name: "charge", run: () => ({}), undo: () => void refunds++ }),
    step({ name: "mail", run: () => ({}) }),
  ]);
  const { run_id } = (await http("/workflows/order/run", {})).body;
  assert.equal((await http(`/runs/${run_id}/undo`, {})).status, 202);
  const { undone, not_undone } = await server.reaches(run_id, "completed");
  assert.equal((await http(`/runs/${run_id}/undo`, {})).status, 202);
  assert.deepEqual([undone, not_undone, refunds], [["charge"], ["mail"], 1]);
  assert.equal((await http(`/runs/${await server.submit("clerk", "hang")}/undo`, {})).status, 409);
});
