import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Project, until } from "../../support/cli.ts";
import { hasPooler, hasPostgres, postgresTest } from "../../support/postgres.ts";
import { ledgerIn } from "../ledger.ts";
import { startServers } from "./servers.ts";
import { openShop } from "./team.ts";
import { linkTo } from "./link.ts";
import { startWorker } from "./workers.ts";

const HOUR = 3_600_000;
/** Longer than a worker waits for an owner to come back. */
const PAST_GRACE_MS = 3000;

/** Two workers, of which `owner` is in the middle of an unsafe call. */
async function midCall(server: () => string, leaseMs: number) {
  const stack = new AsyncDisposableStack();
  const { dir } = stack.use(new Project({ "a.hold": "" }));
  const troupe = stack.use(await openShop({ dir, store: stack.use(await linkTo(server)).url }));
  const [owner, other] = await Promise.all([0, 1].map(() => startWorker(server, { dir, leaseMs })));
  await troupe.queue.submit("teller", "a", { runId: "a", variables: { order: "a" } });
  stack.use(owner).work();
  await until("the charge", () => ledgerIn(dir).has("a", "charge"));
  stack.use(other).work();
  return Object.assign(stack, {
    owner,
    owned: async () => (await troupe.store.get("a"))!.lease?.owner,
    /** Resolves to the kind of wait, or else the status, that the run comes to. */
    async outcome({ letGo = false } = {}) {
      if (letGo) rmSync(join(dir, "a.hold"));
      const { status, waiting } = await until("the run", async () => {
        const run = await troupe.runs.get("a");
        return run.status !== "running" && run.status !== "pending" && run;
      });
      return waiting[0]?.kind ?? status;
    },
  });
}

postgresTest("a worker's run", async (cluster, t) => {
  async function inDatabase(leaseMs: number) {
    const url = await cluster.database();
    return await midCall(() => url, leaseMs);
  }

  await t.step(
    "stays while it reconnects, and goes on elsewhere once it is killed, whatever its lease",
    async () => {
      await using scene = await inDatabase(HOUR);
      const before = await scene.owned();
      scene.owner.link.drop();
      await sleep(PAST_GRACE_MS);
      assert.equal(await scene.owned(), before);
      await scene.owner.kill();
      assert.equal(await scene.outcome(), "in_doubt");
    },
  );

  await t.step("goes on elsewhere once it has been silent for a lease", async () => {
    await using scene = await inDatabase(1000);
    scene.owner.link.blackhole();
    assert.equal(await scene.outcome(), "in_doubt");
  });

  await t.step({
    name: "goes on elsewhere after a kill behind a pooler, which is left with no lock",
    ignore: !hasPooler,
    async fn() {
      await using pooler = await cluster.pooler(await cluster.database());
      await using scene = await midCall(() => pooler.url, 1000);
      await scene.owner.kill();
      assert.equal(await scene.outcome(), "in_doubt");
      // A lock of a transaction has that transaction's number after the slash.
      const locks =
        "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND virtualtransaction LIKE '%/0'";
      assert.equal(await cluster.sql(cluster.url, locks), "0");
    },
  });
});

Deno.test("a failover that outlasts a lease takes no run from the worker that is last to reconnect", {
  ignore: !hasPostgres,
}, async () => {
  await using servers = await startServers();
  await using scene = await midCall(servers.url, 1000);
  let heal;
  await servers.failOver(1200, () => heal = scene.owner.link.blackhole());
  await sleep(700);
  heal();
  await sleep(PAST_GRACE_MS);
  assert.equal(await scene.outcome({ letGo: true }), "completed");
});
