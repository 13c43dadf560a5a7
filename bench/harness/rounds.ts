import type { Job, Sample } from "./job.ts";
import { turns } from "./statistics.ts";
import type { Contest, Entrant } from "./workload.ts";

export interface Schedule {
  readonly rounds: number;
  /** No round starts that would end after this. The first always runs. */
  readonly budgetMs?: number;
  sample(subject: string, job: Job): Promise<Sample>;
  progress(line: string): void;
}

/** Fills the contests with samples, and resolves to the number of rounds that it ran. */
export async function runRounds(contests: readonly Contest[], schedule: Schedule): Promise<number> {
  const { rounds, budgetMs = Infinity } = schedule;
  const startedAt = performance.now();
  let round = 0;
  do {
    for (const contest of contests) await runRound(contest, round, schedule);
    round++;
  } while (
    round < rounds &&
    (performance.now() - startedAt) / round * (round + 1) <= budgetMs
  );
  return round;
}

async function runRound(
  { workload, size, entrants }: Contest,
  round: number,
  schedule: Schedule,
): Promise<void> {
  const { name, repeats = 1 } = workload;
  const job = workload.job(size);
  schedule.progress(`Round ${round + 1} of ${schedule.rounds}: ${name}`);

  async function enter(entrant: Entrant): Promise<void> {
    try {
      // A first start fills Deno's caches of compiled code, which no later start pays for.
      if (job.kind === "agent" && job.cold && !entrant.samples.length) {
        await schedule.sample(entrant.subject, job);
      }
      entrant.samples.push(await schedule.sample(entrant.subject, job));
    } catch (error) {
      entrant.failure = (error as Error).message;
      schedule.progress(`${entrant.subject} failed in ${name}. ${entrant.failure}`);
    }
  }

  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const entrant of turns(entrants, round * repeats + repeat)) {
      if (!entrant.failure) await enter(entrant);
    }
  }
}
