import { createTroupe, type Store } from "../../mod.ts";
import { postgresStore } from "../../plugins/stores/mod.ts";
import { type Cluster, hasPostgres, startPostgres } from "../../tests/support/postgres.ts";
import { atMost, type Figure } from "../figure.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { CONFIG, SLOTS, startFleet } from "./workers/fleet.ts";

/** A wave is one run for each slot of each worker. */
const WAVES = 6;
const MOST_KILLS = 3;
const APPENDING_RUNS = 50;
const APPENDING_MS = 3000;

/** Measures real workers on a throw-away PostgreSQL. Without PostgreSQL there are no figures. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  if (!hasPostgres) return [];
  await using cluster = await startPostgres({ fsync: true });
  const waves = scaled(WAVES, effort);
  const kills = Math.min(effort.rounds, MOST_KILLS);
  const [one, three] = [await throughput(cluster, 1, waves), await throughput(cluster, 3, waves)];
  const gain = three.runs / one.runs;
  const takeover = await slowestTakeover(cluster, kills);
  const store = await postgresStore(await cluster.database());
  const appends = await appendRate(store).finally(() => store.close());
  return [
    {
      name: `Workers: one, with ${SLOTS} slots and two 1 s model calls a run`,
      value: one.runs,
      unit: "runs/s",
    },
    { name: "Workers: three", value: three.runs, unit: "runs/s" },
    { name: "Workers: three against one", value: gain, unit: "×", target: "≥ 2.5", met: gain >= 2.5 },
    atMost(3, { name: `Workers: slowest takeover of ${kills}`, value: takeover, unit: "s" }),
    { name: "PostgreSQL: appends in one of those runs", value: three.appends, unit: "appends" },
    {
      name: `PostgreSQL: ${APPENDING_RUNS} runs appending from one process`,
      value: appends,
      unit: "appends/s",
    },
  ];
}

async function throughput(
  cluster: Cluster,
  workers: number,
  waves: number,
): Promise<{ runs: number; appends: number }> {
  const store = await cluster.database();
  await using troupe = await createTroupe({ config: CONFIG, store });
  await using fleet = await startFleet(store, workers);

  async function secondsFor(runs: number): Promise<number> {
    const startedAt = performance.now();
    await Promise.all(Array.from({ length: runs }, () => troupe.queue.submit("clerk", "Pay.")));
    for (let ended = 0; ended < runs; ended++) {
      const { line } = await fleet.next();
      if (JSON.parse(line).content !== "Paid.") throw new Error(`A run went wrong: ${line}`);
    }
    return (performance.now() - startedAt) / 1000;
  }

  const wave = workers * SLOTS;
  await secondsFor(wave);
  const runs = waves * wave / await secondsFor(waves * wave);
  const rows = Number(await cluster.sql(store, "SELECT count(*) FROM troupe.journal"));
  return { runs, appends: rows / ((waves + 1) * wave) };
}

/** From a kill until another worker calls the model. A kill just after the job's delivery is the worst case. */
async function slowestTakeover(cluster: Cluster, kills: number): Promise<number> {
  const store = await cluster.database();
  await using troupe = await createTroupe({ config: CONFIG, store });
  await using fleet = await startFleet(store, kills + 1);
  await troupe.queue.submit("sleeper", "Sleep.");
  let { worker } = await fleet.next();
  let slowest = 0;
  for (let kill = 0; kill < kills; kill++) {
    const killedAt = performance.now();
    worker.kill("SIGKILL");
    ({ worker } = await fleet.next());
    slowest = Math.max(slowest, performance.now() - killedAt);
  }
  return slowest / 1000;
}

async function appendRate(store: Store): Promise<number> {
  const time = new Date().toISOString();
  const entry = { time, type: "effect.completed", key: "/clerk#0", data: { result: "x".repeat(400) } };
  const leases = Array.from(
    { length: APPENDING_RUNS },
    (_, index) => ({ runId: `${index}`, owner: "bench" }),
  );
  for (const { runId: id, owner } of leases) {
    const run = { id, name: "clerk", userId: null, sessionId: null, createdAt: time };
    await store.create(run, [], { owner, ttlMs: APPENDING_MS });
  }
  const startedAt = performance.now();
  let appends = 0;
  await Promise.all(leases.map(async (lease) => {
    for (let seq = 1; performance.now() - startedAt < APPENDING_MS; seq++, appends++) {
      await store.append(lease, [{ ...entry, seq }]);
    }
  }));
  return appends / (performance.now() - startedAt) * 1000;
}
