import assert from "node:assert/strict";
import type { Store } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  converse,
  entry,
  FAR_FUTURE,
  historyEntry,
  HOUR,
  long,
  message,
  newRun,
  refused,
  release,
  start,
  status,
  take,
  TIME,
  turn,
  update,
} from "./store_contract_fixtures.ts";

const scope = { namespace: "notes", userId: "ann", tenant: null };

function remember(store: Store, id: string, text: string): Promise<void> {
  return store.memories.add(scope, { id, text, createdAt: TIME });
}

async function recall(store: Store, query: string, limit = 9): Promise<string[]> {
  return (await store.memories.search(scope, query, limit)).map(({ id }) => id);
}

export const SESSIONS: Checks = {
  async "a session has one active run, and belongs to one user"(store): Promise<void> {
    const ann = { userId: "ann", sessionId: "s" };
    await store.append(await start(store, "old", ann), [], release("failed"));
    await store.append(await start(store, "holder", ann), [], release("waiting"));
    await refused(start(store, "new", ann), "conflict", /"holder"/);
    await refused(take(store, "old", "o"), "conflict", /"holder"/);
    await refused(update(store, "old", { to: "pending" }), "conflict", /"holder"/);
    await refused(store.sessions.delete({ id: "s", userId: "ann", tenant: null }), "conflict", /"holder"/);
    assert.deepEqual([await status(store, "old"), (await store.get("old"))!.background], ["failed", false]);
    for (const userId of ["bob", "null", "", null]) {
      await start(store, `of ${typeof userId} ${userId}`, { ...ann, userId });
    }
    assert.notEqual(await take(store, "holder", "o"), "stale");
  },

  async "one user id in two tenants has two sessions, each with its doubts"(store): Promise<void> {
    const tenants = ["x", AWKWARD, null];
    const leases = await Promise.all(
      tenants.map((tenant, i) =>
        start(store, `${i}`, { userId: "7", sessionId: "s", labels: tenant === null ? {} : { tenant } })
      ),
    );
    const again = { userId: "7", sessionId: "s", labels: { tenant: "x", tier: "gold" } };
    await refused(start(store, "again", again), "conflict", /"0"/);
    const sessions = tenants.map((tenant, i) => {
      const { record, added } = turn("s", "7", `of ${i}`).session!;
      return { record: { ...record, tenant, doubts: [{ call: i }] }, added };
    });
    for (const [i, session] of sessions.entries()) {
      await store.append(leases[i], [], release("failed", { session }));
    }
    assert.equal(await store.sessions.delete({ id: "s", userId: "7", tenant: "y" }), false);
    for (const [i, tenant] of tenants.entries()) {
      const key = { id: "s", userId: "7", tenant };
      assert.deepEqual((await store.sessions.list({ tenant })).sessions.map((each) => each.tenant), [tenant]);
      assert.deepEqual([await store.sessions.onlyTenant("7"), await store.sessions.onlyTenant("8")], [
        i === 1 ? AWKWARD : null,
        null,
      ]);
      assert.deepEqual(
        { record: await store.sessions.get(key), added: await store.sessions.transcript(key) },
        sessions[i],
      );
      assert.equal(await store.sessions.delete(key), true);
    }
  },

  async "a transcript has each run's latest part in place, and outlives the runs"(store): Promise<void> {
    const [key, ann] = [{ id: "s", userId: "ann", tenant: null }, { userId: "ann", sessionId: "s" }];
    const first = await start(store, "z", ann);
    await store.append(first, [], release("failed", turn("s", "ann", "draft")));
    await store.append(await start(store, "a", ann), [], release("completed", turn("s", "ann", "three")));
    await take(store, "z", first.owner);
    await store.append(first, [], release("completed", turn("s", "ann", "one", "two")));
    await store.prune("2999-01-01T00:00:00Z");
    assert.deepEqual(await store.sessions.transcript(key), ["one", "two", "three"].map(message));
    assert.deepEqual(await store.sessions.get(key), turn("s", "ann", "one", "two").session!.record);
    assert.equal(await store.sessions.get({ id: "s", userId: null, tenant: null }), undefined);
    assert.deepEqual([await store.sessions.delete(key), await store.sessions.delete(key)], [true, false]);
    assert.deepEqual([await store.sessions.get(key), await store.sessions.transcript(key)], [undefined, []]);
  },

  async "a turn that replaces another removes that part of the transcript, and all later ones"(
    store,
  ): Promise<void> {
    const [key, ann] = [{ id: "s", userId: "ann", tenant: null }, { userId: "ann", sessionId: "s" }];
    const say = async (id: string, text: string, replaces?: string): Promise<void> => {
      const session = { ...turn("s", "ann", text).session!, replaces };
      await store.append(await start(store, id, ann), [], release("completed", { session }));
    };
    for (const id of ["z", "y", "x"]) await say(id, id.repeat(5000));
    await say("w", "again", "y");
    await say("v", "more", "y");
    assert.deepEqual(await store.sessions.transcript(key), ["z".repeat(5000), "again", "more"].map(message));
  },

  async "each run keeps the history that it read, whatever becomes of the session"(store): Promise<void> {
    const key = { id: "s", userId: null, tenant: null };
    const [a, b, c, d] = [..."abcd"].map(long);
    await converse(store, "1", [a, message(AWKWARD)]);
    await converse(store, "2", [b, b]);
    await converse(store, "3", [c], (all) => all.slice(2));
    await converse(store, "4", [d]);
    const histories = [[], [a, message(AWKWARD)], [a, message(AWKWARD), b, b], [b, b, c]];
    assert.deepEqual((await store.sessions.get(key))!.messages, [b, b, c, d]);
    await store.create(newRun("fork"), await store.entries("3"));
    await store.sessions.delete(key);
    for (const [index, history] of histories.entries()) {
      assert.deepEqual(await store.entries(`${index + 1}`, 1), [historyEntry(history)]);
    }
    await store.prune(FAR_FUTURE);
    assert.deepEqual(await store.entries("fork"), [entry(1), historyEntry(histories[2])]);
    assert.deepEqual(await converse(store, "5", [d]), []);
    await converse(store, "6", [a], (all) => all.slice(1));
    await store.delete("fork");
    await store.prune(FAR_FUTURE);
    assert.deepEqual([(await store.sessions.get(key))!.messages, await store.sessions.transcript(key)], [
      [a],
      [d, a],
    ]);
  },

  async "any text survives, in any field"(store): Promise<void> {
    const userId = AWKWARD + Array.from({ length: 300 }, () => crypto.randomUUID());
    const lease = await start(store, AWKWARD, { name: AWKWARD, userId, sessionId: AWKWARD });
    const second = { ...entry(2, { [AWKWARD]: AWKWARD }), key: AWKWARD };
    await update(store, AWKWARD, { command: answer(AWKWARD) });
    assert.deepEqual(await store.renew([lease], HOUR), new Map([[AWKWARD, 1]]));
    await store.append(lease, [second], release("completed", turn(AWKWARD, userId, AWKWARD)));
    const [run] = await store.list({ name: AWKWARD });
    assert.deepEqual([run.id, run.name, run.userId, run.sessionId], [AWKWARD, AWKWARD, userId, AWKWARD]);
    assert.deepEqual([await store.entries(AWKWARD, 1), await store.commands(AWKWARD, 0)], [[second], [
      answer(AWKWARD),
    ]]);
    assert.deepEqual(await store.sessions.transcript({ id: AWKWARD, userId, tenant: null }), [
      message(AWKWARD),
    ]);
    await remember(store, AWKWARD, AWKWARD);
    assert.deepEqual(await store.memories.search(scope, AWKWARD, 1), [{
      id: AWKWARD,
      text: AWKWARD,
      createdAt: TIME,
    }]);
  },

  async "memories are found by any word, the rarest and fullest matches first"(store): Promise<void> {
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

  async "a memory keeps the sources of its untrusted text"(store): Promise<void> {
    const memory = { id: "m", text: "Orders are due", createdAt: TIME, untrusted: ["mail", AWKWARD] };
    await store.memories.add(scope, memory);
    assert.deepEqual(await store.memories.search(scope, "orders", 1), [memory]);
    assert.deepEqual(await store.memories.list(scope, 1), [memory]);
  },

  async "a scope's own memories are listed newest first"(store): Promise<void> {
    for (const id of ["a", "b", "c", "d"]) await remember(store, id, id);
    await store.memories.remove(scope, "c");
    const listed = await store.memories.list(scope, 2);
    assert.deepEqual(listed, ["d", "b"].map((id) => ({ id, text: id, createdAt: TIME })));
    assert.deepEqual(await store.memories.list({ ...scope, userId: "bob" }, 9), []);
  },

  async "a query is plain text in any script"(store): Promise<void> {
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

  async "no call touches another scope's memories"(store): Promise<void> {
    await remember(store, "m", "secret");
    for (
      const change of [{ userId: "bob" }, { userId: "Ann" }, { userId: null }, { tenant: "x" }, {
        namespace: "other",
      }]
    ) {
      const other = { ...scope, ...change };
      assert.deepEqual(await store.memories.search(other, "secret", 9), []);
      assert.equal(await store.memories.remove(other, "m"), false);
      await store.memories.add(other, { id: "m", text: "decoy", createdAt: TIME });
    }
    assert.deepEqual([await recall(store, "secret"), await recall(store, "decoy")], [["m"], []]);
  },
};
