import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { WARM_UP_STEPS } from "../harness/job.ts";
import { type Mock, startMock } from "../harness/mock.ts";
import { medians, probe, sample, scratch } from "../harness/sample.ts";
import { median } from "../harness/statistics.ts";
import { stepJob } from "../workloads.ts";

/** What recording costs in CPU and in bytes, and how soon a long run is back where it stopped. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  return [...await cpu(mock, effort), ...await bytes(mock, effort), ...await resumption(mock, effort)];
}

async function cpu(mock: Mock, effort: Effort): Promise<Figure[]> {
  const job = stepJob(scaled(200, effort));
  const trials = ["troupe", "troupe_sqlite"].map(
    (subject) => async (): Promise<number> =>
      (await sample(mock, subject, job)).cpuMs / (job.runs * job.script.steps),
  );
  const [inMemory, onSqlite] = await medians(trials, effort.rounds);
  return [
    { name: "A streamed step, with the store in memory", value: inMemory, unit: "CPU ms" },
    { name: "A streamed step, on SQLite", value: onSqlite, unit: "CPU ms" },
    atMost(0.5, {
      name: "What SQLite adds to a step",
      value: onSqlite - inMemory,
      unit: "CPU ms",
    }),
  ];
}

/** Sizes do not vary, so one sample of each is enough. */
async function bytes(mock: Mock, effort: Effort): Promise<Figure[]> {
  const fewer = scaled(1_000, effort);
  const sizes: Figure[] = [];
  for (const steps of [fewer, 10 * fewer]) {
    const { bytes } = await sample(mock, "troupe_sqlite", { kind: "record", steps });
    sizes.push({ name: `The SQLite file after ${counted(steps)} steps`, value: bytes / 1e6, unit: "MB" });
  }
  const value = sizes[1].value / sizes[0].value;
  return [...sizes, atMost(12, { name: "Bytes, for ten times the steps", value, unit: "×" })];
}

async function resumption(mock: Mock, effort: Effort): Promise<Figure[]> {
  const steps = scaled(1_000, effort);
  const [runs, resumptions]: number[][] = [[], []];
  for (let round = 0; round < effort.rounds; round++) {
    using dir = scratch();
    const args = [mock.url, dir.path, String(steps)];
    runs.push((await probe("probes/resume.ts", ["start", ...args])).wallMs);
    const callsBefore = await mock.calls();
    resumptions.push((await probe("probes/resume.ts", ["resume", ...args])).wallMs);
    verify("The count of model calls on resuming", await mock.calls() - callsBefore - WARM_UP_STEPS, 1);
  }
  const [ran, resumed] = [runs, resumptions].map(median);
  return [
    { name: `A run of ${counted(steps)} steps, stopped before its last`, value: ran, unit: "ms" },
    { name: "Resuming it in another process, to its answer", value: resumed, unit: "ms" },
    atMost(0.1, {
      name: "Resuming against running",
      value: resumed / ran,
      unit: "×",
    }),
  ];
}
