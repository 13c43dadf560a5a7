import assert from "node:assert/strict";
import { served } from "./support.ts";

Deno.test("runs filter by user, label and time, and show their message and parent", async () => {
  await using server = await served();
  const { http } = server;
  const start = async (message, user_id, labels) =>
    (await http("/agents/clerk/execute", { message, user_id, labels })).body.run_id;
  const first = await start("a", "ann", { tenant: "acme", url: "x:y" });
  await start("b", "bo", { tenant: "acme" });
  await start("c", "bo", null);
  const messages = async (query) =>
    (await http(`/runs?${query}`)).body.runs.map(({ message }) => message).join("");
  const expected = {
    "user_id=bo": "cb",
    "label=tenant:acme": "ba",
    "label=tenant:acme&label=url:x:y": "a",
    "label=tenant=acme&label=url=x:y": "a",
    "label=tenant:acme&user_id=bo": "b",
    "since=2000-01-01": "cba",
    "until=2000-01-01": "",
  };
  for (const [query, found] of Object.entries(expected)) assert.equal(await messages(query), found, query);
  for (const query of ["label=tenant", "label=a:1&label=a=2", "label=a:%00", "since=lately", "user_id="]) {
    assert.equal((await http(`/runs?${query}`)).status, 422, query);
  }
  const { run_id } = (await http(`/runs/${first}/fork`, { at: 1 })).body;
  assert.deepEqual((await http(`/runs/${run_id}`)).body.parent, { run_id: first, seq: 1 });
});

Deno.test("sessions are listed by page and by user", async () => {
  await using server = await served();
  const { http } = server;
  for (const [session_id, user_id] of [["a", "ann"], ["b", "ann"], ["c", "bo"]]) {
    await http("/agents/clerk/execute", { message: "hi", session_id, user_id });
  }
  const first = (await http("/sessions?limit=2")).body;
  const second = (await http(`/sessions?limit=2&after=${encodeURIComponent(first.next)}`)).body;
  assert.deepEqual([[...first.sessions, ...second.sessions].map(({ id }) => id).sort(), second.next], [[
    "a",
    "b",
    "c",
  ], null]);
  assert.deepEqual((await http("/sessions?user_id=bo")).body.sessions.map(({ id }) => id), ["c"]);
});

Deno.test("usage is added up, and each budget shows what its accounts have spent", async () => {
  const budgets = [
    { name: "monthly", per: "labels.tenant" as const, period: "month" as const, tokens: 1_000_000 },
    { name: "ever", tokens: 2_000_000 },
  ];
  await using server = await served({ team: { budgets } });
  const { http } = server;
  for (const [name, tenant] of [["clerk", "acme"], ["editor", "acme"], ["clerk", undefined]]) {
    await http(`/agents/${name}/execute`, { message: "hi", labels: { tenant } });
  }
  const { rows } = (await http("/usage?by=labels.tenant")).body;
  assert.deepEqual(rows.map(({ key, model_calls }) => [key, model_calls]), [["acme", 2], [null, 1]]);
  assert.deepEqual((await http("/usage?by=name&since=2999-01-01")).body, { rows: [] });
  assert.equal((await http("/usage?by=colour")).status, 422);
  assert.deepEqual((await http("/budgets")).body.budgets, [
    { ...budgets[0], accounts: [{ key: "acme", spent: 30 }, { key: null, spent: 15 }] },
    { ...budgets[1], accounts: [{ key: null, spent: 45 }] },
  ]);
});
