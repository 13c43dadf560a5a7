import assert from "node:assert/strict";
import { as, login, served } from "./support.ts";

Deno.test("an operator who has a tenant sees and cancels only that tenant's runs", async () => {
  await using server = await served({ worker: false, apiKey: "sesame", authenticate: login });
  const { http, submit } = server;
  const own = await submit("clerk", "hi", { labels: { tenant: "acme" } });
  const other = await submit("clerk", "hi", { labels: { tenant: "globex" } });
  const ola = as("ola acme operator");
  const tenants = async (query, init) =>
    (await http(`/queue${query}`, undefined, init)).body.tenants.map(({ tenant }) => tenant).sort();
  assert.deepEqual([await tenants(""), await tenants("?tenant=globex")], [["acme", "globex"], ["globex"]]);
  assert.deepEqual([await tenants("", ola), await tenants("?tenant=globex", ola)], [["acme"], ["acme"]]);

  for (const body of [{}, { labels: {} }, { name: null, dry_run: true }, { name: "clerk", dryRun: true }]) {
    assert.equal((await http("/runs/cancel", body, ola)).status, 422);
  }
  const cancel = async (body, init) => (await http("/runs/cancel", body, init)).body;
  assert.deepEqual(await cancel({ labels: { tenant: "globex" } }, ola), { run_ids: [] });
  assert.deepEqual(await cancel({ name: "clerk" }, ola), { run_ids: [own] });
  assert.deepEqual(await cancel({ name: "clerk", dry_run: true }), { run_ids: [other] });
  assert.equal((await http("/queue")).body.pending, 1);

  await server.troupe.queue.submit("clerk", "hi", { runId: "cancel" });
  assert.equal((await http("/runs/cancel")).body.run_id, "cancel");
});
