import { setTimeout as sleep } from "node:timers/promises";
import type { Lease, Store } from "../../mod.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { medians } from "../harness/sample.ts";
import { median } from "../harness/statistics.ts";
import { entryOf, fill, foldUsage, USAGE } from "./stores/fill.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

const START = Date.parse("2030-01-01");
const HOUR = 3_600_000;

/** What is asked of a large store, each with the share of the runs that it is compared with. */
const QUERIES: [name: string, share: number, query: (store: Store) => Promise<unknown>][] = [
  [
    "an idle worker's look",
    0.01,
    async (store) => [await store.timers.take(10, 1000), await store.list({ due: true })],
  ],
  ["one user's runs", 0.1, (store) => store.list({ userId: "user 7" })],
  ["one tenant's runs", 0.1, (store) => store.list({ labels: { tenant: "7" } })],
  ["the runs of an early minute", 0.1, (store) => store.list({ since: timeOf(0), until: timeOf(60) })],
  ["usage by tenant", 0.1, (store) => store.usage({ by: "labels.tenant" })],
];

/** Queries as a store grows, pruning beside a live run, and what usage and a budget add to a step's writes. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    const found = [
      ...await spending(kind, effort),
      ...await growth(kind, effort),
      ...await pruning(kind, effort),
    ];
    figures.push(...found.map((figure) => ({ ...figure, name: `${kind.label}: ${figure.name}` })));
  }
  return figures;
}

async function growth(kind: Kind, effort: Effort): Promise<Figure[]> {
  const place = await kind.create();
  const store = await openStore(place.location);
  const most = scaled(100_000, effort);
  const times = new Map<number, number[]>();
  let made = 0;
  for (const share of [0.01, 0.1, 1]) {
    const runs = Math.ceil(most * share);
    if (runs > made) await fill(kind, place, made, runs, "waiting");
    made = runs;
    await foldUsage(place);
    await place.analyse();
    times.set(share, []);
    for (const [, , query] of QUERIES) times.get(share)!.push(await msFor(() => query(store)));
  }
  verify("The count of calls", (await store.usage({ by: "day" }))[0].modelCalls, most);
  await store.close();
  return QUERIES.flatMap(([name, share], index) => {
    const [small, large] = [times.get(share)![index], times.get(1)![index]];
    return [
      { name: `${name}, among ${counted(most)} runs`, value: large, unit: "ms" },
      atMost(2, {
        name: `${name}, against ${counted(Math.ceil(most * share))}`,
        value: large / small,
        unit: "×",
      }),
    ];
  });
}

/** The live run writes through a connection of its own, as another process would. */
async function pruning(kind: Kind, effort: Effort): Promise<Figure[]> {
  const place = await kind.create();
  const [store, other] = [await openStore(place.location), await openStore(place.location)];
  const runs = scaled(250_000, effort);
  await fill(kind, place, 0, runs, "completed");
  await place.analyse();
  const lease = await begin(other);
  const startedAt = performance.now();
  let [longest, pruned] = [0, false];
  const removed = store.prune("2999-01-01").finally(() => pruned = true);
  for (let seq = 2; !pruned; seq++) {
    const at = performance.now();
    await sleep(5);
    await other.append(lease, [entryOf(seq)]);
    longest = Math.max(longest, performance.now() - at);
  }
  const seconds = (performance.now() - startedAt) / 1000;
  verify("The count of runs pruned", await removed, runs);
  await Promise.all([store.close(), other.close()]);
  return [
    { name: `pruning ${counted(runs)} runs`, value: seconds, unit: "s" },
    atMost(1000, {
      name: "the longest gap between a live run's writes meanwhile",
      value: longest,
      unit: "ms",
    }),
  ];
}

/** The store's part of a step alone. */
async function spending(kind: Kind, effort: Effort): Promise<Figure[]> {
  const store = await openStore((await kind.create()).location);
  const steps = scaled(1000, effort);
  const accounts = [{ key: "tenant", unit: "costUsd", limit: 1e6 }] as const;
  const trial = (usage: boolean, budget: boolean) => async (): Promise<number> => {
    const lease = await begin(store);
    return await cpuMs(async () => {
      for (let seq = 2; seq < 2 + 2 * steps; seq += 2) {
        const call = { id: `${seq}`, tokens: 10, costUsd: 0.01 };
        if (budget) await store.reserve(lease, { ...call, costUsd: 1 }, accounts);
        await store.append(lease, [entryOf(seq)], {
          usage: usage ? USAGE : [],
          settle: budget ? [call] : [],
        });
        await store.append(lease, [entryOf(seq + 1)]);
      }
    }) / steps;
  };
  const [bare, counting, budgeted] = await medians([
    trial(false, false),
    trial(true, false),
    trial(true, true),
  ], effort.rounds);
  await store.close();
  return [
    { name: "a step's two appends", value: bare, unit: "CPU ms" },
    { name: "what usage adds", value: counting - bare, unit: "CPU ms" },
    { name: "what a budget adds", value: budgeted - counting, unit: "CPU ms" },
  ];
}

async function begin(store: Store): Promise<Lease> {
  const lease = { runId: crypto.randomUUID(), owner: "bench" };
  const run = { id: lease.runId, name: "clerk", userId: "ann", sessionId: null, createdAt: timeOf(0) };
  await store.create({ ...run, labels: { tenant: "x" } }, [entryOf(1)], { ...lease, ttlMs: HOUR });
  return lease;
}

function timeOf(seconds: number): string {
  return new Date(START + seconds * 1000).toISOString();
}

async function msFor(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let round = 0; round < 200; round++) {
    const startedAt = performance.now();
    await work();
    times.push(performance.now() - startedAt);
  }
  return median(times);
}
