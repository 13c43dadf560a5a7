// What every store must do. Each check is given an empty store.
import assert from "node:assert/strict";
import type { RunQuery, Store } from "../../../core/contracts/store.ts";
import { AWKWARD, entry, HOUR, message, newRun, refused, release, start, TIME, turn } from "./fixtures.ts";

const ids = async (store: Store, query?: RunQuery) => (await store.list(query)).map(({ id }) => id);
const status = async (store: Store, id: string) => (await store.get(id))?.status;
const answer = (id: string, approved = true) => ({ type: "answer", id, approved } as const);
const scope = { namespace: "notes", userId: "ann" };
const remember = (store: Store, id: string, text: string) =>
  store.memories.add(scope, { id, text, createdAt: TIME });
const recall = async (store: Store, query: string, limit = 9) =>
  (await store.memories.search(scope, query, limit)).map(({ id }) => id);

export const contract: Record<string, (store: Store) => Promise<void>> = {
  async "a run is running under a lease, and otherwise pending in the background"(store) {
    const { owner } = await start(store, "a", { userId: "ann", sessionId: "s" });
    const { updatedAt, lease, ...run } = (await store.get("a"))!;
    const fixed = newRun("a", { userId: "ann", sessionId: "s" });
    assert.deepEqual(run, { ...fixed, status: "running", background: false, result: null, attempts: 1 });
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

  async "an unknown run is empty to read, and not found to change"(store) {
    assert.deepEqual([await store.entries("x"), await store.letters("x"), await store.delete("x")], [
      [],
      [],
      false,
    ]);
    assert.equal(await store.claim({ runId: "x", owner: "o" }, HOUR), undefined);
    await refused(store.post("x", answer("w")), "not_found");
    await refused(store.enqueue("x"), "not_found");
    await refused(store.append({ runId: "x", owner: "o" }, [entry(1)]), "conflict");
  },

  async "a journal comes back equal, from any place"(store) {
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

  async "an append needs the lease and the next seq, and changes nothing without them"(store) {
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

  async "one run's conflict does not fail the appends beside it"(store) {
    const leases = await Promise.all([..."abcdefg"].map((id) => start(store, id)));
    const outcomes = await Promise.allSettled(
      leases.map((lease, i) => store.append(lease, [entry(i % 3 ? 2 : 9)])),
    );
    assert.deepEqual(outcomes.map(({ status }) => status === "fulfilled"), leases.map((_, i) => i % 3 > 0));
    for (const [i, { runId }] of leases.entries()) {
      assert.equal((await store.entries(runId)).length, i % 3 ? 2 : 1);
    }
  },

  async "a lease holds past its time until another owner claims the run"(store) {
    const old = await start(store, "a", {}, -1000);
    assert.equal((await store.get("a"))!.lease!.expired, true);
    await store.append(old, [entry(2)]);
    const heir = { runId: "a", owner: "heir" };
    assert.equal((await store.claim(heir, HOUR))!.attempts, 2);
    assert.equal(await store.claim({ runId: "a", owner: "late" }, HOUR), undefined);
    await refused(store.append(old, [entry(3)]), "conflict");
    assert.deepEqual(await store.renew([old], HOUR), new Map());
    await store.append(heir, [entry(3)]);
  },

  async "renewing extends the leases that are held, and counts their letters"(store) {
    const [a, b] = [await start(store, "a", {}, -1000), await start(store, "b")];
    await store.post("b", answer("w"));
    const held = await store.renew([a, b, { ...a, owner: "stale" }, { ...a, runId: "gone" }], HOUR);
    assert.deepEqual(held, new Map([["a", 0], ["b", 1]]));
    assert.equal((await store.get("a"))!.lease!.expired, false);
    assert.deepEqual(await store.renew([], HOUR), new Map());
  },

  async "a release leaves a result, which a claim clears unless the run completed"(store) {
    const lease = await start(store, "a");
    await store.append(lease, [entry(2)], release("failed"));
    const failed = (await store.get("a"))!;
    assert.deepEqual([failed.result, failed.lease, failed.attempts], [
      release("failed").release.result,
      null,
      0,
    ]);
    await refused(store.append(lease, [entry(3)]), "conflict");
    assert.equal(await store.claim(lease, HOUR, "pending"), undefined);
    const claimed = (await store.claim(lease, HOUR))!;
    assert.deepEqual([claimed.status, claimed.result, claimed.attempts], ["running", null, 1]);
    await store.append(lease, [], release("completed"));
    assert.equal(await store.claim(lease, HOUR), undefined);
  },

  async "of simultaneous claims, appends, answers and runs in a session, one wins"(store) {
    const winners = async (call: (name: string) => Promise<unknown>) => {
      const lost = (error: { code: string }) => assert.equal(error.code, "conflict");
      return (await Promise.all([..."123456"].map((name) => call(name).catch(lost)))).filter(Boolean).length;
    };
    await store.create(newRun("a"), []);
    const lease = await start(store, "b");
    assert.equal(await winners((owner) => store.claim({ runId: "a", owner }, HOUR)), 1);
    assert.equal(await winners((name) => store.append(lease, [entry(2, { name })]).then(() => true)), 1);
    assert.equal(await winners(() => store.post("a", answer("w"))), 1);
    assert.equal(await winners((id) => start(store, id, { sessionId: "s" })), 1);
  },

  async "letters keep their order, and a background one wakes a waiting run"(store) {
    await store.append(await start(store, "a"), [], release("waiting"));
    assert.equal(await store.post("a", answer("z")), true);
    assert.equal(await store.post("a", answer("z", false), true), false);
    assert.equal(await status(store, "a"), "waiting");
    await store.post("a", { type: "cancel", id: "c" }, true);
    assert.deepEqual(await store.letters("a"), [answer("z"), { type: "cancel", id: "c" }]);
    assert.deepEqual([await status(store, "a"), (await store.get("a"))!.background], ["pending", true]);
  },

  async "only a background run with unread letters is pending instead of waiting"(store) {
    const cases = [[true, 0, "pending"], [true, 1, "waiting"], [false, 0, "waiting"]] as const;
    for (const [i, [background, lettersRead, expected]] of cases.entries()) {
      const lease = await start(store, `${i}`);
      await store.post(lease.runId, answer("w"), background);
      await store.append(lease, [], release("waiting", { lettersRead }));
      assert.equal(await status(store, lease.runId), expected);
    }
  },

  async "an answer that races with the release is never stranded"(store) {
    await Promise.all([..."abcdefgh"].map(async (id) => {
      const lease = await start(store, id);
      await Promise.all([store.append(lease, [], release("waiting")), store.post(id, answer("w"), true)]);
      assert.equal(await status(store, id), "pending");
    }));
  },

  async "enqueueing makes a run pending unless it is running or completed"(store) {
    for (const from of ["waiting", "failed", "cancelled", "pending", "completed", "running"] as const) {
      const lease = await start(store, from);
      if (from !== "running") await store.append(lease, [], release(from));
      await store.enqueue(from);
      const expected = from === "running" || from === "completed" ? from : "pending";
      assert.deepEqual([await status(store, from), (await store.get(from))!.background], [expected, true]);
    }
  },

  async "runs are listed newest first, by filter and by page"(store) {
    await store.create(newRun("queued", { name: "other" }), []);
    for (const id of ["dead", "dead worker"]) await start(store, id, {}, -1000);
    await start(store, "live worker");
    for (const id of ["dead worker", "live worker"]) await store.enqueue(id);
    assert.deepEqual(await ids(store), ["live worker", "dead worker", "dead", "queued"]);
    assert.deepEqual(await ids(store, { due: true }), ["dead worker", "queued"]);
    assert.deepEqual(await ids(store, { name: "other" }), ["queued"]);
    assert.deepEqual(await ids(store, { status: "running", after: "live worker", limit: 1 }), [
      "dead worker",
    ]);
    assert.deepEqual(await ids(store, { after: "unknown" }), []);
    await Promise.all(Array.from({ length: 50 }, (_, i) => start(store, `${i}`)));
    assert.deepEqual([(await ids(store)).length, (await ids(store, { limit: Infinity })).length], [50, 54]);
  },

  async "deleting and pruning remove whole runs, and spare those in use"(store) {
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

  async "a session has one active run, and belongs to one user"(store) {
    const ann = { userId: "ann", sessionId: "s" };
    await store.append(await start(store, "old", ann), [], release("failed"));
    await store.append(await start(store, "holder", ann), [], release("waiting"));
    await refused(start(store, "new", ann), "conflict", /"holder"/);
    await refused(store.claim({ runId: "old", owner: "o" }, HOUR), "conflict", /"holder"/);
    await refused(store.enqueue("old"), "conflict", /"holder"/);
    await refused(store.deleteSession({ id: "s", userId: "ann" }), "conflict", /"holder"/);
    assert.deepEqual([await status(store, "old"), (await store.get("old"))!.background], ["failed", false]);
    for (const userId of ["bob", "null", "", null]) {
      await start(store, `of ${typeof userId} ${userId}`, { ...ann, userId });
    }
    assert.ok(await store.claim({ runId: "holder", owner: "o" }, HOUR));
  },

  async "a transcript has each run's latest part in place, and outlives the runs"(store) {
    const [key, ann] = [{ id: "s", userId: "ann" }, { userId: "ann", sessionId: "s" }];
    const first = await start(store, "z", ann);
    await store.append(first, [], release("failed", turn("s", "ann", "draft")));
    await store.append(await start(store, "a", ann), [], release("completed", turn("s", "ann", "three")));
    await store.claim(first, HOUR);
    await store.append(first, [], release("completed", turn("s", "ann", "one", "two")));
    await store.prune("2999-01-01T00:00:00Z");
    assert.deepEqual(await store.transcript(key), ["one", "two", "three"].map(message));
    assert.deepEqual(await store.session(key), turn("s", "ann", "one", "two").session!.record);
    assert.equal(await store.session({ id: "s", userId: null }), undefined);
    assert.deepEqual([await store.deleteSession(key), await store.deleteSession(key)], [true, false]);
    assert.deepEqual([await store.session(key), await store.transcript(key)], [undefined, []]);
  },

  async "any text survives, in any field"(store) {
    const userId = AWKWARD + Array.from({ length: 300 }, () => crypto.randomUUID());
    const lease = await start(store, AWKWARD, { name: AWKWARD, userId, sessionId: AWKWARD });
    const second = { ...entry(2, { [AWKWARD]: AWKWARD }), key: AWKWARD };
    await store.post(AWKWARD, answer(AWKWARD));
    assert.deepEqual(await store.renew([lease], HOUR), new Map([[AWKWARD, 1]]));
    await store.append(lease, [second], release("completed", turn(AWKWARD, userId, AWKWARD)));
    const [run] = await store.list({ name: AWKWARD });
    assert.deepEqual([run.id, run.name, run.userId, run.sessionId], [AWKWARD, AWKWARD, userId, AWKWARD]);
    assert.deepEqual([await store.entries(AWKWARD, 1), await store.letters(AWKWARD)], [[second], [
      answer(AWKWARD),
    ]]);
    assert.deepEqual(await store.transcript({ id: AWKWARD, userId }), [message(AWKWARD)]);
    await remember(store, AWKWARD, AWKWARD);
    assert.deepEqual(await store.memories.search(scope, AWKWARD, 1), [{
      id: AWKWARD,
      text: AWKWARD,
      createdAt: TIME,
    }]);
  },

  async "memories are found by any word, the rarest and fullest matches first"(store) {
    await remember(store, "both", "Ann has a cat and a boat");
    await remember(store, "cat", "Ann feeds two cats");
    for (const id of ["x", "y", "z"]) await remember(store, id, "Ann drinks tea");
    assert.deepEqual(await recall(store, "boat, CAT?"), ["both", "cat"]);
    assert.deepEqual(await recall(store, "tea feeding", 1), ["cat"]);
    await remember(store, "cat", "Ann has a dog");
    assert.deepEqual([await recall(store, "feeds"), await recall(store, "dog")], [[], ["cat"]]);
    assert.equal(await store.memories.remove(scope, "cat"), true);
    assert.deepEqual([await store.memories.remove(scope, "cat"), await recall(store, "dog")], [false, []]);
  },

  async "a query is plain text in any script"(store) {
    const cases = {
      "Crème brûlée": "CREME",
      "Живу в Москве": "москве",
      "我住在北京市": "北京的天气",
      "猫が好きです": "猫",
      "서울에서 살아요": "서울",
      "ฉันชอบกาแฟมาก": "กาแฟ",
      "मुझे चाय पसंद है": "चाय",
      "أحب القهوة": "القهوة",
      "near the sea": `NEAR( "x* OR -terms: ^ & | ! '`,
    };
    for (const text of Object.keys(cases)) await remember(store, text, text);
    for (const [text, query] of Object.entries(cases)) assert.deepEqual(await recall(store, query), [text]);
    for (const query of ["", " ", '"', "*", "%", "q".repeat(9000)]) {
      assert.deepEqual(await recall(store, query), []);
    }
    assert.deepEqual(await recall(store, `${Array.from({ length: 3000 }, (_, i) => i)} sea`), [
      "near the sea",
    ]);
  },

  async "no call touches another scope's memories"(store) {
    await remember(store, "m", "secret");
    for (const change of [{ userId: "bob" }, { userId: "Ann" }, { userId: null }, { namespace: "other" }]) {
      const other = { ...scope, ...change };
      assert.deepEqual(await store.memories.search(other, "secret", 9), []);
      assert.equal(await store.memories.remove(other, "m"), false);
      await store.memories.add(other, { id: "m", text: "decoy", createdAt: TIME });
    }
    assert.deepEqual([await recall(store, "secret"), await recall(store, "decoy")], [["m"], []]);
  },
};
