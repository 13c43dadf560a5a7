import assert from "node:assert/strict";
import type { AuditEntry, AuditQuery, Erasure, Message, Recoding, Store, Whose } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  converse,
  entry,
  FAR_FUTURE,
  historyEntry,
  ids,
  long,
  message,
  newRun,
  refused,
  release,
  start,
  TIME,
  turn,
  update,
} from "./store_contract_fixtures.ts";

const PEOPLE = [["ann", "x"], ["ann", "y"], ["bob", "x"], ["cy", null]] as const;
const CALL = {
  model: "m/a",
  day: "2030-01-01",
  modelCalls: 1,
  inputTokens: 2,
  outputTokens: 3,
  costUsd: 0.5,
};

function audited(id: string, rest: Partial<AuditEntry> = {}): AuditEntry {
  const none = { by: null, runId: null, tool: null, name: null, userId: null, labels: {} };
  return { id, time: TIME, action: "approved", ...none, ...rest };
}

async function auditIds(store: Store, query?: AuditQuery): Promise<string[]> {
  return (await store.audit.list(query)).map(({ id }) => id);
}

function erasureOf(whose: Whose): Erasure {
  const audit = audited("erasure", { action: "erased", by: "op", labels: { tenant: whose.tenant ?? "" } });
  return { ...whose, namespaces: [], audit, pseudonym: (id) => id.startsWith("#") ? id : `#${id}` };
}

/** Gives each person a run, a session, a memory, usage, a full account and an entry of the audit. */
async function populate(store: Store): Promise<void> {
  for (const [userId, tenant] of PEOPLE) {
    const [id, labels] = [`${userId} ${tenant}`, { ...tenant && { tenant }, mail: `${userId}@` }];
    const lease = await start(store, id, { userId, sessionId: "s", labels });
    await fillsAccount(store, id, userId, tenant);
    const { record, added } = turn("s", userId, id).session!;
    const session = { record: { ...record, tenant }, added };
    await store.append(lease, [], { ...release("waiting", { session }), usage: [CALL] });
    await store.memories.add({ namespace: "n", userId, tenant }, { id: "m", text: id, createdAt: TIME });
    await store.audit.add(audited(id, { userId, labels, by: "ann" }));
    await store.cursors.swap(id, undefined, "kept", undefined, tenant ?? undefined);
  }
}

async function fillsAccount(
  store: Store,
  runId: string,
  userId: string,
  tenant: string | null,
): Promise<boolean> {
  const lease = { runId, owner: (await store.get(runId))!.lease!.owner };
  const account = { key: `${userId} ${tenant}`, unit: "tokens", limit: 5, user: { userId, tenant } } as const;
  return !await store.reserve(lease, { id: account.key, tokens: 5, costUsd: 0 }, [account]);
}

/** How many of a run, a session, a transcript, a memory and a full account each person has. */
async function left(store: Store): Promise<number[]> {
  const counts: number[] = [];
  await start(store, "spender");
  for (const [userId, tenant] of PEOPLE) {
    const found = [
      await store.get(`${userId} ${tenant}`),
      await store.sessions.get({ id: "s", userId, tenant }),
      (await store.sessions.transcript({ id: "s", userId, tenant })).length,
      (await store.memories.search({ namespace: "n", userId, tenant }, userId, 5)).length,
      !await fillsAccount(store, "spender", userId, tenant),
    ];
    counts.push(found.filter(Boolean).length);
  }
  return counts;
}

async function callsBy(store: Store, by: Parameters<Store["usage"]>[0]["by"]): Promise<string[]> {
  return (await store.usage({ by })).map(({ key, modelCalls }) => `${key} ${modelCalls}`);
}

async function names(store: Store): Promise<string[]> {
  const entries = await store.audit.list();
  return entries.reverse().map(({ by, userId, labels }) => `${by} ${userId} ${Object.values(labels)}`);
}

const shout = (text: string): string => `${text}!`;
const shouted = (given: Message): Message => ({ ...given, content: shout(String(given.content)) });

const SHOUTING: Recoding = {
  text: shout,
  cursor: shout,
  message: shouted,
  command: (command) => ({ ...command, reason: "!" }),
  result: (result) => ({ ...result, content: shout(result.content) }),
  session: (record) => ({ ...record, summary: "!", messages: record.messages.map(shouted) }),
  entry(given) {
    const { result } = given.data as { result?: { messages: Message[] } };
    return {
      ...given,
      data: result ? { result: { ...result, messages: result.messages.map(shouted) } } : { loud: 1 },
    };
  },
};

export const PROTECTION: Checks = {
  async "the audit lists its entries newest first, by each filter and by the page"(store) {
    const whole = audited("b", {
      time: "2031-01-01T00:00:00.000Z",
      action: "denied",
      by: AWKWARD,
      runId: "r",
      tool: "pay",
      name: "clerk",
      userId: "ann",
      labels: { tenant: "x", tier: AWKWARD },
    });
    for (const each of [audited("a", { labels: { subtier: AWKWARD } }), whole, whole, audited("c")]) {
      await store.audit.add(each);
    }
    assert.deepEqual(await auditIds(store), ["c", "b", "a"]);
    const filters: AuditQuery[] = [
      { action: "denied" },
      { runId: "r" },
      { name: "clerk" },
      { userIds: ["ann", "bob"] },
      { by: [AWKWARD] },
      { labels: { tenant: "x" } },
      { labels: { tier: AWKWARD } },
      { since: "2031-01-01" },
      { after: "c", limit: 1 },
    ];
    for (const query of filters) {
      assert.deepEqual(await store.audit.list(query), [whole], JSON.stringify(query));
    }
    assert.deepEqual(await auditIds(store, { until: "2031-01-01" }), ["c", "a"]);
  },

  async "an entry of the audit is written with its change or not at all, and outlives the run"(store) {
    await store.create(newRun("r"), [entry(1)], { owner: "o", ttlMs: 0 }, audited("created"));
    await refused(store.create(newRun("r"), [entry(1)], undefined, audited("taken")), "conflict");
    await update(store, "r", { command: answer("w"), audit: audited("answered") });
    await update(store, "r", { command: answer("w"), audit: audited("repeated") });
    await store.update("r", { version: 99, command: answer("v"), audit: audited("stale") });
    await store.append({ runId: "r", owner: "o" }, [], release("completed"));
    assert.equal(await store.prune(FAR_FUTURE), 1);
    assert.deepEqual(await auditIds(store), ["answered", "created"]);
  },

  async "a prune can leave the runs that are in doubt, with their children"(store) {
    for (const id of ["doubt", "child", "other"]) {
      const parent = id === "child" ? { runId: "doubt", seq: 1, started: true } as const : undefined;
      await store.append(
        await start(store, id, { parent }),
        [],
        release("failed", { needsPerson: id === "doubt" }),
      );
    }
    assert.equal(await store.prune(FAR_FUTURE, true), 1);
    assert.deepEqual(await ids(store), ["child", "doubt"]);
    assert.equal(await store.prune(FAR_FUTURE), 2);
  },

  async "sessions can be listed up to a time"(store) {
    await converse(store, "r", [message("hi")]);
    assert.equal((await store.sessions.list({ until: TIME })).sessions.length, 0);
    assert.equal((await store.sessions.list({ until: FAR_FUTURE })).sessions.length, 1);
  },

  async "erasing a user in a tenant leaves totals, pseudonyms, and all of everyone else"(store) {
    await populate(store);
    const erasure = erasureOf({ userId: "ann", tenant: "x" });
    assert.deepEqual(await store.erase(erasure), { runs: 1, sessions: 1, memories: 1 });
    assert.deepEqual(await store.erase(erasure), { runs: 0, sessions: 0, memories: 0 });
    assert.deepEqual(await left(store), [0, 5, 5, 5]);
    assert.deepEqual(await callsBy(store, "user"), ["ann 1", "bob 1", "cy 1", "null 1"]);
    assert.deepEqual(await callsBy(store, "labels.tenant"), ["x 2", "y 1", "null 1"]);
    assert.deepEqual(await callsBy(store, "labels.mail"), ["ann@ 1", "bob@ 1", "cy@ 1", "null 1"]);
    assert.deepEqual(await names(store), [
      "#ann #ann x",
      "ann ann y,ann@",
      "#ann bob x,bob@",
      "ann cy cy@",
      "op null x",
    ]);
    assert.equal(await store.cursors.get("ann x"), "kept");
  },

  async "erasing a tenant removes all of its users, and its cursors"(store) {
    await populate(store);
    assert.deepEqual(await store.erase(erasureOf({ tenant: "x" })), { runs: 2, sessions: 2, memories: 2 });
    assert.deepEqual(await left(store), [0, 5, 0, 5]);
    assert.deepEqual(await callsBy(store, "user"), ["ann 1", "cy 1", "null 2"]);
    assert.deepEqual(await names(store), [
      "#ann #ann x",
      "ann ann y,ann@",
      "#ann #bob x",
      "ann cy cy@",
      "op null x",
    ]);
    assert.deepEqual([await store.cursors.get("ann x"), await store.cursors.get("ann y")], [
      undefined,
      "kept",
    ]);
  },

  async "erasing a user with no tenant named reaches every tenant, and with null none"(store) {
    await populate(store);
    await start(store, "live", { userId: "ann" });
    assert.equal((await store.erase(erasureOf({ userId: "ann" }))).runs, 3);
    assert.equal((await store.erase(erasureOf({ userId: "bob", tenant: null }))).runs, 0);
    assert.equal((await store.erase(erasureOf({ userId: "cy", tenant: null }))).runs, 1);
    assert.deepEqual(await left(store), [0, 0, 5, 0]);
  },

  async "a rewrite reaches every kind of content once"(store) {
    const [key, said] = [{ id: "s", userId: null, tenant: null }, [long("a"), long("b"), message("c")]];
    for (const each of said) await converse(store, each.id, [each]);
    await start(store, "r", { message: AWKWARD });
    await update(store, "r", { command: answer("w") });
    await store.memories.add({ ...key, namespace: "n" }, { id: "m", text: "tea", createdAt: TIME });
    await store.cursors.swap("c", undefined, AWKWARD);
    await store.rewrite(SHOUTING);

    assert.equal((await store.get("r"))!.message, shout(AWKWARD));
    assert.equal((await store.get("c"))!.result!.content, "so far!");
    assert.deepEqual(await store.commands("r", 0), [{ ...answer("w"), reason: "!" }]);
    assert.deepEqual(await store.entries("c"), [
      entry(1, { loud: 1 }),
      historyEntry(said.slice(0, 2).map(shouted)),
    ]);
    const { summary, messages } = (await store.sessions.get(key))!;
    assert.deepEqual([summary, messages], ["!", said.map(shouted)]);
    assert.deepEqual(await store.sessions.transcript(key), said.map(shouted));
    assert.equal((await store.memories.search({ ...key, namespace: "n" }, "tea", 1))[0].text, "tea!");
    assert.equal(await store.cursors.get("c"), shout(AWKWARD));
  },
};
