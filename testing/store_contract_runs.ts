import assert from "node:assert/strict";
import type { Entry, RunRecord } from "../mod.ts";
import {
  answer,
  type Checks,
  entry,
  HOUR,
  newRun,
  refused,
  release,
  start,
  status,
  take,
  update,
} from "./store_contract_fixtures.ts";

export const RUNS: Checks = {
  async "a run is running under a lease, and otherwise pending in the background"(store): Promise<void> {
    assert.equal(typeof store.location, "string");
    const { owner } = await start(store, "a", { userId: "ann", sessionId: "s" });
    const { updatedAt, lease, version, ...run } = (await store.get("a"))!;
    const fixed = newRun("a", { userId: "ann", sessionId: "s" });
    assert.deepEqual(run, {
      ...fixed,
      status: "running",
      background: false,
      result: null,
      attempts: 1,
      commands: 0,
    });
    assert.ok(Number.isSafeInteger(version));
    assert.deepEqual([lease!.owner, lease!.expired], [owner, false]);
    assert.ok(Math.abs(lease!.expiresAt - Date.parse(updatedAt) - HOUR) < 60_000);
    await store.create(newRun("b"), []);
    const queued = (await store.get("b"))!;
    assert.deepEqual([queued.status, queued.background, queued.lease, queued.attempts], [
      "pending",
      true,
      null,
      0,
    ]);
    await refused(store.create(newRun("a"), []), "conflict", /already a run "a"/);
    await refused(store.create(newRun("c"), [entry(2)]), "conflict");
    assert.equal(await store.get("c"), undefined);
  },

  async "an unknown run is empty to read, and not found to change"(store): Promise<void> {
    assert.deepEqual([await store.entries("x"), await store.commands("x", 0), await store.delete("x")], [
      [],
      [],
      false,
    ]);
    await refused(store.update("x", { version: 1, command: answer("w") }), "not_found");
    await refused(store.append({ runId: "x", owner: "o" }, [entry(1)]), "conflict");
  },

  async "a journal comes back equal, from any place"(store): Promise<void> {
    const lease = await start(store, "a");
    const all = [
      entry(1),
      { ...entry(2), hash: "" },
      { ...entry(3), hash: "h" },
      entry(4),
      entry(5, { n: [null] }),
    ];
    await store.append(lease, all.slice(1, 4));
    await store.append(lease, []);
    await store.append(lease, all.slice(4), { sync: true });
    for (let after = 0; after <= 6; after++) {
      assert.deepEqual(await store.entries("a", after), all.slice(after));
    }
  },

  async "pages are small, and together are the journal"(store): Promise<void> {
    const all = Array.from(
      { length: 80 },
      (_, i) => entry(i + 1, { text: "x".repeat(i === 70 ? 600_000 : 30_000) }),
    );
    const lease = { runId: "a", owner: "o" };
    await store.create(newRun("a"), all.slice(0, 30), { ...lease, ttlMs: HOUR });
    await store.append(lease, all.slice(30, 60));
    for (const each of all.slice(60)) await store.append(lease, [each]);
    const read: Entry[] = [];
    for (let page; (page = await store.entries("a", read.length, 256 * 1024)).length; read.push(...page)) {
      assert.ok(JSON.stringify(page.slice(0, -1)).length < 512 * 1024);
    }
    assert.deepEqual(read, all);
    assert.deepEqual([await store.entries("a", 33, 1), await store.entries("unknown", 0, 1)], [
      [all[33]],
      [],
    ]);
  },

  async "an append needs the lease and the next seq, and changes nothing without them"(store): Promise<void> {
    const lease = await start(store, "a");
    for (const seq of [1, 3]) {
      await refused(store.append(lease, [entry(seq)], release("completed")), "conflict", /does not follow/);
    }
    const stranger = { runId: "a", owner: "stranger" };
    await refused(store.append(stranger, [entry(2)]), "conflict", /no longer owns/);
    await refused(store.append(stranger, []), "conflict");
    await refused(store.append(stranger, [], release("failed")), "conflict");
    assert.deepEqual([await store.entries("a"), await status(store, "a")], [[entry(1)], "running"]);
  },

  async "one run's conflict does not fail the appends beside it"(store): Promise<void> {
    const leases = await Promise.all([..."abcdefg"].map((id) => start(store, id)));
    const outcomes = await Promise.allSettled(
      leases.map((lease, i) => store.append(lease, [entry(i % 3 ? 2 : 9)])),
    );
    assert.deepEqual(outcomes.map(({ status }) => status === "fulfilled"), leases.map((_, i) => i % 3 > 0));
    for (const [i, { runId }] of leases.entries()) {
      assert.equal((await store.entries(runId)).length, i % 3 ? 2 : 1);
    }
  },

  async "a lease holds past its time until another owner takes the run"(store): Promise<void> {
    const old = await start(store, "a", {}, -1000);
    assert.equal((await store.get("a"))!.lease!.expired, true);
    await store.append(old, [entry(2)]);
    const heir = { runId: "a", owner: "heir" };
    assert.equal((await take(store, "a", "heir") as RunRecord).attempts, 2);
    assert.equal(await take(store, "a", "late"), "stale");
    await refused(store.append(old, [entry(3)]), "conflict");
    assert.deepEqual(await store.renew([old], HOUR), new Map());
    await store.append(heir, [entry(3)]);
  },

  async "renewing extends the leases that are held, and counts their commands"(store): Promise<void> {
    const [a, b] = [await start(store, "a", {}, -1000), await start(store, "b")];
    await update(store, "b", { command: answer("w") });
    const held = await store.renew([a, b, { ...a, owner: "stale" }, { ...a, runId: "gone" }], HOUR);
    assert.deepEqual(held, new Map([["a", 0], ["b", 1]]));
    assert.equal((await store.get("a"))!.lease!.expired, false);
    assert.deepEqual(await store.renew([], HOUR), new Map());
  },

  async "a release leaves a result, and ends the lease"(store): Promise<void> {
    const lease = await start(store, "a");
    await store.append(lease, [entry(2)], release("failed"));
    const failed = (await store.get("a"))!;
    assert.deepEqual([failed.result, failed.lease, failed.attempts], [
      release("failed").release.result,
      null,
      0,
    ]);
    await refused(store.append(lease, [entry(3)]), "conflict");
  },

  async "of simultaneous new owners, appends, answers and runs in a session, one wins"(store): Promise<void> {
    const winners = async (call: (name: string) => Promise<unknown>): Promise<number> => {
      const lost = (error: { code: string }): void => assert.equal(error.code, "conflict");
      return (await Promise.all([..."123456"].map((name) => call(name).catch(lost)))).filter(Boolean).length;
    };
    await store.create(newRun("a"), []);
    const lease = await start(store, "b");
    assert.equal(await winners(async (owner) => await take(store, "a", owner) !== "stale"), 1);
    assert.equal(await winners((name) => store.append(lease, [entry(2, { name })]).then(() => true)), 1);
    assert.equal(
      await winners(async () => await update(store, "a", { command: answer("w") }) !== "repeated"),
      1,
    );
    assert.equal(await winners((id) => start(store, id, { sessionId: "s" })), 1);
  },
};
