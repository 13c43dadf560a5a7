import assert from "node:assert/strict";
import { ROUTES } from "../../../apps/server/routes/mod.ts";
import { as, login, served } from "./support.ts";

/** Ann's run is under test. Bo shares her tenant, Max approves in it, and Mia approves in another. */
const CALLERS = ["ann acme", "bo acme", "max acme approver", "mia birch approver"];

const EVERY_USER = ["yes", "yes", "yes", "yes"];
const OPERATORS = [403, 403, 403, 403];
const RUN_READERS = ["yes", 404, "yes", 404];
const RUN_OWNER = ["yes", 404, 403, 404];
const RUN_OPERATORS = [403, 404, 403, 404];

/** What each of the callers gets from each route. */
const TABLE = {
  "GET /health": EVERY_USER,
  "GET /status": OPERATORS,
  "GET /agents": EVERY_USER,
  "GET /agents/{name}": OPERATORS,
  "GET /agents/{name}/chart": OPERATORS,
  "POST /agents/{name}/execute": EVERY_USER,
  "POST /agents/{name}/execute/stream": EVERY_USER,
  "GET /workflows": EVERY_USER,
  "GET /workflows/{name}": EVERY_USER,
  "GET /workflows/{name}/chart": OPERATORS,
  "POST /workflows/{name}/run": EVERY_USER,
  "POST /workflows/{name}/run/stream": EVERY_USER,
  "POST /runs": EVERY_USER,
  "GET /runs": EVERY_USER,
  "GET /runs/{id}": RUN_READERS,
  "GET /runs/{id}/events": RUN_READERS,
  "GET /runs/{id}/export": RUN_OPERATORS,
  "GET /runs/{id}/requests/{seq}": RUN_OPERATORS,
  "GET /runs/{id}/steps/{seq}": RUN_OPERATORS,
  "GET /runs/{id}/steps/{seq}/outputs": RUN_OPERATORS,
  "GET /runs/{id}/message": RUN_OPERATORS,
  "GET /runs/{id}/detail": RUN_OPERATORS,
  "GET /runs/{id}/waits/{wait_id}": RUN_OPERATORS,
  "GET /runs/{id}/fork_points/{seq}": RUN_OPERATORS,
  "DELETE /runs/{id}": RUN_OPERATORS,
  "POST /runs/{id}/approvals/{wait_id}": [403, 404, "yes", 404],
  "POST /runs/{id}/messages": RUN_OWNER,
  "POST /runs/{id}/cancel": RUN_OWNER,
  // Its user may resume it only once it has failed.
  "POST /runs/{id}/resume": RUN_OPERATORS,
  "POST /runs/{id}/signals/{name}": RUN_OPERATORS,
  "POST /signals/{name}": OPERATORS,
  "POST /runs/{id}/undo": RUN_OPERATORS,
  "POST /runs/{id}/fork": RUN_OPERATORS,
  "GET /queue": OPERATORS,
  "POST /queue/drain": OPERATORS,
  "POST /runs/resume": OPERATORS,
  "POST /runs/cancel": OPERATORS,
  "GET /me": EVERY_USER,
  "GET /inbox": EVERY_USER,
  "GET /sessions": EVERY_USER,
  "GET /sessions/{id}": ["yes", 404, 404, 404],
  "DELETE /sessions/{id}": [403, 404, 404, 404],
  "GET /usage": EVERY_USER,
  "GET /audit": OPERATORS,
  "POST /erase": OPERATORS,
  "GET /budgets": OPERATORS,
  "GET /schedules": OPERATORS,
  // A chat is found by its caller, so the same id from someone else names another.
  "POST /ui/{name}": EVERY_USER,
  "GET /ui/{name}/{id}": ["yes", 404, 404, 404],
  "GET /ui/{name}/{id}/stream": ["yes", 404, 404, 404],
  "POST /ag-ui/{name}": EVERY_USER,
  "GET /v1/models": EVERY_USER,
  "GET /v1/models/{name}": EVERY_USER,
  "POST /v1/chat/completions": EVERY_USER,
  "POST /v1/responses": EVERY_USER,
  "POST /mcp": EVERY_USER,
  "GET /a2a/{name}/.well-known/agent-card.json": EVERY_USER,
  "POST /a2a/{name}": EVERY_USER,
};

Deno.test("the table of who may do what has every route", () => {
  const routes = Object.values(ROUTES).flat().map(({ method, path }) => `${method.toUpperCase()} ${path}`);
  assert.deepEqual(Object.keys(TABLE).sort(), routes.sort());
});

Deno.test("each route lets in those whom the table names, and operators, and nobody else", async () => {
  await using server = await served({ apiKey: "sesame", authenticate: login });
  const { raw, troupe } = server;
  let runs = 0;

  /** Tries a route on a new run of Ann's, which waits for approval. */
  async function attempt(route: string, init: object) {
    const [method, template] = route.split(" ");
    const id = `r${runs++}`;
    const options = { runId: id, session: id, user: "ann", labels: { tenant: "acme" } };
    const { waiting } = await troupe.run("clerk", "pay", options).result;
    const name = template.startsWith("/workflows") ? "review" : "clerk";
    const type = template.includes("/steps/") ? "step.started" : "model.completed";
    const { seq } = (await Array.fromAsync(troupe.runs.events(id))).find((event) => event.type === type)!;
    const values = { id, name, wait_id: waiting[0].id, seq };
    const path = template.replace(/\{(\w+)\}/g, (_, key) => values[key]);
    const body = method === "POST" ? (template.includes("approvals") ? { approved: false } : {}) : undefined;
    const response = await raw(`${path}?user_id=ann&follow=false`, body, { method, ...init });
    await response.body?.cancel();
    assert.ok(response.status < 500, `${route} gave ${response.status}`);
    return [401, 403, 404].includes(response.status) ? response.status : "yes";
  }

  const got = {};
  for (const route of Object.keys(TABLE)) {
    got[route] = await Promise.all(CALLERS.map((caller) => attempt(route, as(caller))));
    assert.equal(await attempt(route, as("")), route === "GET /health" ? "yes" : 401, route);
    assert.equal(await attempt(route, {}), "yes", `${route} with the key`);
    // A drain acts on every tenant's runs.
    const operator = as(route === "POST /queue/drain" ? "ola - operator" : "ola acme operator");
    assert.equal(await attempt(route, operator), "yes", `${route} for an operator's login`);
  }
  assert.deepEqual(got, TABLE);
});
