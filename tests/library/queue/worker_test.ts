import assert from "node:assert/strict";
import { ConfigurationError, type Store, StoreError } from "../../../mod.ts";
import { memoryStore, openStore, polling } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import {
  callsThenDone,
  pause,
  probe,
  teamWith,
  tempFolder,
  until,
  untilAborted,
} from "../../support/team.ts";

/** A team whose clerk calls one tool. */
async function office(store: Store | string, tool, options = {}) {
  const troupe = await teamWith(callsThenDone([tool.name]), {
    store,
    ...options,
  });
  troupe.member("clerk", { tools: [tool] });
  const reaches = (id: string, status: string) =>
    until(async () => (await troupe.runs.get(id)).status === status);
  return Object.assign(troupe, { reaches });
}

/** The store, with some of its methods replaced. */
function altered(store: Store, changes: Partial<Store>): Store {
  return new Proxy(store, {
    get: (_, name) =>
      changes[name] ??
        (typeof store[name] === "function" ? store[name].bind(store) : store[name]),
  });
}

const BEHAVIOUR: Record<string, (store: Store) => Promise<void>> = {
  async "a waiting run holds no slot, and an answer from elsewhere brings it back"(
    store,
  ) {
    const pay = probe("pay", { approval: true });
    await using worker = await office(store, pay);
    await using desk = await office(store, pay);
    worker.queue.work({ concurrency: 1 });
    const ids = [
      await desk.queue.submit("clerk"),
      await desk.queue.submit("clerk"),
    ];
    for (const id of ids) await desk.reaches(id, "waiting");
    await desk.queue.answer(ids[0], { approved: true });
    await desk.queue.answer(ids[1], { approved: false });
    for (const id of ids) await desk.reaches(id, "completed");
    assert.deepEqual([
      pay.calls.length,
      worker.requests.length,
      desk.requests.length,
    ], [1, 4, 0]);
  },

  async "a stopped worker lets a tool finish, starts nothing more, and leaves the rest to another"(
    store,
  ) {
    const gate = Promise.withResolvers<string>();
    const pay = probe("pay", { run: () => gate.promise });
    await using first = await office(store, pay);
    const stop = new AbortController();
    const working = first.queue.work({
      signal: stop.signal,
      graceMs: Infinity,
    });
    const id = await first.queue.submit("clerk");
    await until(() => pay.calls.length);
    stop.abort();
    await pause(20);
    gate.resolve("paid");
    await working;
    assert.deepEqual([
      (await first.runs.get(id)).status,
      (await store.get(id))!.attempts,
    ], ["pending", 0]);
    await using second = await office(store, pay);
    second.queue.work();
    await second.reaches(id, "completed");
    assert.deepEqual([
      pay.calls.length,
      first.requests.length,
      second.requests.length,
    ], [1, 1, 1]);
  },

  async "a tool that outlasts the grace is left in doubt"(store) {
    const pay = probe("pay", {
      run: (_args, { signal }) => untilAborted(signal),
    });
    await using troupe = await office(store, pay);
    const stop = new AbortController();
    const working = troupe.queue.work({ signal: stop.signal, graceMs: 0 });
    const id = await troupe.queue.submit("clerk");
    await until(() => pay.calls.length);
    stop.abort();
    await working;
    troupe.queue.work();
    await troupe.reaches(id, "waiting");
    assert.deepEqual([
      (await troupe.runs.get(id)).waiting[0].kind,
      pay.calls.length,
    ], ["in_doubt", 1]);
  },

  async "another process cancels a run, whether or not a worker has it yet"(
    store,
  ) {
    const look = probe("look", {
      idempotent: true,
      run: (_args, { signal }) => untilAborted(signal),
    });
    await using worker = await office(store, look);
    await using desk = await office(store, look);
    const early = await desk.queue.submit("clerk");
    await desk.cancel(early);
    worker.queue.work({ concurrency: 1 });
    const late = await desk.queue.submit("clerk");
    await until(() => look.calls.length);
    assert.equal((await desk.cancel(late)).status, "cancelled");
    assert.deepEqual([
      (await desk.runs.get(early)).status,
      worker.requests.length,
    ], ["cancelled", 1]);
  },

  async "a worker that lacks the agent leaves the run to one that has it"(store) {
    const warnings: string[] = [];
    await using desk = await office(store, probe("pay"));
    await using stranger = await teamWith([], { store, onWarning: (message) => warnings.push(message) });
    const id = await desk.queue.submit("clerk");
    stranger.queue.work();
    await until(() => warnings.length);
    assert.match(warnings[0], /^This worker lacks "clerk"/);
    desk.queue.work();
    await desk.reaches(id, "completed");
  },
};

Deno.test("a run whose agent no worker has fails after ten minutes, and can be resumed", async () => {
  const store = memoryStore();
  await using desk = await office(store, probe("pay"));
  const id = await desk.queue.submit("clerk");
  const { now } = Date;
  try {
    const warned = Promise.withResolvers();
    await using stranger = await teamWith([], { store, onWarning: warned.resolve });
    stranger.queue.work();
    await warned.promise;
    Date.now = () => now() + 600_000;
    await desk.reaches(id, "failed");
  } finally {
    Date.now = now;
  }
  assert.match((await desk.runs.get(id)).error!.message, /clerk/);
  desk.queue.work();
  await desk.queue.resume(id);
  await desk.reaches(id, "completed");
});

async function checkAll(
  t: Deno.TestContext,
  locate: (index: number) => string | Promise<string>,
) {
  for (const [index, [name, check]] of Object.entries(BEHAVIOUR).entries()) {
    const store = await openStore(await locate(index));
    await t.step(name, () => check(store));
    await store.close();
  }
}

Deno.test("workers on SQLite", async (t) => {
  await using folder = await tempFolder();
  await checkAll(t, (index) => folder.file(`${index}.db`));
});

postgresTest(
  "workers on PostgreSQL",
  (cluster, t) => checkAll(t, () => cluster.database()),
);

Deno.test("a worker that wakes up to find its run taken starts no tool, and its followers see no failure", async () => {
  const store = memoryStore();
  const woken = Promise.withResolvers<void>();
  let asleep = false;
  const pay = probe("pay");
  const sleepy = altered(store, {
    async append(lease, entries, options) {
      const appended = await store.append(lease, entries, options);
      asleep ||= Boolean(options?.sync);
      if (asleep) {
        await Promise.all([woken.promise, pause(600)]);
      }
      return appended;
    },
    renew: (...args) => asleep ? Promise.reject(new StoreError("Asleep.")) : store.renew(...args),
  });
  await using sleeper = await office(sleepy, pay, { leaseMs: 60 });
  await using heir = await office(store, pay);
  const id = await sleeper.queue.submit("clerk");
  const followed = Array.fromAsync(sleeper.runs.events(id, { follow: true }));
  const stop = new AbortController();
  const working = sleeper.queue.work({ concurrency: 1, signal: stop.signal });
  await until(() => asleep);
  heir.queue.work();
  await heir.reaches(id, "waiting");
  woken.resolve();
  stop.abort();
  await working;
  assert.equal(pay.calls.length, 0);
  await heir.queue.answer(id, { approved: true });
  assert.deepEqual(
    (await followed).filter(({ seq }) => seq),
    await Array.fromAsync(heir.runs.events(id)),
  );
  assert.equal(pay.calls.length, 1);
});

Deno.test("a worker says that its store has failed, and carries on once it is back", async () => {
  const store = memoryStore();
  let away = true;
  const list = (query) => away ? Promise.reject(new StoreError("The store is away.")) : store.list(query);
  await using troupe = await office(
    altered(store, { coordinator: polling(altered(store, { list })) }),
    probe("pay"),
  );
  const id = await troupe.queue.submit("clerk");
  troupe.queue.work();
  await until(() => troupe.warnings.length);
  away = false;
  await troupe.reaches(id, "completed");
  assert.deepEqual(troupe.warnings, [
    "The store is away. The worker will keep trying.",
  ]);
});

Deno.test("a worker refuses settings that make no sense", async () => {
  await using troupe = await teamWith([]);
  for (
    const options of [
      { concurrency: 0 },
      { concurrency: 1.5 },
      { graceMs: -1 },
      { graceMs: NaN },
    ]
  ) {
    await assert.rejects(troupe.queue.work(options), ConfigurationError);
  }
});

Deno.test("a run that has lost two workers waits for the runs in hand, and then has the worker to itself", async () => {
  const store = memoryStore();
  const log: string[] = [];
  await using troupe = await office(
    store,
    probe("pay", {
      async run(_args, { runId }) {
        log.push(`+${runId}`);
        await pause(20);
        log.push(`-${runId}`);
        return "paid";
      },
    }),
  );
  for (const runId of "aXY") {
    await troupe.queue.submit("clerk", "", { runId, priority: runId === "a" ? 1 : 0 });
  }
  await troupe.queue.submit("clerk", "", { runId: "b" });
  for (const id of "XXYY") {
    await store.update(id, { version: (await store.get(id))!.version, to: { owner: "dead", ttlMs: -1 } });
  }
  await troupe.queue.drain();
  assert.equal(log.join(""), "+a-a+X-X+Y-Y+b-b");
});
