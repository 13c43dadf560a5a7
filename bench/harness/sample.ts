import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { answerPieces, promptFor } from "../task.ts";
import { sampleDurable } from "./durable/sample.ts";
import { type AgentJob, type Job, type Sample, WARM_UP_STEPS } from "./job.ts";
import type { Mock } from "./mock.ts";
import { benchPath, CONFINED, reportOf, runDeno } from "./process.ts";
import { median, turns } from "./statistics.ts";

const UNMEASURED: Sample = {
  cpuMs: NaN,
  wallMs: NaN,
  peakMiB: NaN,
  totalMs: NaN,
  bytes: NaN,
  senderCpuMs: NaN,
};

/** Has one subject do one job in a fresh process, and checks that it made exactly the calls that the job takes. */
export async function sample(mock: Mock, subject: string, job: Job, flags: string[] = []): Promise<Sample> {
  if (job.kind === "durable") return { ...UNMEASURED, ...await sampleDurable(subject, job, flags) };
  using dir = scratch();
  const callsBefore = await mock.calls();
  const cost = subject === "troupe_cli"
    ? await runCli(mock, job as AgentJob, dir.path, flags)
    : await probe("harness/trial.ts", [subject, JSON.stringify(job), mock.url, dir.path], flags);
  const calls = await mock.calls() - callsBefore;
  if (calls !== callsFor(job)) {
    throw new Error(`It made ${calls} model calls, not ${callsFor(job)}.`);
  }
  return { ...UNMEASURED, ...cost };
}

/** Runs a script of the bench folder, confined like a subject, and gives what it reports. */
export async function probe<Report = Sample>(
  script: string,
  args: string[],
  flags: string[] = [],
): Promise<Report & Pick<Sample, "totalMs">> {
  const ended = await runDeno([...CONFINED, ...flags, benchPath(script), ...args]);
  return { ...reportOf<Report>(ended), totalMs: ended.totalMs };
}

/** The median of each trial. They take turns, so that a busy machine slows all alike. */
export async function medians(trials: readonly (() => Promise<number>)[], rounds: number): Promise<number[]> {
  const values = trials.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of turns([...trials.entries()], round)) {
      values[index].push(await trial());
    }
  }
  return values.map(median);
}

/** A temporary folder. */
export function scratch(): Disposable & { readonly path: string } {
  const path = mkdtempSync(join(tmpdir(), "troupe-bench-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}

/** The command as users run it: it reads a YAML file and a plugin, and records in a new SQLite file. */
async function runCli(
  mock: Mock,
  { script }: AgentJob,
  dir: string,
  flags: string[],
): Promise<Partial<Sample>> {
  const command = ["run", "clerk", promptFor(script), "--config", benchPath("subjects/cli/agents.yaml")];
  const env = { MOCK_URL: mock.url, TROUPE_STORE: join(dir, "runs.db") };
  const { output, totalMs } = await runDeno([
    ...CONFINED,
    ...flags,
    benchPath("../apps/cli/main.ts"),
    ...command,
  ], env);
  if (output !== answerPieces(script.words).join("")) {
    throw new Error(`The answer is wrong: "${output}".`);
  }
  return { totalMs };
}

function callsFor(job: Job): number {
  return job.kind === "agent" ? job.runs * job.script.steps + (job.cold ? 0 : WARM_UP_STEPS) : 0;
}
