import assert from "node:assert/strict";
import type { BudgetAccount, BudgetCharge, UsageQuery, UsageRow } from "../mod.ts";
import {
  AWKWARD,
  type Checks,
  entry,
  FAR_FUTURE,
  refused,
  release,
  start,
  take,
} from "./store_contract_fixtures.ts";

function used(modelCalls: number, rest: Partial<UsageRow> = {}): UsageRow {
  return {
    model: "m/a",
    day: "2030-01-01",
    modelCalls,
    inputTokens: 100,
    outputTokens: 10,
    costUsd: 0.1,
    ...rest,
  };
}

function call(id: string, tokens: number, costUsd = 0): BudgetCharge {
  return { id, tokens, costUsd };
}

const TOKENS: BudgetAccount = { key: AWKWARD, unit: "tokens", limit: 100 };
const DOLLARS: BudgetAccount = { key: AWKWARD, unit: "costUsd", limit: 0.3 };

export const SPENDING: Checks = {
  async "usage adds up by user, name, model, day and label, and outlives its runs"(store): Promise<void> {
    const runs = [
      [{ userId: "ann", labels: { tenant: "x", tier: "gold" } }, used(1)],
      [{ userId: "bob", labels: { tenant: "x" } }, used(2, { model: AWKWARD })],
      [{ userId: "ann", labels: { tenant: "y", tier: "gold" } }, used(4, { day: "2030-01-02" })],
      [{ name: "other" }, used(8, { costUsd: null })],
    ] as const;
    for (const [index, [run, row]] of runs.entries()) {
      await store.append(await start(store, `${index}`, run), [entry(2)], {
        ...release("completed"),
        usage: [row],
      });
    }
    await refused(store.append(await start(store, "late"), [entry(9)], { usage: [used(16)] }), "conflict");
    await store.prune(FAR_FUTURE);
    const cases: [UsageQuery, ...(string | number | null)[]][] = [
      [{ by: "user" }, "ann", 1, "ann", 4, "bob", 2, null, 8],
      [{ by: "name" }, "clerk", 7, "other", 8],
      [{ by: "model" }, "m/a", 13, AWKWARD, 2],
      [{ by: "day" }, "2030-01-01", 11, "2030-01-02", 4],
      [{ by: "labels.tenant" }, "x", 3, "y", 4, null, 8],
      [{ by: "labels.constructor" }, null, 15],
      [{ by: "labels.tenant", since: "2030-01-02T23:00:00Z" }, "y", 4],
      [{ by: "labels.tenant", until: "2030-01-02T23:00:00Z" }, "x", 3, null, 8],
      [{ by: "labels.tenant", labels: { tenant: "x" } }, "x", 3],
      [{ by: "labels.tier", labels: { tenant: "x" } }, "gold", 1, null, 2],
      [{ by: "user", labels: { tenant: "x" } }, "ann", 1, "bob", 2],
      [{ by: "day", userId: "ann", labels: { tenant: "y" } }, "2030-01-02", 4],
      [{ by: "name", userId: null }, "other", 8],
      [{ by: "user", userId: "eve" }],
      [{ by: "name", tenant: "x" }, "clerk", 3],
      [{ by: "name", tenant: null }, "other", 8],
      [{ by: "user", tenant: "y", labels: { tenant: "x" } }],
      [{ by: "user", labels: { tier: "gold" } }, "ann", 1, "ann", 4],
    ];
    for (const [query, ...expected] of cases) {
      const calls = (await store.usage(query)).flatMap(({ key, modelCalls }) => [key, modelCalls]);
      assert.deepEqual(calls, expected, JSON.stringify(query));
    }
    assert.deepEqual((await store.usage({ by: "user" })).map(({ tenant }) => tenant), [
      "x",
      "y",
      "x",
      undefined,
    ]);
    assert.deepEqual(await store.usage({ by: "name" }), [
      { key: "clerk", modelCalls: 7, inputTokens: 300, outputTokens: 30, costUsd: 0.3 },
      { key: "other", modelCalls: 8, inputTokens: 100, outputTokens: 10, costUsd: null },
    ]);
    const [{ costUsd, knownCostUsd }] = await store.usage({ by: "day" });
    assert.deepEqual([costUsd, knownCostUsd], [null, 0.2]);
    await refused(store.usage({ by: "colour" as never }), "store_failed");
  },

  async "a call is held in all of its accounts or in none, until it is settled"(store): Promise<void> {
    const lease = await start(store, "a");
    const both = [TOKENS, DOLLARS];
    for (const _ of "12") assert.equal(await store.reserve(lease, call("1", 60, 0.1), both), undefined);
    assert.deepEqual(await store.reserve(lease, call("2", 41, 0.2), both), {
      account: TOKENS,
      spent: 0,
      held: 60,
    });
    assert.deepEqual(await store.reserve(lease, call("2", 40, 0.3), both), {
      account: DOLLARS,
      spent: 0,
      held: 0.1,
    });
    assert.equal(await store.reserve(lease, call("2", 40, 0.2), both), undefined);
    await refused(store.append(lease, [entry(9)], { settle: [call("2", 0)] }), "conflict");
    await store.append(lease, [entry(2)], { settle: [call("1", 10), call("unknown", 5)] });
    await store.append(lease, [entry(3)], { settle: [call("1", 0)] });
    assert.deepEqual(await store.reserve(lease, call("3", 51), both), {
      account: TOKENS,
      spent: 10,
      held: 40,
    });
    await store.append(lease, [], { ...release("completed"), settle: [call("2", 200)] });
    await refused(store.reserve(lease, call("4", 0), both), "conflict");
    const next = await start(store, "b");
    assert.deepEqual(await store.reserve(next, call("1", 0), both), {
      account: TOKENS,
      spent: 210,
      held: 0,
    });
    assert.equal(await store.reserve(next, call("1", 90), [{ ...TOKENS, limit: 300 }]), undefined);
  },

  async "a hold whose owner died stays charged whole"(store): Promise<void> {
    const other = await start(store, "other");
    await store.reserve(await start(store, "a", {}, -1000), call("1", 70), [TOKENS]);
    const refusal = { account: TOKENS, spent: 70, held: 0 };
    assert.deepEqual(await store.reserve(other, call("1", 31), [TOKENS]), refusal);
    const heir = { runId: "a", owner: "heir" };
    await take(store, "a", "heir");
    assert.deepEqual(await store.reserve(heir, call("1", 31), [TOKENS]), refusal);
    await store.append(heir, [], { ...release("failed"), settle: [call("1", 0)] });
    await store.delete("a");
    assert.deepEqual(await store.reserve(other, call("1", 31), [TOKENS]), refusal);
  },

  async "calls that are held and settled at once add up exactly"(store): Promise<void> {
    const leases = await Promise.all([..."abcdef"].map((id) => start(store, id)));
    await Promise.all(leases.map(async (lease, i) => {
      const accounts = i % 2 ? [TOKENS, DOLLARS] : [DOLLARS, TOKENS];
      for (let seq = 2; seq <= 11; seq++) {
        assert.equal(await store.reserve(lease, call("1", 5, 0.01), accounts), undefined);
        await store.append(lease, [entry(seq)], { settle: [call("1", 1, 0.001)] });
      }
    }));
    const refusals = await Promise.all(
      leases.map((lease) => store.reserve(lease, call("1", 0, 0.1), [DOLLARS, TOKENS])),
    );
    assert.deepEqual(refusals.filter(Boolean), Array(4).fill({ account: DOLLARS, spent: 0.06, held: 0.2 }));
    assert.equal((await store.reserve(leases[0], call("2", 41), [TOKENS]))?.spent, 60);
  },

  async "simultaneous calls never hold more than the limit"(store): Promise<void> {
    const leases = await Promise.all([..."abcdefgh"].map((id) => start(store, id)));
    const refusals = await Promise.all(
      leases.map((lease, i) =>
        store.reserve(lease, call("1", 30), i % 2 ? [TOKENS, DOLLARS] : [DOLLARS, TOKENS])
      ),
    );
    assert.deepEqual(refusals.filter(Boolean), Array(5).fill({ account: TOKENS, spent: 0, held: 90 }));
  },
};
