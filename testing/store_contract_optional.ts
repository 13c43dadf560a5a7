import assert from "node:assert/strict";
import type { Entry, Store } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  entry,
  HOUR,
  ids,
  newRun,
  refused,
  release,
  start,
  TIME,
  turn,
} from "./store_contract_fixtures.ts";

/** By the member that they need. */
export const OPTIONAL: Partial<Record<keyof Store, Checks>> = {
  page: {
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
      for (let page; (page = await store.page!("a", read.length)).length; read.push(...page)) {
        assert.ok(JSON.stringify(page.slice(0, -1)).length < 512 * 1024);
      }
      assert.deepEqual(read, all);
      assert.deepEqual([(await store.page!("a", 33))[0], await store.page!("unknown", 0)], [all[33], []]);
    },
  },

  lettersAfter: {
    async "letters of any type are read from any place"(store): Promise<void> {
      await start(store, "a");
      const letters = [answer("z"), { type: "later", id: "y", payload: [AWKWARD] } as never, answer("x")];
      for (const letter of letters) await store.post("a", letter);
      for (let count = 0; count <= 4; count++) {
        assert.deepEqual(await store.lettersAfter!("a", count), letters.slice(count));
      }
    },
  },

  timers: {
    async "due timers are taken earliest first, and put off meanwhile"(store): Promise<void> {
      const lease = await start(store, "a");
      const timers = [{ name: AWKWARD, at: 2000 }, { name: "first", at: 1000 }, { name: "far", at: 1e30 }];
      await store.append(lease, [entry(2)], { timers });
      await store.append(lease, [], { ...release("waiting"), timers: [{ name: "first", at: 3000 }] });
      assert.deepEqual(await store.timers!.take(1, HOUR), [{
        runId: "a",
        name: "first",
        at: 1000,
        attempts: 1,
      }]);
      assert.deepEqual(await store.timers!.take(9, HOUR), [{
        runId: "a",
        name: AWKWARD,
        at: 2000,
        attempts: 1,
      }]);
      assert.deepEqual(await store.timers!.take(9, HOUR), []);
      for (const at of [null, 1]) await store.timers!.set({ runId: "a", name: "first" }, at);
      await store.timers!.set({ runId: "a", name: AWKWARD }, 5);
      assert.deepEqual(await store.timers!.take(9, HOUR), [{
        runId: "a",
        name: AWKWARD,
        at: 5,
        attempts: 2,
      }]);
    },

    async "a timer comes only with its append, goes with its run, and is taken by one worker"(
      store,
    ): Promise<void> {
      const timers = [..."abcdef"].map((name) => ({ name, at: 1 }));
      await refused(store.append(await start(store, "refused"), [entry(9)], { timers }), "conflict");
      for (const id of ["deleted", "kept"]) {
        await store.append(await start(store, id), [], { ...release("failed"), timers });
      }
      await store.delete("deleted");
      const taken = await Promise.all(timers.map(() => store.timers!.take(2, HOUR)));
      assert.deepEqual(
        taken.flat().map(({ runId, name }) => runId + name).sort(),
        timers.map(({ name }) => `kept${name}`),
      );
    },
  },

  cursors: {
    async "of simultaneous swaps of a cursor, one wins"(store): Promise<void> {
      for (const values of [["a", "b", "c"], [`${AWKWARD}1`, `${AWKWARD}2`], ["", "e"]]) {
        const expected = await store.cursors!.get(AWKWARD);
        const won = await Promise.all(values.map((value) => store.cursors!.swap(AWKWARD, expected, value)));
        assert.deepEqual([await store.cursors!.get(AWKWARD)], values.filter((_, index) => won[index]));
      }
      assert.deepEqual([await store.cursors!.swap("other", "a", "b"), await store.cursors!.get("other")], [
        false,
        undefined,
      ]);
    },
  },

  filtersRuns: {
    async "a run keeps its labels, message and parent"(store): Promise<void> {
      const details = { labels: { [AWKWARD]: AWKWARD }, message: AWKWARD, parent: { runId: "p", seq: 3 } };
      await store.create(newRun("a", details), []);
      const listed = await store.list({ labels: details.labels });
      for (
        const run of [listed[0], await store.get("a"), await store.claim({ runId: "a", owner: "o" }, HOUR)]
      ) {
        assert.deepEqual({ labels: run!.labels, message: run!.message, parent: run!.parent }, details);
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
  },

  listSessions: {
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
      const first = await store.listSessions!({ userId: "ann", limit: 2 });
      const second = await store.listSessions!({ userId: "ann", limit: 1, after: first.next! });
      const [latest, ...tied] = [...first.sessions, ...second.sessions];
      assert.deepEqual(latest, {
        id: "a",
        userId: "ann",
        tenant: null,
        lastRunId: "last",
        updatedAt: TIME.replace("02T", "04T"),
      });
      assert.deepEqual([tied.map(({ id }) => id).sort(), second.next], [["b", "c"], null]);
      assert.equal((await store.listSessions!()).sessions.length, 4);
      await store.deleteSession({ id: "a", userId: null, tenant: null });
      assert.deepEqual(await store.listSessions!({ userId: null }), { sessions: [], next: null });
    },
  },
};
