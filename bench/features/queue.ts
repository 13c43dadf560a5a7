import type { Store, Taker } from "../../mod.ts";
import { laneOf } from "../../plugins/queue/lanes.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import { pack } from "../../plugins/stores/sql/journal_rows.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { medians } from "../harness/sample.ts";
import { entryOf } from "./stores/fill.ts";
import { type Kind, kinds } from "./stores/places.ts";

const HOUR = 3_600_000;
const ROUNDS = 20;

interface Backlog extends AsyncDisposable {
  /** Claims some runs one at a time, and gives the milliseconds for each. */
  takeNext(): Promise<number>;
}

/** Taking the next run fairly, as the backlog of the same tenants grows. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  const tenants = Math.max(ROUNDS, scaled(1000, effort));
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    await using small = await backlogOf(kind, tenants, 1);
    await using large = await backlogOf(kind, tenants, 100);
    const [few, many] = await medians([small.takeNext, large.takeNext], ROUNDS);
    const name = (runs: number): string =>
      `${kind.label}: the next run of ${counted(runs)} pending, of ${counted(tenants)} tenants`;
    figures.push(
      { name: name(tenants), value: few, unit: "ms" },
      { name: name(100 * tenants), value: many, unit: "ms" },
      atMost(2, { name: `${kind.label}: the large backlog against the small`, value: many / few, unit: "×" }),
    );
  }
  return figures;
}

/** Each tenant's runs come in one block, so that the oldest runs are all one tenant's. */
async function backlogOf(kind: Kind, tenants: number, each: number): Promise<Backlog> {
  const place = await kind.create();
  const store = await openStore(place.location);
  const lanes = Array.from(
    { length: tenants },
    (_, i) => `(${i}, '${laneOf({ userId: null, labels: { tenant: `${i}` } })}')`,
  );
  await place.exec(`
    WITH RECURSIVE n (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ${each}),
      lanes (tenant, lane) AS (VALUES ${lanes})
    INSERT INTO troupe.runs (id, name, created_at, updated_at, status, background, expires_at, attempts, commands,
      version, tenant, labels, lane, begun)
    SELECT tenant || ' ' || i, 'clerk', ${kind.time}, 0, 'pending', 1, 0, 0, 0,
      1, tenant, '{"tenant":"' || tenant || '"}', lane, 0 FROM lanes, n ORDER BY tenant, i;
    INSERT INTO troupe.journal SELECT no, 1, 1, '${pack([entryOf(1)])}' FROM troupe.runs`);
  await place.analyse();
  const taker = await join(store);
  const inARow = Math.floor(tenants / ROUNDS);
  const served = new Set<string | undefined>();
  return {
    async takeNext(): Promise<number> {
      const start = performance.now();
      for (let taken = 0; taken < inARow; taken++) {
        const { runs: [{ record }] } = await taker.take(1, {
          owner: store.coordinator.newOwner(),
          ttlMs: HOUR,
        });
        verify("A second turn before all had one", served.has(record.labels?.tenant), false);
        served.add(record.labels?.tenant);
      }
      return (performance.now() - start) / inARow;
    },
    [Symbol.asyncDispose]: () => taker.leave().then(() => store.close()),
  };
}

function join(store: Store): Promise<Taker> {
  const ignore = (): void => {};
  return store.coordinator.join({
    limits: [],
    isBrief: false,
    wake: ignore,
    has: () => true,
    onError: ignore,
  });
}
