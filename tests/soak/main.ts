// deno task soak [--kills 200] [--seed 1]
// After a SIGTERM it finishes the kills on one store, and reports.
import process from "node:process";
import { parseArgs } from "node:util";
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { type Scene, soak } from "./soak.ts";

/** Each store is read whole after each kill, so it is kept small. */
const KILLS_A_STORE = 20;

const { values } = parseArgs({
  options: { kills: { type: "string", default: "200" }, seed: { type: "string", default: "1" } },
});
if (![values.kills, values.seed].every((text) => /^[1-9]\d*$/.test(text))) {
  console.error("--kills and --seed take whole numbers from 1 up.");
  process.exit(2);
}
const [kills, seed] = [Number(values.kills), Number(values.seed)];

await using postgres = hasPostgres ? await startPostgres() : undefined;
const scenes: Scene[] = [
  { door: "library" },
  { door: "server" },
  { door: "batch" },
  { door: "library", postgres },
  { door: "library", mcp: true },
  { door: "library" },
  { door: "batch" },
  { door: "library", postgres },
  { door: "library" },
  { door: "server", postgres },
];
const totals = new Map<string, number>();
let faultCount = 0;
let isStopped = false;
process.once("SIGTERM", () => isStopped = true);

for (let round = 0; round * KILLS_A_STORE < kills && !isStopped; round++) {
  const scene = scenes[round % scenes.length];
  const name = `${scene.door}${scene.mcp ? " with MCP" : ""} on ${scene.postgres ? "PostgreSQL" : "SQLite"}`;
  const count = Math.min(KILLS_A_STORE, kills - round * KILLS_A_STORE);
  const { faults, figures, dir } = await soak(scene, count, seed * 100_000 + round);
  for (const [figure, value] of Object.entries({ ...figures, [`Kills, ${name}`]: count })) {
    totals.set(figure, (totals.get(figure) ?? 0) + value);
  }
  faultCount += faults.length;
  console.error(`${round * KILLS_A_STORE + count} of ${kills} kills (${name})`);
  if (faults.length) console.log(`${faults.join("\n")}\nThe files of these faults are in ${dir}.`);
}

for (const [figure, value] of totals) console.log(`${figure}: ${value}`);
console.log(
  faultCount ? `Seed ${seed} found ${faultCount} faults.` : "No run was lost, and no effect was repeated.",
);
process.exitCode = faultCount ? 1 : 0;
