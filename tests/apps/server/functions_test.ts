import assert from "node:assert/strict";
import { z } from "zod";
import { answererOf } from "../../../apps/waits.ts";
import { isForAPerson, WAITS } from "../../../core/engine/wait_kinds.ts";
import { workflow } from "../../../mod.ts";
import { probe, until } from "../../support/team.ts";
import { agUi, useChat } from "../ui/support.ts";
import { as, login, served } from "./support.ts";

const [ANN, MAX, MIA] = ["ann acme", "max acme approver", "mia birch approver"];

async function office() {
  const server = await served({ apiKey: "sesame", authenticate: login });
  const declare = (name, run, rest = {}) =>
    server.troupe.workflow(workflow({ name, expose: true, run, ...rest }));
  declare("sign", (_input, ctx) => ctx.ask("SECRET risk: pay?", { of: "approver" }).then(() => "signed"));
  declare("clear", (_input, ctx) => ctx.waitFor("cleared", { key: "SECRET-7" }));
  const start = async (name, caller): Promise<string> =>
    (await server.http("/runs", { name }, as(caller))).body.run_id;
  const seenBy = async (caller, runId) =>
    JSON.stringify((await server.http(`/runs/${runId}`, undefined, as(caller))).body) +
    await (await server.raw(`/runs/${runId}/events?follow=false`, undefined, as(caller))).text();
  return Object.assign(server, { declare, start, seenBy });
}

Deno.test("the apps and the engine agree on which waits a person ends", () => {
  for (const kind of Object.keys(WAITS)) {
    assert.equal(answererOf({ kind }) !== undefined, isForAPerson({ kind }), kind);
  }
});

Deno.test("a published signal reaches one tenant's runs, once, and users never see its key", async () => {
  await using server = await office();
  const { http, reaches, start } = server;
  const [acme, birch, none] = await Promise.all([ANN, MIA, "bo -"].map((caller) => start("clear", caller)));
  for (const id of [birch, none]) await reaches(id, "waiting");
  assert.equal((await reaches(acme, "waiting")).waiting[0].signal_key, "SECRET-7");
  for (const caller of [ANN, MAX]) assert.doesNotMatch(await server.seenBy(caller, acme), /SECRET/);

  const publish = (body, init?) => http("/signals/cleared", { key: "SECRET-7", ...body }, init);
  const refused = [{ key: "" }, { key: 7 }, { key: undefined }, { tenant: "acme" }];
  for (const body of refused) assert.equal((await publish(body)).status, 422);
  assert.equal((await publish({}, as(MAX))).status, 403);

  const once = { headers: { "idempotency-key": "e1" } };
  const sent = { labels: { tenant: "acme" }, payload: { bankRef: 1 } };
  const { status, body } = await publish(sent, once);
  assert.deepEqual([status, body], [202, { run_ids: [acme] }]);
  assert.deepEqual((await reaches(acme, "completed")).output, { bankRef: 1 });
  assert.equal((await publish(sent, once)).status, 202);
  assert.equal((await publish({ ...sent, payload: 2 }, once)).status, 409);
  assert.deepEqual((await publish({}, as("ola birch operator"))).body.run_ids, [birch]);
  assert.deepEqual((await publish({})).body.run_ids, [none]);
  assert.deepEqual((await reaches(await start("clear", ANN), "completed")).output, { bankRef: 1 });
});

Deno.test("a question to an approver is answered by another person who approves, or by an operator", async () => {
  await using server = await office();
  const { http, reaches, start, seenBy } = server;
  const answer = async (runId, init?, body: object = { value: "SECRET yes" }) => {
    const [{ id }] = (await reaches(runId, "waiting")).waiting;
    return (await http(`/runs/${runId}/approvals/${id}`, body, init)).status;
  };
  const [anns, maxs] = [await start("sign", ANN), await start("sign", MAX)];
  assert.deepEqual([
    await answer(anns, as(ANN)),
    await answer(anns, as(ANN), { approved: false }),
    await answer(anns, as(MIA)),
    await answer(maxs, as(MAX)),
    await answer(maxs),
    await answer(anns, as(MAX)),
  ], [403, 403, 404, 403, 202, 202]);
  await reaches(anns, "completed");
  assert.doesNotMatch(await seenBy(ANN, anns), /SECRET/);
  assert.match(await seenBy(MAX, anns), /SECRET risk.*SECRET yes/s);
});

Deno.test("no message, chat client, MCP call or completion of its user answers a question to an approver", async () => {
  await using server = await office();
  const { http, raw, troupe } = server;
  const said = { message: "yes", session_id: "chat" };
  const { run_id: runId, waiting: [wait] } = (await http("/workflows/sign/run", said, as(ANN))).body;
  assert.deepEqual([wait.kind, wait.of, wait.question], ["question", "approver", undefined]);
  assert.equal((await http("/workflows/sign/run", said, as(ANN))).status, 409);
  assert.equal((await http("/runs", { name: "clerk", ...said }, as(ANN))).status, 409);
  await http(`/runs/${runId}/messages`, { message: "yes" }, as(ANN));

  const chat = await useChat(server, ANN, { name: "sign" });
  assert.equal(chat.part("data-question"), undefined);
  await chat.say("yes");
  assert.match(chat.error.message, /waiting for approval/);
  const parts = [{
    type: "tool-sign",
    state: "approval-responded",
    approval: { id: wait.id, approved: false },
  }];
  const forged = await raw(
    "/ui/sign",
    { id: "chat", messages: [{ id: runId, role: "assistant", parts }] },
    as(ANN),
  );
  assert.deepEqual([forged.status, /approver/.test(await forged.text())], [403, true]);

  const agent = agUi(server, ANN, { name: "sign" });
  await agent.again();
  assert.deepEqual(agent.pendingInterrupts.map(({ reason }) => reason), ["troupe:approver"]);
  const resume = [{ interruptId: wait.id, status: "resolved", payload: { value: "yes" } }];
  const resumed = await raw("/ag-ui/sign", { threadId: "chat", runId: "r", messages: [], resume }, as(ANN));
  assert.deepEqual([resumed.status, /approver/.test(await resumed.text())], [403, true]);

  const headers = { ...as(ANN).headers, accept: "application/json, text/event-stream" };
  const call = async (args) => {
    const request = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "sign", arguments: args },
    };
    return await (await raw("/mcp", request, { headers })).text();
  };
  assert.match(await call(said), /"isError":true/);
  assert.match(await call({}), /asks an approver/);
  const messages = [{ role: "user", content: "yes" }];
  const completion = await http("/v1/chat/completions", { model: "sign", messages }, as(ANN));
  assert.match(completion.body.detail, /waits for an approver's answer/);

  await until(async () => (await troupe.runs.get(runId)).status === "waiting");
  assert.deepEqual((await troupe.runs.get(runId)).waiting.map(({ id }) => id), [wait.id]);
});

Deno.test("a child run is its user's only where it and all above it are exposed", async () => {
  await using server = await office();
  const { http, troupe, declare, start, reaches, seenBy } = server;
  troupe.member("auditor", { tools: [troupe.pay] });
  const starts = (child) => async (_input, ctx) => await (await ctx.start(child, "pay")).result();
  declare("open", starts("clerk"), { uses: ["clerk"] });
  declare("mixed", starts("auditor"), { uses: ["auditor"] });
  declare("hidden", starts("clerk"), { uses: ["clerk"], expose: false });
  const parents = [
    await start("open", ANN),
    await start("mixed", ANN),
    await server.submit("hidden", "", { user_id: "ann", labels: { tenant: "acme" } }),
  ];
  const children = [];
  for (const id of parents) {
    const [{ kind, child_id }] = (await reaches(id, "waiting")).waiting;
    assert.deepEqual([kind, (await reaches(child_id, "waiting")).parent.run_id], ["child", id]);
    children.push(child_id);
  }
  const statuses = (path, caller, body?) =>
    Promise.all(children.map(async (id) => (await http(`/runs/${id}${path}`, body, as(caller))).status));
  assert.deepEqual(await statuses("", ANN), [200, 404, 404]);
  assert.deepEqual(await statuses("", MAX), [200, 200, 200]);
  assert.deepEqual(await statuses("", MIA), [404, 404, 404]);
  const { runs } = (await http("/runs", undefined, as(ANN))).body;
  assert.deepEqual(runs.map(({ run_id }) => run_id).sort(), [parents[0], parents[1], children[0]].sort());
  const own = runs.find(({ parent }) => parent);
  assert.deepEqual([own.parent.started, own.message], [true, undefined]);
  assert.match(await seenBy(ANN, parents[0]), new RegExp(children[0]));
  assert.deepEqual(await statuses("/messages", ANN, { message: "hi" }), [202, 404, 404]);
  assert.deepEqual(await statuses("/cancel", ANN, {}), [200, 404, 404]);
  await reaches(parents[0], "failed");
  await http(`/runs/${parents[1]}/cancel`, {}, as(ANN));
  await reaches(children[1], "cancelled");
});

Deno.test("a function's tools are hidden from users, unless they are exposed", async () => {
  await using server = await office();
  const parameters = z.object({ note: z.string() });
  const [shown, kept] = [probe("shown", { parameters, expose: true }), probe("kept", { parameters })];
  server.troupe.tools.register(probe("kept", { expose: true }));
  server.declare("work", async (_input, ctx) => {
    await ctx.run(shown, { note: "PUBLIC" });
    await ctx.run(kept, { note: "SECRET" });
    await ctx.step("think", () => "SECRET");
  }, { uses: [shown, kept] });
  const runId = await server.start("work", ANN);
  await server.reaches(runId, "completed");
  const seen = await server.seenBy(ANN, runId);
  assert.deepEqual([seen.includes("PUBLIC"), seen.includes("SECRET")], [true, false]);
  const toolsFor = async (init?) => (await server.http("/workflows/work", undefined, init)).body.tools;
  assert.deepEqual([await toolsFor(), await toolsFor(as(ANN))], [["shown", "kept"], undefined]);
});
