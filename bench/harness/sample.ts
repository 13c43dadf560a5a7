import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { answerPieces, promptFor } from "../task.ts";
import { type AgentJob, type Job, type Sample, WARM_UP_STEPS } from "./job.ts";
import type { Mock } from "./mock.ts";
import { benchPath, CONFINED, reportOf, runDeno } from "./process.ts";
import { median } from "./statistics.ts";

const UNMEASURED: Sample = { cpuMs: NaN, wallMs: NaN, peakMiB: NaN, totalMs: NaN, bytes: NaN };

/** Has one subject do one job in a fresh process, and checks that it made exactly the calls that the job takes. */
export async function sample(mock: Mock, subject: string, job: Job, flags: string[] = []): Promise<Sample> {
  using dir = scratch();
  const callsBefore = await mock.calls();
  const cost = subject === "troupe_cli"
    ? await runCli(mock, job as AgentJob, dir.path, flags)
    : await runTrial([...flags, benchPath("harness/trial.ts"), subject, JSON.stringify(job), mock.url, dir.path]);
  const calls = await mock.calls() - callsBefore;
  if (calls !== callsFor(job)) throw new Error(`It made ${calls} model calls, not ${callsFor(job)}.`);
  return { ...UNMEASURED, ...cost };
}

/** The median of one quantity for each trial. The trials take turns, so that a busy machine slows all alike. */
export async function medians(
  mock: Mock,
  quantity: keyof Sample,
  trials: readonly (readonly [subject: string, job: Job])[],
  rounds = 5,
): Promise<number[]> {
  const values = trials.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, trial] of trials.entries()) values[index].push((await sample(mock, ...trial))[quantity]);
  }
  return values.map(median);
}

/** A temporary folder. */
export function scratch(): Disposable & { readonly path: string } {
  const path = mkdtempSync(join(tmpdir(), "troupe-bench-"));
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}

async function runTrial(args: string[]): Promise<Partial<Sample>> {
  const ended = await runDeno([...CONFINED, ...args]);
  return { ...reportOf<Partial<Sample>>(ended), totalMs: ended.totalMs };
}

/** The command as users run it: it reads a YAML file and a plugin, and records in a new SQLite file. */
async function runCli(mock: Mock, { script }: AgentJob, dir: string, flags: string[]): Promise<Partial<Sample>> {
  const command = ["run", "clerk", promptFor(script), "--config", benchPath("subjects/cli/agents.yaml")];
  const env = { MOCK_URL: mock.url, TROUPE_STORE: join(dir, "runs.db") };
  const { output, totalMs } = await runDeno([...CONFINED, ...flags, benchPath("../apps/cli/main.ts"), ...command], env);
  if (output !== answerPieces(script.words).join("")) throw new Error(`The answer is wrong: "${output}".`);
  return { totalMs };
}

function callsFor(job: Job): number {
  return job.kind === "agent" ? job.runs * job.script.steps + (job.cold ? 0 : WARM_UP_STEPS) : 0;
}
