import assert from "node:assert/strict";
import { lastText } from "../../support/team.ts";
import { as, login, served } from "./support.ts";

Deno.test("only an operator sets a priority, and only one of all tenants drains", async () => {
  await using server = await served({ apiKey: "sesame", authenticate: login, worker: false });
  const { http, troupe } = server;
  const submit = async (message, priority, who?) =>
    (await http("/runs", { name: "clerk", message, priority }, who)).status;
  assert.deepEqual([
    await submit("plain", null, as("ann acme")),
    await submit("pushy", 9, as("ann acme")),
    await submit("wrong", 0.5),
    await submit("urgent", 9),
  ], [202, 403, 422, 202]);
  for (const who of ["ann acme", "bob acme operator"]) {
    assert.equal((await http("/queue/drain", {}, as(who))).status, 403);
  }
  assert.deepEqual((await http("/queue/drain", { concurrency: 1 })).body, { worked: 2, remaining: 0 });
  assert.deepEqual(troupe.requests.map(lastText), ["urgent", "plain"]);
  assert.deepEqual((await http("/queue/drain", undefined, { method: "POST" })).body, {
    worked: 0,
    remaining: 0,
  });
});
