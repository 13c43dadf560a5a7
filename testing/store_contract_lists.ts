import assert from "node:assert/strict";
import type { RunRecord } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  entry,
  FAR_FUTURE,
  HOUR,
  ids,
  newRun,
  refused,
  release,
  start,
  take,
  TIME,
  turn,
  update,
} from "./store_contract_fixtures.ts";

export const LISTS: Checks = {
  async "runs are listed newest first, or oldest first where they are due, by filter and by page"(
    store,
  ): Promise<void> {
    await store.create(newRun("queued", { name: "other" }), []);
    await start(store, "dead", {}, -1000);
    for (const [id, ttlMs] of [["dead worker", -1000], ["live worker", HOUR]] as const) {
      await store.create(newRun(id), []);
      await take(store, id, "o", ttlMs);
    }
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

  async "runs are listed by their session, by the start of their id, and by their need of a person"(
    store,
  ): Promise<void> {
    const owners = { a_1: {}, a_2: {}, ab: { userId: "ann" }, b: { userId: "ann", labels: { tenant: "x" } } };
    for (const [id, owner] of Object.entries(owners)) {
      await store.append(await start(store, id, { sessionId: "s", ...owner }), [], release("completed"));
    }
    assert.deepEqual(await ids(store, { session: "s" }), ["a_2", "a_1"]);
    assert.deepEqual(await ids(store, { session: "s", userId: "ann" }), ["ab"]);
    assert.deepEqual(await ids(store, { session: "s", userId: "ann", labels: { tenant: "x" } }), ["b"]);
    assert.deepEqual(await ids(store, { session: "t" }), []);
    assert.deepEqual(await ids(store, { idPrefix: "a_" }), ["a_2", "a_1"]);

    const needsPerson = true;
    await store.append(await start(store, "timer"), [entry(2)], release("waiting"));
    for (const status of ["waiting", "failed", "cancelled"] as const) {
      const lease = await start(store, status, { userId: status === "failed" ? "bob" : "ann" });
      await store.append(lease, [entry(2)], release(status, { needsPerson }));
    }
    assert.deepEqual(await ids(store, { needsPerson }), ["cancelled", "failed", "waiting"]);
    assert.deepEqual(await ids(store, { needsPerson, userId: "ann" }), ["cancelled", "waiting"]);
    await take(store, "waiting", "o");
    assert.deepEqual(await ids(store, { needsPerson, status: "running" }), ["waiting"]);
    await store.append({ runId: "waiting", owner: "o" }, [entry(3)], release("waiting"));
    assert.deepEqual(await ids(store, { needsPerson }), ["cancelled", "failed"]);
  },

  async "deleting and pruning remove whole runs, and spare those in use"(store): Promise<void> {
    await start(store, "live");
    await refused(store.delete("live"), "conflict");
    await start(store, "dead", { sessionId: "s" }, -1000);
    await update(store, "dead", { command: answer("w") });
    assert.equal(await store.delete("dead"), true);
    await store.create(newRun("dead", { sessionId: "s" }), []);
    assert.deepEqual([await store.entries("dead"), await store.commands("dead", 0)], [[], []]);
    for (const end of ["completed", "failed", "cancelled", "waiting"] as const) {
      await store.append(await start(store, end), [], release(end));
    }
    await refused(store.prune("last week"), "store_failed", /not a time/);
    assert.equal(await store.prune("2000-01-01T00:00:00Z"), 0);
    assert.equal(await store.prune("2999-01-01T00:00:00Z"), 3);
    assert.deepEqual(await ids(store), ["waiting", "dead", "live"]);
  },

  async "pruning spares a child run for as long as its parent stays, but not a fork"(store): Promise<void> {
    const parent = await start(store, "parent");
    const parents = {
      child: { runId: "parent", seq: 1, started: true },
      grandchild: { runId: "child", seq: 1, started: true },
      orphan: { runId: "gone", seq: 1, started: true },
      fork: { runId: "parent", seq: 1 },
    } as const;
    for (const [id, parent] of Object.entries(parents)) {
      await store.append(await start(store, id, { parent }), [], release("completed"));
    }
    assert.equal(await store.prune(FAR_FUTURE), 2);
    assert.deepEqual(await ids(store), ["grandchild", "child", "parent"]);
    await store.append(parent, [], release("completed"));
    assert.deepEqual([await store.prune(FAR_FUTURE), await ids(store)], [3, []]);
  },

  async "a run keeps its labels, message, parent and the run that it replaces"(store): Promise<void> {
    const details = { labels: { [AWKWARD]: AWKWARD }, message: AWKWARD, parent: { runId: "p", seq: 3 } };
    await store.create(newRun("a", { ...details, replaces: "old" }), []);
    const listed = await store.list({ labels: details.labels });
    for (
      const run of [listed[0], await store.get("a"), await take(store, "a", "o") as RunRecord]
    ) {
      assert.deepEqual({ labels: run!.labels, message: run!.message, parent: run!.parent }, details);
      assert.equal(run!.replaces, "old");
    }
  },

  async "runs are listed by user, labels and time"(store): Promise<void> {
    const day = (n: number): string => `2030-01-0${n}T00:00:00.000Z`;
    const longName = "u".repeat(300);
    await start(store, "a", { userId: "ann", labels: { tenant: "x", tier: "gold" }, createdAt: day(1) });
    await start(store, "b", { userId: "bob", labels: { tenant: "x" }, createdAt: day(4) });
    await start(store, "c", { userId: "ann", labels: { tenant: "y", tier: "gold" }, createdAt: day(2) });
    await store.create(newRun("d", { createdAt: day(3) }), []);
    for (const userId of ["", `${longName}1`, `${longName}2`]) {
      await start(store, `of ${userId.slice(-1)}`, { userId, createdAt: day(5) });
    }
    const cases = [
      [{ userId: "ann" }, ["c", "a"]],
      [{ userId: null }, ["d"]],
      [{ userId: "" }, ["of "]],
      [{ userId: `${longName}1` }, ["of 1"]],
      [{ userId: "ann", after: "c" }, ["a"]],
      [{ userId: "ann", status: "pending" }, []],
      [{ labels: { tenant: "x" } }, ["b", "a"]],
      [{ labels: { tenant: "x" }, after: "b", name: "clerk", status: "running" }, ["a"]],
      [{ labels: { tier: "gold", tenant: "x" } }, ["a"]],
      [{ labels: { tenant: "x" }, userId: "bob" }, ["b"]],
      [{ labels: { tenant: "gold" } }, []],
      [{ tenant: "x", userId: "ann" }, ["a"]],
      [{ tenant: null, until: day(5) }, ["d"]],
      [{ labels: {}, limit: 1 }, ["of 2"]],
      [{ since: day(2), until: day(4) }, ["d", "c"]],
      [{ until: "2030-01-02T01:00:00+01:00" }, ["a"]],
      [{ since: day(2), labels: { tier: "gold" } }, ["c"]],
      [{ since: day(6) }, []],
    ] as const;
    for (const [query, expected] of cases) {
      assert.deepEqual(await ids(store, query), expected, JSON.stringify(query));
    }
    await refused(store.list({ since: "last week" }), "store_failed");
  },

  async "sessions are listed by user and by page, the last updated first"(store): Promise<void> {
    const turns = [["a", "ann", 1], ["b", "ann", 2], ["c", "ann", 2], ["a", null, 3], [
      "a",
      "ann",
      4,
    ]] as const;
    for (const [index, [id, userId, day]] of turns.entries()) {
      const { record, added } = turn(id, userId, "hi").session!;
      const session = { record: { ...record, updatedAt: TIME.replace("02T", `0${day}T`) }, added };
      await store.append(
        await start(store, `${index}`, { userId, sessionId: id }),
        [],
        release("completed", { session }),
      );
    }
    const first = await store.sessions.list({ userId: "ann", limit: 2 });
    const second = await store.sessions.list({ userId: "ann", limit: 1, after: first.next! });
    const [latest, ...tied] = [...first.sessions, ...second.sessions];
    assert.deepEqual(latest, {
      id: "a",
      userId: "ann",
      tenant: null,
      lastRunId: "last",
      updatedAt: TIME.replace("02T", "04T"),
    });
    assert.deepEqual([tied.map(({ id }) => id).sort(), second.next], [["b", "c"], null]);
    assert.equal((await store.sessions.list()).sessions.length, 4);
    await store.sessions.delete({ id: "a", userId: null, tenant: null });
    assert.deepEqual(await store.sessions.list({ userId: null }), { sessions: [], next: null });
  },
};
