import assert from "node:assert/strict";
import { Hono } from "hono";
import { createHandler, type RequestRecord, serve } from "../../../apps/server/mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { until } from "../../support/team.ts";
import { served, shop, statusOf } from "./support.ts";

Deno.test("with a key, every operation but the health check needs it", async () => {
  await using server = await served({ apiKey: "sesame" });
  const { http, document, url } = server;
  for (const [template, operations] of Object.entries<object>(document.paths)) {
    for (const method of Object.keys(operations)) {
      for (const authorization of ["", "Bearer sesam", "Bearer sesame2", "Basic sesame", "sesame"]) {
        const init = { method: method.toUpperCase(), headers: { authorization } };
        const { status } = await http(template.replace(/\{\w+\}/g, "x"), undefined, init);
        assert.equal(status, template === "/health" ? 200 : 401, `${method} ${template}`);
      }
    }
  }
  assert.equal(await statusOf(`${url}/%61gents`, {}), 401);
  assert.equal(
    await statusOf(`${url}/agents`, { authorization: "bearer sesame", host: "agents.example" }),
    200,
  );
});

Deno.test("with no key, a foreign Host or Origin is refused", async () => {
  await using server = await served({ allowedHosts: ["Agents.Internal"] });
  const status = (headers) => statusOf(`${server.url}/agents`, headers);
  for (const host of ["localhost", "LOCALHOST:1", "[::1]:8000", "app.localhost", "agents.internal:80"]) {
    assert.equal(await status({ host }), 200, host);
  }
  for (
    const host of ["other.example", "localhost.other.example", "127.0.0.1.other.example:8000", "notlocalhost"]
  ) {
    assert.equal(await status({ host }), 403, host);
    assert.equal(await status({ host, origin: `http://${host}` }), 403, host);
  }
  assert.equal(await status({ origin: server.url }), 200);
  for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"]) {
    assert.equal(await status({ origin }), 403, origin);
  }
});

Deno.test("a listed origin passes its preflight with no key, and can read refusals and streams", async () => {
  const origin = "https://app.example";
  for (const apiKey of [undefined, "sesame"]) {
    await using server = await served({ apiKey, corsOrigins: ["https://App.example/"] });
    const allowed = async (path, body, init) => {
      const reply = await server.raw(path, body, init);
      await reply.text();
      return [reply.status, reply.headers.get("access-control-allow-origin")];
    };
    const preflight = { origin, authorization: "", "access-control-request-method": "POST" };
    assert.deepEqual(
      await allowed("/runs", undefined, { method: "OPTIONS", headers: preflight }),
      [204, origin],
    );
    assert.deepEqual(await allowed("/runs", {}, { headers: { origin } }), [422, origin]);
    assert.deepEqual(
      await allowed("/workflows/count/run/stream", {}, { headers: { origin } }),
      [200, origin],
    );
    const other = { headers: { origin: "https://other.example" } };
    assert.deepEqual(await allowed("/agents", undefined, other), [apiKey ? 200 : 403, null]);
  }
});

Deno.test("unsafe or senseless options are refused before anything listens or loads", async () => {
  const load = () => assert.fail("The team was loaded.");
  await assert.rejects(serve(load, { host: "0.0.0.0", port: 0 }), /TROUPE_API_KEY/);
  await assert.rejects(serve(load, { port: 0, apiKey: "" }), /API key/);
  await assert.rejects(serve(load, { port: 0, corsOrigins: ["app.example"] }), /no origin/);
  await assert.rejects(serve(load, { port: 0, maxRuns: 0 }), /maxRuns/);
  await using first = await served();
  await assert.rejects(serve(load, { port: Number(new URL(first.url).port) }), /in use/);
});

Deno.test("no secret reaches a log or a reply, and an unforeseen fault reaches only the log", async () => {
  const records: RequestRecord[] = [];
  const store = memoryStore();
  store.sessions.get = () => Promise.reject(new TypeError("Odd: hunter2-hunter2"));
  const plugins = [(host) => (host.secret("hunter2-hunter2"), { name: "vault" })];
  await using server = await served({
    apiKey: "sesame",
    onRequest: (each) => records.push(each),
    team: { store, plugins },
  });
  const replies = [await server.http("/sessions/s?user_id=private"), await server.http("/runs/sesame")];
  assert.deepEqual(replies.map(({ body }) => body.code), ["internal", "not_found"]);
  assert.match(server.errors[0], /TypeError: Odd/);
  assert.deepEqual(
    records.slice(1).map(({ method, status }) => [method, status]),
    [["GET", 500], ["GET", 404]],
  );
  assert.doesNotMatch(JSON.stringify([records, server.errors, replies]), /sesame|hunter2|private/);
  assert.doesNotMatch(replies[0].body.detail, /Odd/);
});

Deno.test("the handler serves under a prefix in another app, and works its background runs", async () => {
  await using troupe = await shop();
  const handler = createHandler(troupe, { basePath: "/team/", allowedHosts: ["app.example"] });
  const app = new Hono().all("/team/*", (c) => handler(c.req.raw));
  const ask = async (path, init?) => await app.request(`https://app.example/team${path}`, init);
  assert.equal((await ask("")).headers.get("location"), "/team/docs");
  assert.deepEqual((await (await ask("/openapi.json")).json()).servers, [{ url: "/team" }]);
  const init = { method: "POST", headers: { "content-type": "application/json" }, body: '{"name":"count"}' };
  const { run_id } = await (await ask("/runs", init)).json();
  await until(async () => (await (await ask(`/runs/${run_id}`)).json()).status === "completed");
  assert.equal((await handler(new Request("https://app.example/agents"))).status, 200);
});
