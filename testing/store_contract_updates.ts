import assert from "node:assert/strict";
import type { RunRecord } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  entry,
  HOUR,
  newRun,
  refused,
  release,
  start,
  turn,
  update,
} from "./store_contract_fixtures.ts";

const HEIR = { owner: "heir", ttlMs: HOUR };

export const UPDATES: Checks = {
  async "a version rises with the status or the owner, and with nothing else"(store): Promise<void> {
    const lease = await start(store, "a", {}, -1000);
    let last = (await store.get("a"))!.version;
    async function rose(): Promise<boolean> {
      const before = last;
      last = (await store.get("a"))!.version;
      return last > before;
    }
    await store.append(lease, [entry(2)]);
    await store.renew([lease], -1000);
    await update(store, "a", { command: answer("w"), alias: "b" });
    assert.equal(await rose(), false);
    await update(store, "a", { to: HEIR });
    assert.equal(await rose(), true);
    await store.append({ runId: "a", owner: "heir" }, [], release("waiting"));
    assert.equal(await rose(), true);
    await update(store, "a", { to: "pending" });
    assert.equal(await rose(), true);
  },

  async "a run is taken or queued from any status, unless its lease is live"(store): Promise<void> {
    const facts = ({ status, background, result, attempts, lease }: RunRecord): unknown[] => [
      status,
      background,
      result?.status,
      attempts,
      lease?.owner,
    ];
    for (const from of ["waiting", "failed", "cancelled", "completed", "pending", "running"] as const) {
      for (const id of [`take ${from}`, `queue ${from}`]) {
        const lease = await start(store, id, {}, -1000);
        if (from !== "running") await store.append(lease, [], release(from));
      }
      const [result, attempts] = from === "running" ? [undefined, 1] : [from, 0];
      const taken = await update(store, `take ${from}`, { to: HEIR }) as RunRecord;
      const queued = await update(store, `queue ${from}`, { to: "pending" }) as RunRecord;
      assert.deepEqual(facts(taken), ["running", from === "pending", undefined, attempts + 1, "heir"]);
      assert.deepEqual(facts(queued), ["pending", true, result, attempts, undefined]);
      assert.deepEqual([await store.get(taken.id), await store.get(queued.id)], [taken, queued]);
      for (const to of [HEIR, "pending"] as const) {
        assert.equal(await update(store, taken.id, { to }), "stale");
      }
    }
  },

  async "an update that is stale, repeated or in conflict leaves nothing behind"(store): Promise<void> {
    await store.append(await start(store, "a", { sessionId: "s" }), [], release("failed"));
    await update(store, "a", { command: answer("first"), alias: "taken" });
    await start(store, "holder", { sessionId: "s" });
    const before = await store.get("a");
    const change = { command: answer("second"), alias: "free", to: "pending" } as const;
    assert.equal(await update(store, "a", { ...change, version: -1 }), "stale");
    for (const repeat of [{ command: answer("first", false) }, { alias: "taken" }, { alias: "holder" }]) {
      assert.equal(await update(store, "a", { ...change, ...repeat, version: -1 }), "repeated");
    }
    for (const to of [HEIR, "pending"] as const) {
      await refused(update(store, "a", { ...change, to }), "conflict", /"holder"/);
    }
    await refused(store.update("unknown", { ...change, version: 1 }), "not_found");
    assert.deepEqual([await store.get("a"), await store.get("free")], [before, undefined]);
    assert.deepEqual(await store.commands("a", 0), [answer("first")]);
  },

  async "commands of any type are counted, and read in order from any place"(store): Promise<void> {
    await start(store, "a");
    const commands = [answer("z"), { type: "later", id: AWKWARD, payload: [AWKWARD] } as never, answer("x")];
    for (const [index, command] of commands.entries()) {
      assert.equal((await update(store, "a", { command }) as RunRecord).commands, index + 1);
    }
    for (let after = 0; after <= 4; after++) {
      assert.deepEqual(await store.commands("a", after), commands.slice(after));
    }
  },

  async "an alias is a second id, which goes with its run"(store): Promise<void> {
    await store.append(await start(store, "a"), [], release("waiting"));
    await update(store, "a", { alias: AWKWARD });
    assert.deepEqual(await store.get(AWKWARD), await store.get("a"));
    await refused(store.create(newRun(AWKWARD), []), "conflict", /already a run/);
    await store.delete("a");
    assert.equal(await store.get(AWKWARD), undefined);
    await store.create(newRun(AWKWARD), []);
  },

  async "a release with unread commands writes nothing"(store): Promise<void> {
    for (const status of ["waiting", "completed", "failed", "cancelled", "pending"] as const) {
      const lease = await start(store, status, { sessionId: status });
      const before = await update(store, status, { command: answer("w") });
      const leave = (commandsRead: number): Promise<boolean> =>
        store.append(lease, [entry(2)], release(status, { commandsRead, ...turn(status, null, "hi") }));
      assert.equal(await leave(0), false);
      assert.deepEqual([await store.get(status), await store.entries(status)], [before, [entry(1)]]);
      assert.equal(await store.sessions.get({ id: status, userId: null, tenant: null }), undefined);
      assert.equal(await leave(1), true);
    }
  },

  async "of a command and a release that race, exactly one gets in"(store): Promise<void> {
    await Promise.all([..."abcdefgh"].map(async (id, index) => {
      const lease = await start(store, id);
      const { version } = (await store.get(id))!;
      const calls = [
        (): Promise<boolean> => store.append(lease, [], release("waiting", { commandsRead: 0 })),
        async (): Promise<boolean> => await store.update(id, { version, command: answer("w") }) !== "stale",
      ];
      const won = await Promise.all((index % 2 ? calls : calls.reverse()).map((call) => call()));
      assert.deepEqual(won.sort(), [false, true]);
    }));
  },

  async "of runs and aliases that race for an id, one gets it"(store): Promise<void> {
    for (const id of "abc") await start(store, id);
    const outcomes = await Promise.allSettled([
      ...[..."abc"].map((id) => update(store, id, { alias: "x" })),
      store.get("a").then(() => start(store, "x")),
    ]);
    assert.equal(
      outcomes.filter((each) => each.status === "fulfilled" && each.value !== "repeated").length,
      1,
    );
  },
};
