// deno task soak [--kills 200] [--seed 1] [--failovers N [--asynchronous]]
// With --failovers it kills three workers on a replicated PostgreSQL, and otherwise one process at a time.
// After a SIGTERM it finishes the runs that it has begun, and reports.
import process from "node:process";
import { parseArgs } from "node:util";
import { soakFleet } from "./fleet/soak.ts";
import { soakScenes } from "./scenes.ts";

const { values: { asynchronous, ...numbers } } = parseArgs({
  options: {
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
    failovers: { type: "string" },
    asynchronous: { type: "boolean" },
  },
});
if (
  !Object.values(numbers).every((text) => /^[1-9]\d*$/.test(text)) || (asynchronous && !numbers.failovers)
) {
  console.error(
    "--kills, --seed and --failovers take whole numbers from 1 up, and --asynchronous needs --failovers.",
  );
  process.exit(2);
}
const stop = new AbortController();
process.once("SIGTERM", () => stop.abort());
const plan = {
  kills: Number(numbers.kills),
  seed: Number(numbers.seed),
  signal: stop.signal,
  onProgress: console.error,
};

const { faults, figures } = numbers.failovers
  ? await soakFleet({ ...plan, failovers: Number(numbers.failovers), synchronous: !asynchronous })
  : await soakScenes(plan);

const found = Object.values(faults).flat();
for (const fault of found) console.log(fault);
for (const [figure, value] of Object.entries(figures)) console.log(`${figure}: ${value}`);
for (const [kind, { length }] of Object.entries(faults)) console.log(`${kind}: ${length}`);
process.exitCode = found.length ? 1 : 0;
