import { setTimeout as sleep } from "node:timers/promises";
import { createTroupe, type ProviderSettings, tool, type Troupe } from "../../mod.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { startMock } from "../harness/mock.ts";
import { median } from "../harness/statistics.ts";
import { answerPieces, API_KEY, lookup, MODEL, promptFor, type Script, TOOL } from "../task.ts";
import { fill } from "./stores/fill.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

/** All three are kept, and none is reached. */
const LIMITS = { maxConcurrency: 200, requestsPerMinute: 1e6, tokensPerMinute: 1e10 };
const PAIRS = 11;

interface Load {
  readonly label: string;
  readonly runs: number;
  readonly script: Script;
}

/** Calls that come close together share a write to the store. Those of a lone, slow run cannot. */
const LOADS: readonly Load[] = [
  { label: "20 runs at once", runs: 20, script: { steps: 10, words: 20, latencyMs: 5 } },
  { label: "one run of slow calls", runs: 1, script: { steps: 6, words: 20, latencyMs: 250 } },
];

/** What shared rate limits add to a step, and how long the queue takes to count. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    for (const load of LOADS) {
      const name = `${kind.label}: a step's CPU with rate limits against without, ${load.label}`;
      figures.push(atMost(1.2, { name, value: await cpuRatio(kind, mock.url, load, effort), unit: "×" }));
    }
    const runs = scaled(100_000, effort);
    const name = `${kind.label}: the queue's stats, with ${counted(runs)} runs pending`;
    figures.push({ name, value: await statsMs(kind, runs), unit: "ms" });
  }
  return figures;
}

async function cpuRatio(kind: Kind, url: string, { runs, script }: Load, effort: Effort): Promise<number> {
  const { location: store } = await kind.create();
  await using free = await teamOf(store, { baseUrl: url });
  await using limited = await teamOf(store, { baseUrl: url, ...LIMITS });
  const cost = (troupe: Troupe): Promise<number> =>
    cpuMs(async () => {
      const answers = Array.from({ length: runs }, () => troupe.run("clerk", promptFor(script)).text());
      for (const answer of await Promise.all(answers)) {
        verify("The answer", answer, answerPieces(script.words).join(""));
      }
      // By then the limiter has given its grant back.
      await sleep(350);
    });
  for (const troupe of [free, limited]) await cost(troupe);
  const ratios: number[] = [];
  for (let pair = 0; pair < scaled(PAIRS, effort); pair++) {
    const order = pair % 2 ? [free, limited] : [limited, free];
    const [first, second] = [await cost(order[0]), await cost(order[1])];
    ratios.push(pair % 2 ? second / first : first / second);
  }
  return median(ratios);
}

async function teamOf(store: string, mock: ProviderSettings): Promise<Troupe> {
  const troupe = await createTroupe({ store, providers: { mock } });
  troupe.agent({
    name: "clerk",
    model: { id: `mock/${MODEL}`, apiKey: API_KEY },
    tools: [tool({ ...TOOL, readOnly: true, run: lookup })],
    maxIterations: 20,
  });
  return troupe;
}

async function statsMs(kind: Kind, runs: number): Promise<number> {
  const place = await kind.create();
  await (await openStore(place.location)).close();
  await fill(kind, place, 0, runs, "pending");
  await place.analyse();
  await using troupe = await createTroupe({ store: place.location });
  verify("The count of pending runs", (await troupe.queue.stats()).pending, runs);
  const startedAt = performance.now();
  await troupe.queue.stats();
  return performance.now() - startedAt;
}
