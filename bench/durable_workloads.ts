// Function workflows on PostgreSQL, beside a durable engine.

import type { Goal, Workload } from "./harness/workload.ts";

const STEPS = 10;
const BESIDE_DBOS = { family: "pg", peers: ["dbos"], references: [] };

function goal(name: string, ratio: number): Goal[] {
  return [{ name, subject: "troupe", ratio }];
}

export const DURABLE_WORKLOADS: readonly Workload[] = [
  {
    ...BESIDE_DBOS,
    name: "H",
    size: 300,
    title: (runs) => `H. ${runs} runs of ${STEPS} steps on PostgreSQL, 16 at once`,
    job: (runs) => ({ kind: "durable", work: "direct", runs, steps: STEPS, concurrency: 16 }),
    metrics: [
      { unit: "CPU ms a step", of: ({ cpuMs }, runs) => cpuMs / (runs * STEPS), goals: goal("pg_step", 2.5) },
      { unit: "bytes a step", of: ({ bytes }, runs) => bytes / (runs * STEPS), goals: goal("pg_bytes", 0.7) },
    ],
  },
  {
    ...BESIDE_DBOS,
    name: "I",
    size: 300,
    title: (runs) => `I. ${runs} runs of ${STEPS} steps on PostgreSQL, one at a time`,
    job: (runs) => ({ kind: "durable", work: "direct", runs, steps: STEPS, concurrency: 1 }),
    metrics: [
      {
        unit: "CPU ms a step",
        of: ({ cpuMs }, runs) => cpuMs / (runs * STEPS),
        goals: goal("pg_step_alone", 1.3),
      },
    ],
  },
  {
    ...BESIDE_DBOS,
    name: "J",
    size: 500,
    title: (runs) => `J. ${runs} queued runs of one step, 16 at once`,
    job: (runs) => ({ kind: "durable", work: "queued", runs, steps: 1, concurrency: 16 }),
    metrics: [{ unit: "CPU ms a run", of: ({ cpuMs }, runs) => cpuMs / runs, goals: goal("pg_queue", 1.3) }],
  },
  {
    ...BESIDE_DBOS,
    name: "K",
    size: 50,
    title: (runs) => `K. From a signal to the next step, in ${runs} runs`,
    job: (runs) => ({ kind: "durable", work: "signalled", runs, steps: 1, concurrency: 1 }),
    metrics: [{ unit: "ms", of: ({ wallMs }) => wallMs, goals: goal("pg_signal", 0.6) }],
  },
  {
    ...BESIDE_DBOS,
    name: "L",
    size: 10_000,
    title: (steps) => `L. A run that waits after ${steps} steps, signalled and resumed by new processes`,
    job: (steps) => ({ kind: "durable", work: "long", runs: 1, steps, concurrency: 1 }),
    metrics: [
      { unit: "CPU ms to send", of: ({ senderCpuMs }) => senderCpuMs, goals: goal("pg_signal_long", 1) },
      { unit: "CPU s to resume", of: ({ cpuMs }) => cpuMs / 1000, goals: goal("pg_resume", 6) },
    ],
  },
];
