// Three workers take orders through kills, a bad network and failovers. Nothing but the workers carries a run on.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { randomFrom } from "../../simulation/random.ts";
import { ledgerIn } from "../ledger.ts";
import type { Plan } from "../scenes.ts";
import { Fleet } from "./fleet.ts";
import { linkTo } from "./link.ts";
import { Operator } from "./operator.ts";
import { judge } from "./report.ts";
import { startServers } from "./servers.ts";
import { openShop, orderAt } from "./team.ts";
import type { Worker } from "./workers.ts";

export interface FleetPlan extends Plan {
  failovers: number;
  /** Default: true. Without it the replica loses writes, which the checks must find. */
  synchronous?: boolean;
}

const MOST_ORDERS_AT_ONCE = 24;

/** In turn. The long one outlasts a lease, and in the silent one no connection is closed. */
const FAILOVERS = [
  { downMs: 500 },
  { downMs: 11_000 },
  { downMs: 2000 },
  { downMs: 1000, silent: true },
  { downMs: 3000 },
];

export async function soakFleet({ kills, failovers, seed, synchronous, signal, onProgress }: FleetPlan) {
  const dir = mkdtempSync(join(tmpdir(), "troupe-soak-"));
  const [ledger, random] = [ledgerIn(dir), randomFrom(seed)];
  await using servers = await startServers({ synchronous });
  await using desk = await linkTo(servers.url);
  await using troupe = await openShop({ dir, store: desk.url });
  await using fleet = new Fleet(servers.url, { dir });
  const operator = new Operator(troupe, dir);
  const counts = { failovers: 0, blackholes: 0, drops: 0, delays: 0 };
  const robbed: string[] = [];
  const witnesses: Promise<void>[] = [];
  let [orders, isOver] = [0, false];

  async function placeOrders() {
    while (!isOver) await operator.place(...orderAt(orders++));
  }

  async function killWorkers() {
    while (fleet.kills < kills && !signal?.aborted) {
      const { link } = random.pick(...fleet.exposed);
      const luck = random.next();
      if (luck < 0.3) counts.drops++, link.drop();
      else if (luck < 0.5) counts.delays++, link.delay(random.int(1, 30));
      await fleet.kill(random);
    }
  }

  /** Some are short enough for the worker to keep its runs. After the others it wakes to find them taken. */
  async function blackhole() {
    const worker = random.pick(...fleet.workers.toSorted((a, b) => b.runs.size - a.runs.size).slice(0, 2));
    fleet.spared.add(worker);
    const heal = worker.link.blackhole({ forget: counts.blackholes % 3 === 2 });
    await sleep(counts.blackholes++ % 2 ? 3000 : 11_000);
    heal();
    await sleep(1000);
    fleet.spared.delete(worker);
  }

  /** Has a live worker stay in the middle of a charge, until it is let go. */
  async function holdCharge() {
    for (;;) {
      const order = `witness-${witnesses.length}`;
      writeFileSync(join(dir, `${order}.hold`), "");
      witnesses.push(operator.place("teller", order, { priority: 10 }));
      while (!ledger.has(order, "charge") && !operator.fates.has(order)) await sleep(20);
      const charge = ledger.linesOf(order).find(({ what }) => what === "charge");
      const worker = fleet.workers.find(({ pid }) => pid === charge?.pid);
      const letGo = () => (fleet.spared.delete(worker!), rmSync(join(dir, `${order}.hold`)));
      if (worker) return fleet.spared.add(worker), worker.link.delay(0), { order, worker, letGo };
      letGo();
    }
  }

  async function failOver() {
    const { downMs, silent } = FAILOVERS[counts.failovers++ % FAILOVERS.length];
    const { order, worker, letGo } = await holdCharge();
    const owner = () => servers.sql(`SELECT owner FROM troupe.runs WHERE id = '${order}'`);
    const before = await owner();
    const heals = new Map<Worker, () => void>();
    await servers.failOver(downMs, () => {
      for (const each of silent ? fleet.workers : [worker]) {
        heals.set(each, each.link.blackhole({ forget: silent }));
      }
    });
    // The witness's worker is the last to get through.
    for (const [each, heal] of heals) setTimeout(heal, each === worker ? 700 : 0);
    await sleep(4000);
    if (await owner() !== before) {
      robbed.push(`${order}: failover ${counts.failovers} took it from a live worker`);
    }
    letGo();
  }

  async function breakThings() {
    while (counts.failovers < failovers && !signal?.aborted) {
      writeFileSync(join(dir, "outage"), "");
      await blackhole();
      rmSync(join(dir, "outage"));
      const due = kills * (counts.failovers + 0.5) / failovers;
      while (fleet.kills < due && !signal?.aborted) await sleep(100);
      await failOver();
      onProgress?.(
        `${fleet.kills} of ${kills} kills, ${counts.failovers} of ${failovers} failovers, after ${
          Math.round(performance.now() / 1000)
        } s`,
      );
    }
  }

  await fleet.fill();
  await Promise.all([
    ...Array.from({ length: Math.min(MOST_ORDERS_AT_ONCE, kills + 2) }, placeOrders),
    Promise.all([killWorkers(), breakThings()]).then(() => (isOver = true, Promise.all(witnesses))),
  ]);
  await fleet[Symbol.asyncDispose]();

  const { faults, figures } = await judge(troupe, ledger, operator, fleet.heard);
  const dump = await servers.dump();
  const leaks = ["closer finished", "charge done", "Please reply"].filter((text) => dump.includes(text));
  const all = {
    ...faults,
    "Texts that are not encrypted": leaks,
    "Runs taken from a live worker": robbed,
    "Workers that crashed": fleet.crashes,
  };
  if (Object.values(all).flat().length) {
    writeFileSync(join(dir, "store.sql"), dump);
    writeFileSync(join(dir, "workers.log"), fleet.warnings);
    onProgress?.(`The ledger, the store and the workers' warnings are in ${dir}.`);
  } else rmSync(dir, { recursive: true });
  return {
    faults: all,
    figures: {
      "Kills": fleet.kills,
      "Kills inside a run": fleet.killsInsideRuns,
      "Failovers": counts.failovers,
      "Blackholes": counts.blackholes,
      "Times that a worker's connections were dropped": counts.drops,
      "Times that they were slowed": counts.delays,
      ...figures,
    },
  };
}
