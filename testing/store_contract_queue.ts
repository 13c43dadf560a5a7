import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConcurrencyLimit, NewRun, Store, TakenRun } from "../mod.ts";
import {
  answer,
  AWKWARD,
  type Checks,
  entry,
  HOUR,
  newRun,
  release,
  start,
  status,
  update,
} from "./store_contract_fixtures.ts";

/** A worker that only claims. */
export interface Claimer extends AsyncDisposable {
  /** Claims up to `count` runs, of those that can be had now. */
  take(count: number): Promise<TakenRun[]>;
  /** The same, giving their ids. */
  ids(count: number): Promise<string[]>;
  /** Waits for one run. */
  next(): Promise<TakenRun>;
}

export async function claimer(store: Store, limits: readonly ConcurrencyLimit[] = []): Promise<Claimer> {
  let isWoken = false;
  const taker = await store.coordinator.join({
    limits,
    isBrief: false,
    wake: () => isWoken = true,
    has: () => false,
    onError: () => {},
  });

  async function take(count: number): Promise<TakenRun[]> {
    const taken: TakenRun[] = [];
    for (let goesOn = true; goesOn && taken.length < count;) {
      isWoken = false;
      const lease = { owner: store.coordinator.newOwner(), ttlMs: HOUR };
      const { runs, more } = await taker.take(count - taken.length, lease);
      taken.push(...runs);
      goesOn = more || isWoken || runs.length > 0;
    }
    return taken;
  }

  return {
    take,
    ids: async (count) => (await take(count)).map(({ record }) => record.id),
    async next(): Promise<TakenRun> {
      for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(20)) {
        const [run] = await take(1);
        if (run) return run;
      }
      assert.fail("No run came to a worker in a minute.");
    },
    [Symbol.asyncDispose]: () => taker.leave(),
  };
}

/** Adds pending runs. The first letter of an id is its tenant. */
async function queue(store: Store, ids: string, rest: Partial<NewRun> = {}): Promise<void> {
  for (const id of ids.split(" ")) {
    await store.create(newRun(id, { labels: { tenant: id[0] }, ...rest }), [entry(1)]);
  }
}

async function finish(store: Store, runId: string): Promise<void> {
  await store.append({ runId, owner: (await store.get(runId))!.lease!.owner }, [], release("completed"));
}

/** Takes runs one at a time, and completes each. */
async function workAll(store: Store, worker: Claimer): Promise<string[]> {
  const order: string[] = [];
  for (let id; (id = (await worker.ids(1))[0]); order.push(id)) await finish(store, id);
  return order;
}

/** The ids in groups of a size, with each group sorted: the order within a round is the store's own. */
function rounds(ids: readonly string[], size: number): string[] {
  return [...Map.groupBy(ids, (_, index) => Math.floor(index / size)).values()].map((ids) =>
    ids.sort().join(" ")
  );
}

type Join = (limits?: readonly ConcurrencyLimit[]) => Promise<Claimer>;

const CHECKS: Record<string, (store: Store, join: Join) => Promise<void>> = {
  async "a worker claims a pending run, and can return it as it was"(store, join): Promise<void> {
    await store.create(newRun(AWKWARD, { priority: -3 }), [entry(1), entry(2)]);
    await update(store, AWKWARD, { command: answer("w") });
    const worker = await join();
    for (const _ of ["first", "again"]) {
      const { record, entries = [entry(1), entry(2)], commands = [answer("w")] } = await worker.next();
      assert.deepEqual([record.status, record.attempts, record.priority], ["running", 1, -3]);
      assert.deepEqual([record, entries, commands], [await store.get(AWKWARD), [entry(1), entry(2)], [
        answer("w"),
      ]]);
      assert.deepEqual(await worker.ids(1), []);
      assert.equal(await store.update(AWKWARD, { version: record.version - 1, to: "returned" }), "stale");
      await store.update(AWKWARD, { version: record.version, to: "returned" });
      assert.deepEqual([await status(store, AWKWARD), (await store.get(AWKWARD))!.lease], ["pending", null]);
    }
  },

  async "tenants take turns, and so do the users who have none"(store, join): Promise<void> {
    await queue(store, "a1 a2", { userId: "ann" });
    await queue(store, "a3", { userId: "bob" });
    await queue(store, "u1 u2 u3", { labels: undefined, userId: "ann" });
    await queue(store, "v1 v2 v3", { labels: undefined, userId: "bob" });
    await queue(store, "b1");
    const worker = await join();
    const order = await workAll(store, worker);
    assert.deepEqual([...rounds(order.slice(0, 4), 4), ...rounds(order.slice(4), 3)], [
      "a1 b1 u1 v1",
      "a2 u2 v2",
      "a3 u3 v3",
    ]);
  },

  async "many free slots are shared among tenants, and one tenant fills those that are left"(
    store,
    join,
  ): Promise<void> {
    await queue(store, "a1 a2 a3 a4 a5 a6 b1 b2 c1");
    const worker = await join();
    assert.deepEqual((await worker.ids(7)).sort(), ["a1", "a2", "a3", "a4", "b1", "b2", "c1"]);
  },

  async "a higher priority goes first, whoever's turn it is"(store, join): Promise<void> {
    await queue(store, "a1 b1", { priority: -1_000_000_000 });
    await queue(store, "c1");
    await queue(store, "a2 a3 a4", { priority: 1_000_000_000 });
    await queue(store, "b2", { priority: 9 });
    const worker = await join();
    assert.deepEqual((await worker.ids(3)).sort(), ["a2", "a3", "a4"]);
    assert.deepEqual((await workAll(store, worker)).slice(0, 2), ["b2", "c1"]);
  },

  async "a tenant's answered run and child run go before its new ones"(store, join): Promise<void> {
    await queue(store, "a1 a2");
    await store.append(await start(store, "answered", { labels: { tenant: "a" } }), [], release("waiting"));
    await update(store, "answered", { command: answer("w"), to: "pending" });
    await queue(store, "a-child", { parent: { runId: "answered", seq: 1, started: true } });
    const worker = await join();
    assert.deepEqual(await workAll(store, worker), ["answered", "a-child", "a1", "a2"]);
  },

  async "limits hold runs back, and those behind them go on"(store, join): Promise<void> {
    await start(store, "in the foreground", { labels: { tenant: "a" } });
    await queue(store, "a1 a2 a3", { name: "report" });
    await queue(store, "a4 a5 a6");
    await queue(store, "b1", { name: "other" });
    const worker = await join([{ per: "labels.tenant", max: 3 }, { per: "name", max: 2 }]);
    assert.deepEqual((await worker.ids(9)).sort(), ["a1", "a2", "a4", "b1"]);
    await finish(store, "a4");
    assert.deepEqual(await worker.ids(9), ["a5"]);
    // A run that waits counts for nothing.
    await store.append({ runId: "a1", owner: (await store.get("a1"))!.lease!.owner }, [], release("waiting"));
    assert.deepEqual([await worker.ids(9), await status(store, "a6")], [["a3"], "pending"]);
    const unlimited = await join();
    assert.deepEqual(await unlimited.ids(9), ["a6"]);
  },

  async "a user's limit is apart in each tenant"(store, join): Promise<void> {
    await queue(store, "a1 a2 b1", { userId: AWKWARD });
    await queue(store, "a3 a4");
    const worker = await join([{ per: "user", max: 1 }]);
    assert.deepEqual((await worker.ids(9)).sort(), ["a1", "a3", "b1"]);
  },

  async "tenants take turns under a limit that they share, the higher priority first"(
    store,
    join,
  ): Promise<void> {
    await queue(store, "z1");
    const worker = await join([{ per: "name", max: 1 }]);
    await worker.next();
    await queue(store, "a1 a2 a3 b1 b2 b3 c1 c2 c3");
    await queue(store, "d1", { priority: 1 });
    const other = await join([{ per: "name", max: 1 }]);
    assert.deepEqual(await other.ids(9), []);
    await finish(store, "z1");
    const [first, ...rest] = await workAll(store, other);
    assert.deepEqual([first, ...rounds(rest, 3)], ["d1", "a1 b1 c1", "a2 b2 c2", "a3 b3 c3"]);
  },
};

/** The workers of each check leave at its end. Node 22 has no `await using`. */
export const QUEUE: Checks = Object.fromEntries(
  Object.entries(CHECKS).map(([name, check]) => [name, async (store): Promise<void> => {
    const workers: Claimer[] = [];
    try {
      await check(store, async (limits) => workers[workers.push(await claimer(store, limits)) - 1]);
    } finally {
      for (const worker of workers.reverse()) await worker[Symbol.asyncDispose]();
    }
  }]),
);
