import { setTimeout as sleep } from "node:timers/promises";
import { createTroupe, type Troupe } from "../../mod.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { fill } from "./stores/fill.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

const TIMERS = 10;

/** What an idle worker's process costs among many waiting runs, and how late it fires a timer. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  const [few, many] = [scaled(1000, effort), scaled(100_000, effort)];
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    const [small, large] = [await among(kind, few, effort), await among(kind, many, effort)];
    const where = `among ${counted(many)} waiting runs`;
    figures.push(
      atMost(2, {
        name: `${kind.label}: an idle worker's CPU ${where}, against ${counted(few)}`,
        value: large.idleMs / small.idleMs,
        unit: "×",
      }),
      atMost(2000, {
        name: `${kind.label}: the latest of ${TIMERS} timers ${where}`,
        value: large.lateMs,
        unit: "ms",
      }),
    );
  }
  return figures;
}

async function among(kind: Kind, runs: number, effort: Effort): Promise<{ idleMs: number; lateMs: number }> {
  const place = await kind.create();
  const empty = await openStore(place.location);
  await empty.list({});
  await empty.close();
  await fill(kind, place, 0, runs, "waiting");
  await place.analyse();

  const nap = { name: "nap", type: "wait", for: "1s" } as const;
  await using troupe = await createTroupe({
    store: place.location,
    plugins: [{ name: "nap", workflows: [nap] }],
  });
  const working = troupe.queue.work();
  // They start at different points between two of the worker's looks, and the latest counts.
  const delays = Array.from({ length: TIMERS }, (_, index) => index * 110);
  const lateMs = Math.max(...await Promise.all(delays.map((ms) => sleep(ms).then(() => lateness(troupe)))));
  const idleMs = await cpuMs(() => sleep(scaled(3000, effort)));
  await troupe.close();
  await working;
  return { idleMs, lateMs };
}

/** From when a nap's timer is due until its run has completed. */
async function lateness(troupe: Troupe): Promise<number> {
  const { runId, waiting } = await troupe.run("nap", "Go").result;
  const dueAt = Date.parse(waiting[0].expiresAt!);
  const status = async (): Promise<string> => (await troupe.store.get(runId))!.status;
  while (await status() !== "completed" && Date.now() < dueAt + 30_000) await sleep(10);
  const lateMs = Date.now() - dueAt;
  verify("The timer's run", await status(), "completed");
  return lateMs;
}
