import { createTroupe, step, tool, type Troupe } from "../../mod.ts";
import { explore, scripted } from "../../testing/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { timed, verify } from "../harness/cost.ts";
import { type Effort, scaled } from "../harness/effort.ts";
import { medians } from "../harness/sample.ts";
import { kinds } from "./stores/places.ts";

/** `plan` over many waiting runs on SQLite, and the rate of `explore`. */
export async function measure(effort: Effort): Promise<Figure[]> {
  return [...await measurePlan(effort), await measureExplore(effort)];
}

async function teamOn(store?: string): Promise<Troupe> {
  const model = scripted(() => ({ calls: [["pay"]] }));
  const troupe = await createTroupe({ store, plugins: [model], defaultModel: model.model });
  const pay = tool({ name: "pay", description: "Pays.", approval: true, run: () => "Paid." });
  const ship = step({ name: "ship", run(): void {}, undo(): void {} });
  const parcel = troupe.wait("parcel", { signal: "carrier", timeout: "3d" });
  troupe.sequential("order", [troupe.agent({ name: "clerk", tools: [pay] }), ship, parcel], { undo: true });
  return troupe;
}

async function measurePlan(effort: Effort): Promise<Figure[]> {
  const [few, many] = [scaled(1000, effort), scaled(10_000, effort)];
  const times: number[] = [];
  for await (const kind of kinds()) {
    await using troupe = await teamOn((await kind.create()).location);
    let waiting = 0;
    for (const count of [few, many]) {
      for (; waiting < count; waiting++) await troupe.run("order", "Pay.").result;
      // The first plan is not counted, as it would make the small one slow for loading and compiling.
      if (count === few) await troupe.plan();
      const timePlan = async (): Promise<number> => {
        const { wallMs } = await timed(async () => {
          const { runs } = await troupe.plan();
          verify("The count of runs that fit", runs.filter(({ fits }) => fits).length, count);
        });
        return wallMs!;
      };
      times.push(...await medians([timePlan], effort.rounds));
    }
    break;
  }
  return [
    { name: `A plan over ${counted(many)} waiting runs`, value: times[1], unit: "ms" },
    atMost(12, { name: `The same, against ${counted(few)}`, value: times[1] / times[0], unit: "×" }),
  ];
}

async function measureExplore(effort: Effort): Promise<Figure> {
  await using troupe = await teamOn();
  let paths = 0;
  const { wallMs } = await timed(async () => {
    const options = {
      calls: [["pay"] as const],
      signals: { carrier: [null] },
      maxPaths: scaled(3000, effort),
    };
    const found = await explore(troupe, "order", {
      ...options,
      invariant: ({ done }) => done.filter((name) => name === "ship").length <= 1,
    });
    verify("The failing path", found.failure?.trace, undefined);
    paths = found.paths;
  });
  return {
    name: "Exploring an agent, a step, a signal and their undo",
    value: 1000 * paths / wallMs,
    unit: "paths/s",
  };
}
