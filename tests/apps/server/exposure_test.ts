import assert from "node:assert/strict";
import { handleMcpRequest } from "../../../apps/mcp/mod.ts";
import { createTroupe } from "../../../mod.ts";
import { until } from "../../support/team.ts";
import { as, login, served } from "./support.ts";

const [ANN, CY, MAX] = [as("ann acme"), as("cy birch"), as("max acme approver")];
const rpc = (method, params?) => ({ jsonrpc: "2.0", id: 1, method, params });

/** Every request that names an agent or a workflow. */
function requestsFor(agent: string, workflow: string): [string, object?][] {
  const messages = [{ id: "m", role: "user", content: "hi", parts: [{ type: "text", text: "hi" }] }];
  return [
    ...["", "/chart"].flatMap((
      end,
    ): [string][] => [[`/agents/${agent}${end}`], [`/workflows/${workflow}${end}`]]),
    ...["", "/stream"].flatMap((end): [string, object][] => [
      [`/agents/${agent}/execute${end}`, { message: "hi" }],
      [`/workflows/${workflow}/run${end}`, {}],
    ]),
    ...[agent, workflow].flatMap((name): [string, object?][] => [
      ["/runs", { name }],
      [`/ui/${name}`, { id: "c", messages }],
      [`/ui/${name}/c`],
      [`/ui/${name}/c/stream`],
      [`/ag-ui/${name}`, { threadId: "c", runId: "r", messages }],
      [`/v1/models/${name}`],
      ["/v1/chat/completions", { model: name, messages }],
      ["/v1/responses", { model: name, input: "hi" }],
      ["/mcp", rpc("tools/call", { name, arguments: { message: "hi" } })],
    ]),
  ];
}

async function withSecrets() {
  const server = await served({ apiKey: "sesame", authenticate: login });
  const inputSchema = { type: "object" };
  server.troupe.member("secret_agent", { inputSchema, tools: [server.troupe.pay] });
  server.troupe.sequential("secret_flow", ["secret_agent"], { inputSchema });
  server.troupe.sequential("front", ["secret_agent", "editor"], { expose: 'labels.tenant == "acme"' });
  return server;
}

Deno.test("to a user, what is not exposed is just like what does not exist, and the log says why", async () => {
  await using server = await withSecrets();
  async function replyTo([path, body]: [string, object?]) {
    const response = await server.raw(path, body, ANN);
    return [response.status, (await response.text()).replaceAll("secret_", "absent_")];
  }
  const absent = requestsFor("absent_agent", "absent_flow");
  for (const [index, request] of requestsFor("secret_agent", "secret_flow").entries()) {
    const reply = await replyTo(request);
    assert.equal(reply[0], request[0] === "/mcp" ? 200 : 404, request[0]);
    assert.match(server.errors.splice(0).join(), /secret_\w+.*expose: true/, request[0]);
    assert.deepEqual(reply, await replyTo(absent[index]));
  }
  assert.deepEqual([await server.troupe.runs.list(), server.errors], [[], []]);
  assert.equal((await server.http("/workflows/secret_flow/run", { message: "hi" })).status, 200);
});

Deno.test("no list names what is not exposed", async () => {
  await using server = await withSecrets();
  const lists: [string, object?][] = [
    ["/agents"],
    ["/workflows"],
    ["/v1/models"],
    ["/openapi.json"],
    ["/mcp", rpc("tools/list")],
    ["/workflows/front"],
    ["/runs", { name: "typo" }],
  ];
  for (const [path, body] of lists) {
    assert.doesNotMatch(await (await server.raw(path, body, ANN)).text(), /secret_/, path);
    assert.match(await (await server.raw(path, body)).text(), /secret_/, path);
  }
});

Deno.test("a condition exposes a workflow to some users, and its steps need no exposing", async () => {
  await using server = await withSecrets();
  const run = async (caller) => (await server.http("/workflows/front/run", { message: "hi" }, caller)).status;
  assert.deepEqual([await run(ANN), await run(CY), await run(as("lee -"))], [200, 404, 404]);
  assert.match(server.errors[0], /"front".*labels\.tenant == "acme"/);
});

Deno.test("a hidden run in a user's name is not theirs to read or resume, and its approver still decides", async () => {
  await using server = await withSecrets();
  const { http, troupe } = server;
  const hers = { user: "ann", labels: { tenant: "acme" } };
  const start = (name, message, runId, rest = {}) =>
    troupe.run(name, message, { ...hers, runId, ...rest }).result;
  await start("clerk", "hi", "a");
  const { waiting } = await start("secret_agent", "pay", "b");
  await start("secret_agent", "fail", "c", { session: "s" });
  await start("clerk", "hi", "d");

  const page = async (query) => (await http(`/runs?limit=1${query}`, undefined, ANN)).body;
  const [first, second] = [await page(""), await page("&after=d")];
  assert.deepEqual([first.runs[0].run_id, first.next, second.runs[0].run_id, second.next], [
    "d",
    "d",
    "a",
    null,
  ]);
  assert.deepEqual((await http("/usage", undefined, ANN)).body.rows.map(({ key }) => key), ["clerk"]);
  assert.equal((await http("/runs/b", undefined, ANN)).status, 404);
  assert.equal((await http("/runs/c/resume", {}, ANN)).status, 404);
  const again = { threadId: "s", runId: "r", messages: [{ id: "x", role: "assistant" }] };
  assert.equal((await http("/ag-ui/clerk", again, ANN)).status, 404);
  assert.equal((await http(`/runs/b/approvals/${waiting[0].id}`, { approved: true }, MAX)).status, 202);
  await until(() => troupe.pay.calls.length);
});

Deno.test("an MCP route of your own serves a user only what is exposed", async () => {
  await using server = await withSecrets();
  async function list(subject) {
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const body = JSON.stringify(rpc("tools/list"));
    const request = new Request("http://localhost/mcp", { method: "POST", headers, body });
    return /secret_/.test(await (await handleMcpRequest(server.troupe, request, subject)).text());
  }
  const subjects = [{}, { user: "ann" }, { user: "ann", audience: "operator" }];
  assert.deepEqual(await Promise.all(subjects.map(list)), [true, false, true]);
});

Deno.test("a wrong expose is refused when the team loads", async () => {
  const load = (keys, workflows: object[] = []) =>
    createTroupe({ config: { agents: [{ name: "a", model: "local/rules", ...keys }], workflows } as never });
  await assert.rejects(load({ expose: "labels.plan ==" }), /agents\.a\.expose.*not valid CEL/);
  await assert.rejects(
    load({ expose_tools: ["calculater"], tools: ["calculator"] }),
    /expose_tools.*"calculator"/,
  );
  for (const [written, read] of [["yes", true], [false, false], ["has(labels.plan)", "has(labels.plan)"]]) {
    await using troupe = await load({ expose: written });
    assert.equal(troupe.agents.get("a").expose, read);
  }
  const byVariable = { name: "w", type: "sequential", steps: ["a"], expose: "vars.is_admin" };
  await assert.rejects(load({}, [byVariable]), /workflows\.w\.expose.*vars/);
});
