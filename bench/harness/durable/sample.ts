import type { Cost } from "../cost.ts";
import type { DurableJob } from "../job.ts";
import { benchPath, reportOf, runNode } from "../process.ts";

/** Has one subject do a job on a PostgreSQL of its own, so that none pays for cleaning up after another. */
export async function sampleDurable(subject: string, job: DurableJob, flags: string[]): Promise<Cost> {
  const { startPostgres } = await import("../../../tests/support/postgres.ts");
  await using cluster = await startPostgres({ fsync: true });
  const url = await cluster.database();
  const cost: Cost = {};
  for (const part of job.work === "long" ? ["park", "send", "resume"] : [job.work]) {
    const trial = [benchPath("harness/durable/trial.ts"), subject, part, JSON.stringify(job), url];
    Object.assign(cost, reportOf(await runNode([...flags, ...trial])));
  }
  return cost;
}
