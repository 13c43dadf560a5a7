import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { until } from "../../support/team.ts";
import { as, login, served } from "./support.ts";

const TENANTS = ["acme", "birch", "-"];
const withKey = (who, key = "k") => ({ headers: { ...as(who).headers, "idempotency-key": key } });
const said = (text) => [{ id: "m", role: "user", content: text, parts: [{ type: "text", text }] }];

Deno.test("user 7 of one tenant, of another and of none are three people", async () => {
  await using server = await served({ apiKey: "sesame", authenticate: login });
  const { http } = server;
  const ids: string[] = [];
  for (const tenant of TENANTS) {
    const body = { message: `from ${tenant}`, session_id: "s", labels: { tenant: "acme" } };
    ids.push((await http("/agents/clerk/execute", body, withKey(`7 ${tenant}`))).body.run_id);
  }
  for (const [index, tenant] of TENANTS.entries()) {
    const get = async (path) => await http(path, undefined, as(`7 ${tenant}`));
    assert.deepEqual((await get("/runs")).body.runs.map(({ run_id }) => run_id), [ids[index]]);
    for (const id of ids) assert.equal((await get(`/runs/${id}`)).status, id === ids[index] ? 200 : 404);
    assert.deepEqual((await get("/sessions")).body.sessions.map(({ last_run_id }) => last_run_id), [
      ids[index],
    ]);
    assert.deepEqual((await get("/usage")).body.rows.map(({ model_calls }) => model_calls), [1]);
    for (const path of ["/sessions/s", "/ui/clerk/s"]) {
      assert.deepEqual([...new Set(JSON.stringify((await get(path)).body).match(/from [\w-]+/g))], [
        `from ${tenant}`,
      ]);
    }
    if (tenant === "acme") continue;
    assert.deepEqual((await get("/runs?label=tenant:acme")).body.runs, []);
    assert.deepEqual((await get("/usage?label=tenant:acme")).body.rows, []);
    for (const path of ["/sessions/s", "/ui/clerk/s"]) {
      assert.equal((await get(`${path}?tenant=acme`)).status, 404);
    }
  }
  for (const path of ["/sessions/s", "/ui/clerk/s"]) {
    assert.match(JSON.stringify((await http(`${path}?user_id=7&tenant=birch`)).body), /from birch/);
  }
});

Deno.test("a user with no tenant finds nothing of the only other user with their id", async () => {
  await using server = await served({ apiKey: "sesame", authenticate: login });
  const body = { id: "s", threadId: "s", runId: "r", messages: said("hi") };
  await server.http("/ui/clerk", body, as("7 acme"));
  const get = (path, caller?) => server.http(path, undefined, caller);
  for (const path of ["/sessions/s", "/ui/clerk/s"]) {
    assert.deepEqual([(await get(path, as("7 -"))).status, (await get(`${path}?user_id=7`)).status], [
      404,
      200,
    ]);
  }
  assert.deepEqual((await get("/sessions", as("7 -"))).body.sessions, []);
  assert.deepEqual((await get("/usage", as("7 -"))).body.rows, []);
  assert.doesNotMatch(
    (await server.http("/ag-ui/clerk", { ...body, messages: [] }, as("7 -"))).body,
    /Heard/,
  );
  await server.http("/ui/clerk", body, as("7 -"));
  assert.equal(server.troupe.requests.length, 2, "the same message id starts a run of their own");
});

Deno.test("a key or a message id that version 0.2 stored finds its run, for that run's user alone", async () => {
  await using server = await served({ authenticate: login });
  const { http, troupe } = server;
  const idOf = (...named) => createHash("sha256").update(JSON.stringify(named)).digest("hex").slice(0, 32);
  const stored = (runId, session?) =>
    troupe.run("clerk", "hi", { runId, session, user: "7", labels: { tenant: "acme" } }).result;
  const { runId } = await stored(idOf("7", "k"));
  await stored(idOf("7", "s", "clerk", "m", "hi"), "s");

  const submit = async (who) =>
    (await http("/runs", { name: "clerk", message: "hi" }, withKey(who))).body.run_id;
  assert.equal(await submit("7 acme"), runId);
  for (const path of ["/ui/clerk", "/ag-ui/clerk"]) {
    const { body } = await http(
      path,
      { id: "s", threadId: "s", runId: "r", messages: said("hi") },
      as("7 acme"),
    );
    assert.match(body, /Heard hi \(1\)/);
  }
  assert.equal(troupe.requests.length, 2);
  assert.equal(new Set([runId, await submit("7 birch"), await submit("7 -"), await submit("7 -")]).size, 3);
});

Deno.test("an Idempotency-Key makes a request in the foreground act once", async () => {
  await using server = await served({ authenticate: login });
  const { http, troupe } = server;
  const ask = (message, key, end = "") =>
    http(`/agents/clerk/execute${end}`, { message }, withKey("7 acme", key));
  const first = await ask("ping", "a");
  assert.deepEqual((await ask("ping", "a")).body, first.body);
  assert.match((await ask("ping", "a", "/stream")).body, /event: completed\n.*The tool said/);
  assert.equal(troupe.requests.length, 2);

  const hanging = ask("hang", "b");
  await until(() => troupe.requests.length === 3);
  const { status, body } = await ask("hang", "b");
  assert.deepEqual([status, body.code], [409, "conflict"]);
  await troupe.cancel(body.run_id);
  await hanging;
});

Deno.test("a budget for each user shows one account for each tenant's user 7", async () => {
  const team = { budgets: [{ name: "each", per: "user" as const, tokens: 1_000_000 }] };
  await using server = await served({ apiKey: "sesame", authenticate: login, team });
  for (const who of ["7 acme", "7 birch"]) {
    await server.http("/agents/clerk/execute", { message: "hi" }, as(who));
  }
  const [{ accounts }] = (await server.http("/budgets")).body.budgets;
  assert.deepEqual(accounts.map(({ tenant, spent }) => [tenant, spent]).sort(), [["acme", 15], [
    "birch",
    15,
  ]]);
});
