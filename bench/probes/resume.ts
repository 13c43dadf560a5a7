// Either half of an interrupted run: `start` stops it before its last reply, and `resume` finishes it.

import { join } from "node:path";
import process from "node:process";
import { report, timed, verify } from "../harness/cost.ts";
import { WARM_UP_STEPS } from "../harness/job.ts";
import { teamOf } from "../subjects/agent/troupe.ts";
import { promptFor } from "../task.ts";

const [half, url, dir, count] = process.argv.slice(2);
const steps = Number(count);
const runId = "interrupted";
const { troupe, clerk } = await teamOf({
  url,
  dir,
  api: "chat",
  maxSteps: steps + 1,
}, { store: join(dir, "runs.db") });
const promptOf = (steps: number): string => promptFor({ steps, words: 1, latencyMs: 0 });

async function start(): Promise<void> {
  let results = 0;
  const run = troupe.run(clerk, promptOf(steps), {
    runId,
    onEvent({ type }): void {
      if (type === "tool.completed" && ++results === steps - 1) run.cancel();
    },
  });
  verify("The status", (await run.result).status, "cancelled");
}

async function resume(): Promise<void> {
  verify("The answer", await troupe.resume(runId, { onEvent(): void {} }).text(), "Done");
}

await troupe.run(clerk, promptOf(WARM_UP_STEPS)).text();
const cost = await timed(half === "start" ? start : resume);
await troupe.close();
report(cost);
