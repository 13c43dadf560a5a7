// What a bundle must be able to do with no file beside it: all of program.ts, a config file, and the thread that
// keeps a lease in each SQL store.
import "./program.ts";
import { writeFile } from "node:fs/promises";
import process from "node:process";
import { setTimeout } from "node:timers/promises";
import { createTroupe, step } from "@troupe/agents";

const LEASE_MS = 1500;

await writeFile("team.yaml", "agents: [{ name: helper, model: local/rules }]");
for (const store of ["leases.db", process.env.DATABASE_URL]) {
  const troupe = await createTroupe({ config: "team.yaml", store, leaseMs: LEASE_MS });
  troupe.sequential("blocks", [step({
    name: "block",
    async run(_input, { runId }) {
      await setTimeout(LEASE_MS / 2);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LEASE_MS + 500);
      // It asks before this thread's own heartbeat has had a turn.
      console.log(`lease expired: ${(await troupe.store.get(runId)).lease.expired}`);
    },
  })]);
  await troupe.queue.submit("blocks");
  await troupe.queue.drain({ timeoutMs: 60_000 });
  await troupe.close();
}
