// A worker's process. It works from the first byte on its standard input, and prints each recorded event that it hears.
import { once } from "node:events";
import process from "node:process";
import { openShop } from "./team.ts";

const troupe = await openShop(JSON.parse(process.argv[2]), {
  plugins: [{
    name: "listener",
    onEvent: ({ runId, seq, time, type }) => seq && console.log(runId, seq, time, type),
  }],
});
console.log("ready");
// It must not outlive a soak that was itself killed.
await once(process.stdin.on("end", () => process.exit(1)), "data");
// With more slots, one kill would stop most runs, and the next would have to wait for their takeover.
await troupe.queue.work({ concurrency: 3 });
