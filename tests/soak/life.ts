// One process's life: it finishes what the last left, and takes new orders until it is killed.
// It prints each recorded event that it hears.
import process from "node:process";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../mod.ts";
import { type Life, throughBatches, throughLibrary, throughServer } from "./doors.ts";

const life: Life = JSON.parse(process.argv[2]);
console.log("opening");
await using troupe = await createTroupe({
  config: fileURLToPath(new URL("agents.yaml", import.meta.url)),
  store: life.store,
  env: { SHOP_DIR: life.dir },
  leaseMs: 200,
  mcpServers: life.carrier ? { carrier: { url: life.carrier } } : {},
  plugins: [{ name: "listener", onEvent: ({ runId, seq }) => seq && console.log(runId, seq) }],
});
await { library: throughLibrary, batch: throughBatches, server: throughServer }[life.door](troupe, life);
