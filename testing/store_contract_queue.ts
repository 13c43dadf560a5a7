import assert from "node:assert/strict";
import {
  answer,
  type Checks,
  ids,
  newRun,
  refused,
  release,
  start,
  status,
} from "./store_contract_fixtures.ts";

export const QUEUE: Checks = {
  async "letters keep their order, and a background one wakes a waiting run"(store): Promise<void> {
    await store.append(await start(store, "a"), [], release("waiting"));
    assert.equal(await store.post("a", answer("z")), true);
    assert.equal(await store.post("a", answer("z", false), true), false);
    assert.equal(await status(store, "a"), "waiting");
    await store.post("a", { type: "cancel", id: "c" }, true);
    assert.deepEqual(await store.letters("a"), [answer("z"), { type: "cancel", id: "c" }]);
    assert.deepEqual([await status(store, "a"), (await store.get("a"))!.background], ["pending", true]);
  },

  async "only a background run with unread letters is pending instead of waiting"(store): Promise<void> {
    const cases = [[true, 0, "pending"], [true, 1, "waiting"], [false, 0, "waiting"]] as const;
    for (const [i, [background, lettersRead, expected]] of cases.entries()) {
      const lease = await start(store, `${i}`);
      await store.post(lease.runId, answer("w"), background);
      await store.append(lease, [], release("waiting", { lettersRead }));
      assert.equal(await status(store, lease.runId), expected);
    }
  },

  async "an answer that races with the release is never stranded"(store): Promise<void> {
    await Promise.all([..."abcdefgh"].map(async (id) => {
      const lease = await start(store, id);
      await Promise.all([store.append(lease, [], release("waiting")), store.post(id, answer("w"), true)]);
      assert.equal(await status(store, id), "pending");
    }));
  },

  async "enqueueing makes a run pending unless it is running or completed"(store): Promise<void> {
    for (const from of ["waiting", "failed", "cancelled", "pending", "completed", "running"] as const) {
      const lease = await start(store, from);
      if (from !== "running") await store.append(lease, [], release(from));
      await store.enqueue(from);
      const expected = from === "running" || from === "completed" ? from : "pending";
      assert.deepEqual([await status(store, from), (await store.get(from))!.background], [expected, true]);
    }
  },

  async "runs are listed newest first, or oldest first where they are due, by filter and by page"(
    store,
  ): Promise<void> {
    await store.create(newRun("queued", { name: "other" }), []);
    for (const id of ["dead", "dead worker"]) await start(store, id, {}, -1000);
    await start(store, "live worker");
    for (const id of ["dead worker", "live worker"]) await store.enqueue(id);
    assert.deepEqual(await ids(store), ["live worker", "dead worker", "dead", "queued"]);
    assert.deepEqual(await ids(store, { due: true }), ["queued", "dead worker"]);
    assert.deepEqual(await ids(store, { due: true, limit: 1 }), ["queued"]);
    assert.deepEqual(await ids(store, { due: true, after: "queued" }), ["dead worker"]);
    assert.deepEqual(await ids(store, { name: "other" }), ["queued"]);
    assert.deepEqual(await ids(store, { status: "running", after: "live worker", limit: 1 }), [
      "dead worker",
    ]);
    assert.deepEqual(await ids(store, { after: "unknown" }), []);
    await Promise.all(Array.from({ length: 50 }, (_, i) => start(store, `${i}`)));
    assert.deepEqual([(await ids(store)).length, (await ids(store, { limit: Infinity })).length], [50, 54]);
  },

  async "deleting and pruning remove whole runs, and spare those in use"(store): Promise<void> {
    await start(store, "live");
    await refused(store.delete("live"), "conflict");
    await start(store, "dead", { sessionId: "s" }, -1000);
    await store.post("dead", answer("w"));
    assert.equal(await store.delete("dead"), true);
    await store.create(newRun("dead", { sessionId: "s" }), []);
    assert.deepEqual([await store.entries("dead"), await store.letters("dead")], [[], []]);
    for (const end of ["completed", "failed", "cancelled", "waiting"] as const) {
      await store.append(await start(store, end), [], release(end));
    }
    await refused(store.prune("last week"), "store_failed", /not a time/);
    assert.equal(await store.prune("2000-01-01T00:00:00Z"), 0);
    assert.equal(await store.prune("2999-01-01T00:00:00Z"), 3);
    assert.deepEqual(await ids(store), ["waiting", "dead", "live"]);
  },
};
