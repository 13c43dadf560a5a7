import assert from "node:assert/strict";
import { VERSION } from "../../../mod.ts";
import { until } from "../../support/team.ts";
import { served } from "./support.ts";

Deno.test("every operation in the OpenAPI document gives a real reply that fits it", async () => {
  await using server = await served({ apiKey: "sesame" });
  const { http, submit, reaches, document, seen } = server;
  const chat = { model: "clerk", messages: [{ role: "user", content: "hi" }] };
  const paid = await submit("clerk", "pay", { session_id: "s" });
  const { waiting: [wait] } = await reaches(paid, "waiting");
  for (const path of ["/me", "/inbox", `/runs/${paid}/waits/${wait.id}`]) await http(path);
  await http(`/runs/${paid}/approvals/${encodeURIComponent(wait.id)}`, { approved: true });
  await reaches(paid, "completed");
  const hung = await submit("clerk", "hang");
  for (
    const path of ["/health", "/agents", "/agents/clerk", "/agents/clerk/chart", "/workflows"]
  ) await http(path);
  for (
    const path of ["/workflows/review", "/workflows/review/chart", "/v1/models", "/v1/models/count"]
  ) await http(path);
  for (
    const path of ["/runs", `/runs/${paid}/events`, `/runs/${paid}/export`, "/sessions/s"]
  ) await http(path);
  for (const path of ["/agents/clerk/execute", "/workflows/review/run"]) {
    for (const end of ["", "/stream"]) {
      await http(path + end, { message: "ping" });
    }
  }
  for (const stream of [true, false]) {
    await http("/v1/chat/completions", { ...chat, stream });
    await http("/v1/responses", { model: "clerk", input: "hi", stream });
  }
  await http("/ui/clerk", {
    id: "c",
    messages: [{ id: "m", role: "user", parts: [{ type: "text", text: "ping" }] }],
  });
  for (const path of ["/ui/clerk/c", "/ui/clerk/c/stream"]) await http(path);
  await http("/a2a/clerk/.well-known/agent-card.json");
  await http("/a2a/clerk", { jsonrpc: "2.0", id: 1, method: "ListTasks", params: {} });
  await http("/ag-ui/clerk", { threadId: "c", runId: "r", messages: [] });
  await http("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" }, {
    headers: { accept: "application/json, text/event-stream" },
  });
  for (const path of ["/sessions", "/usage", "/budgets", "/schedules", "/status"]) await http(path);
  await http("/queue");
  await until(async () => (await http(`/runs/${hung}`)).body.status === "running");
  await http("/queue/drain", {});
  for (const verb of ["resume", "cancel"]) await http(`/runs/${verb}`, { name: "clerk", dry_run: true });
  const events = await Array.fromAsync(server.troupe.runs.events(paid));
  const seqOf = (wanted) => events.find(({ type }) => type === wanted)!.seq;
  await http(`/runs/${paid}/requests/${seqOf("model.completed")}`);
  await http(`/runs/${paid}/steps/${seqOf("step.started")}`);
  for (const part of ["message", "detail", `fork_points/${seqOf("step.started")}`]) {
    await http(`/runs/${paid}/${part}`);
  }
  await http(`/runs/${paid}/fork`, { at: 1 });
  await http(`/runs/${hung}/messages`, { message: "Hurry." });
  await http(`/runs/${hung}/signals/bell`, {});
  await http("/signals/bell", { key: "door" });
  const { body: counted } = await http("/workflows/count/run", {});
  const { seq } = (await Array.fromAsync(server.troupe.runs.events(counted.run_id)))
    .find((event) => event.type === "step.started" && event.kind === "function")!;
  await http(`/runs/${counted.run_id}/steps/${seq}/outputs`);
  await http(`/runs/${counted.run_id}/undo`, {});
  for (const action of ["cancel", "resume"]) {
    await http(`/runs/${hung}/${action}`, {});
  }
  for (const path of ["/sessions/s", `/runs/${paid}`]) {
    await http(path, undefined, { method: "DELETE" });
  }
  await http("/erase", { user_id: "nobody" });
  await http("/audit");

  const operations = Object.values<object>(document.paths).flatMap(Object.values);
  assert.deepEqual([...seen].sort(), operations.map(({ operationId }) => operationId).sort());
  assert.deepEqual(
    operations.filter(({ security }) => !security.length).map((each) => each.operationId),
    ["health"],
  );
});

Deno.test("the team is listed, and the root leads to the docs", async () => {
  await using server = await served();
  const { http, raw } = server;
  assert.deepEqual((await http("/health")).body, { status: "ok", version: VERSION });
  const clerk = { name: "clerk", description: "Takes orders", provider: "scripted", model_name: "model" };
  assert.deepEqual((await http("/agents")).body[0], clerk);
  assert.deepEqual((await http("/agents/clerk")).body, {
    ...clerk,
    system_prompt: "clerk",
    tools: ["pay", "ping"],
    can_call: [],
    max_iterations: 10,
  });
  assert.deepEqual(await (await raw("/workflows/")).json(), [{ name: "review" }, { name: "count" }]);
  const root = await raw("/");
  assert.deepEqual([root.status, root.headers.get("location"), await root.text()], [307, "/docs", ""]);
});

Deno.test("a workflow takes variables and a step limit, and users' keys keep their spelling", async () => {
  await using server = await served();
  const { http } = server;
  const { body } = await http("/workflows/count/run", {
    message: null,
    variables: { n: 1, camelCase: { aB: 1 } },
  });
  assert.deepEqual([body.workflow_name, body.step_count, body.variables], [
    "count",
    1,
    { n: 2, camelCase: { aB: 1 } },
  ]);
  assert.deepEqual(
    (await http("/workflows/count/run", undefined, { method: "POST" })).body
      .variables,
    { n: 1 },
  );
  const cut = await http("/workflows/review/run", { message: "hi", max_steps: 1 });
  assert.deepEqual([cut.status, cut.body.code], [500, "max_steps"]);
  assert.equal((await http(`/runs/${cut.body.run_id}`)).body.status, "failed");
});

Deno.test("attachments reach the model, and an operator can read back what it was asked", async () => {
  await using server = await served();
  const { http, troupe } = server;
  const image = { type: "image", media_type: "image/png", data: "iVBO" };
  const ask = (attachment) => http("/agents/clerk/execute", { message: "See", attachments: [attachment] });
  for (const bad of [{ data: "no base64!" }, { media_type: "text/html" }]) {
    assert.equal((await ask({ ...image, ...bad })).status, 422);
  }
  const { run_id } = (await ask(image)).body;
  const { seq } = (await Array.fromAsync(troupe.runs.events(run_id))).find(({ type }) =>
    type === "model.completed"
  )!;
  const { system, messages, tools } = (await http(`/runs/${run_id}/requests/${seq}`)).body;
  assert.deepEqual([system, messages[0].content, tools.map(({ name }) => name)], [
    "clerk",
    [{ type: "text", text: "See" }, image],
    ["pay", "ping"],
  ]);
  for (const [wrong, status] of [["1", 404], ["999", 404], ["x", 422]]) {
    assert.equal((await http(`/runs/${run_id}/requests/${wrong}`)).status, status);
  }
});

Deno.test("sessions go on, stay apart by user, and can be deleted", async () => {
  await using server = await served();
  const { http } = server;
  const ask = async (user_id) =>
    (await http("/agents/clerk/execute", { message: "hi", session_id: "a/b é", user_id })).body.response;
  assert.deepEqual([await ask("ann"), await ask("ann"), await ask("bo")], [
    "Heard hi (1)",
    "Heard hi (3)",
    "Heard hi (1)",
  ]);
  const path = `/sessions/${encodeURIComponent("a/b é")}`;
  assert.equal((await http(`${path}?user_id=ann`)).body.transcript.length, 4);
  assert.equal((await http(path)).status, 404);
  assert.equal((await http(`${path}?user_id=ann`, undefined, { method: "DELETE" })).status, 204);
  assert.deepEqual([await ask("ann"), await ask("bo")], ["Heard hi (1)", "Heard hi (3)"]);
});

Deno.test("a run that waits holds its session, and one of many answers counts", async () => {
  await using server = await served();
  const { http, reaches, troupe } = server;
  const { body: run } = await http("/agents/clerk/execute", { message: "pay", session_id: "s" });
  assert.deepEqual([run.status, run.waiting[0].arguments], ["waiting", { orderId: "7" }]);
  for (const path of ["/agents/clerk/execute", "/agents/clerk/execute/stream"]) {
    const second = await http(path, { message: "hi", session_id: "s" });
    assert.deepEqual([second.status, second.body.detail.includes(run.run_id)], [409, true]);
  }
  const answer = (id) =>
    http(`/runs/${run.run_id}/approvals/${encodeURIComponent(id)}`, { approved: true, by: "ann" });
  assert.equal((await answer("other")).status, 404);
  const answers = await Promise.all([1, 2, 3].map(() => answer(run.waiting[0].id)));
  assert.deepEqual(answers.map(({ status }) => status).sort(), [202, 409, 409]);
  assert.equal((await reaches(run.run_id, "completed")).content, "The tool said: pay ran");
  assert.equal(troupe.pay.calls.length, 1);
  assert.deepEqual((await http(`/runs/${run.run_id}/fork`, { at: 1 })).body.may_repeat, ["pay"]);
  assert.equal((await http(`/runs/${run.run_id}/fork`, { at: 999 })).status, 422);
});

Deno.test("an idempotency key gives one run for each user, even at once and at the cap", async () => {
  await using server = await served({ maxRuns: 4 });
  const { http, submit, troupe } = server;
  const start = (user_id) =>
    http(
      "/runs",
      { name: "clerk", message: "hang", session_id: "s", user_id },
      { headers: { "idempotency-key": "k" } },
    );
  const ids = (await Promise.all(["ann", "ann", "ann", "bo"].map(start))).map(({ body }) => body.run_id);
  assert.deepEqual(ids.map((id) => ids.indexOf(id)), [0, 0, 0, 3]);
  await Promise.all([submit("clerk", "hang"), submit("clerk", "hang")]);
  assert.deepEqual([(await start("ann")).body.run_id, (await start("cy")).status], [ids[0], 429]);
  assert.equal((await troupe.runs.list()).length, 4);
});

Deno.test("runs are paged and filtered", async () => {
  await using server = await served();
  const { http } = server;
  const ids: string[] = [];
  for (const message of ["a", "fail", "b", "c"]) {
    ids.unshift((await http("/agents/clerk/execute", { message })).body.run_id);
  }
  const first = (await http("/runs?limit=2")).body;
  const second = (await http(`/runs?limit=2&after=${first.next}`)).body;
  assert.deepEqual([[...first.runs, ...second.runs].map((run) => run.run_id), second.next], [ids, null]);
  assert.deepEqual((await http("/runs?status=failed")).body.runs.map((run) => run.run_id), [ids[2]]);
  assert.deepEqual((await http("/runs?name=editor")).body, { runs: [], next: null });
});

Deno.test("a running run cannot be deleted or resumed, and cancelling it answers its client", async () => {
  await using server = await served();
  const { http, troupe } = server;
  const asked = http("/agents/clerk/execute", { message: "hang" });
  await until(() => troupe.requests.length);
  const path = `/runs/${(await troupe.runs.list())[0].runId}`;
  assert.equal((await http(path, undefined, { method: "DELETE" })).status, 409);
  assert.equal((await http(`${path}/resume`, {})).status, 409);
  assert.equal((await http(`${path}/cancel`, undefined, { method: "POST" })).body.status, "cancelled");
  assert.deepEqual([(await asked).status, (await asked).body.code], [409, "cancelled"]);
  assert.equal((await http(path, undefined, { method: "DELETE" })).status, 204);
  assert.equal((await http(path)).status, 404);
});

Deno.test("the cap counts every way of starting a run, and frees a place when one ends", async () => {
  await using server = await served({ maxRuns: 2 });
  const { http, stream, submit } = server;
  const background = await submit("clerk", "hang");
  const foreground = await stream("/agents/clerk/execute/stream", { message: "hang" });
  const ask = () => http("/agents/clerk/execute", { message: "hi" });
  const refused = await Promise.all([
    ask(),
    http("/workflows/count/run/stream", {}),
    http("/runs", { name: "count" }),
    http(`/runs/${background}/fork`, { at: 1 }),
    http("/v1/chat/completions", { model: "clerk", messages: [{ role: "user", content: "hi" }] }),
    http("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "count" } }),
  ]);
  for (const { status, headers } of refused) {
    assert.deepEqual([status, headers.get("retry-after")], [429, "1"]);
  }
  await http(`/runs/${background}/cancel`, {});
  await until(async () => (await ask()).status === 200);
  await submit("clerk", "hang");
  assert.equal((await ask()).status, 429);
  await foreground.leave();
  await until(async () => (await ask()).status === 200);
});
