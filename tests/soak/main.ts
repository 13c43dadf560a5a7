// deno task soak [--kills 200] [--seed 1]
import process from "node:process";
import { parseArgs } from "node:util";
import { soak } from "./soak.ts";

const { values } = parseArgs({
  options: {
    kills: { type: "string", default: "200" },
    seed: { type: "string", default: "1" },
  },
});
if (![values.kills, values.seed].every((text) => /^[1-9]\d*$/.test(text))) {
  console.error("--kills and --seed take whole numbers from 1 up.");
  process.exit(2);
}

const { faults, figures = {}, dir } = await soak(
  Number(values.kills),
  Number(values.seed),
  (count) => {
    if (count % 20 === 0) console.error(`${count} of ${values.kills} kills`);
  },
);
for (const [name, value] of Object.entries(figures)) {
  console.log(`${name}: ${value}`);
}
console.log(
  faults.length ? faults.join("\n") : "No run was lost, and no effect was repeated.",
);
if (faults.length) {
  console.log(
    `Seed ${values.seed} found ${faults.length} faults. The files are in ${dir}.`,
  );
}
process.exitCode = faults.length ? 1 : 0;
