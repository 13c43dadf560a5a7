import type { Job, Sample } from "./job.ts";

/** A comparison of one of Troupe's subjects with the cheapest peer. */
export interface Goal {
  readonly name: string;
  readonly subject: string;
  /** The least that the peer's cost over ours may be. */
  readonly ratio: number;
  /** Whether `--json` leaves it out. */
  readonly extra?: boolean;
}

/** One way to count what a workload costs. Less is better. */
export interface Metric {
  readonly unit: string;
  of(sample: Sample, size: number): number;
  readonly goals: readonly Goal[];
}

export interface Workload {
  readonly name: string;
  /** A name that it shares with others, by which they can be run together. */
  readonly family?: string;
  /** Its runs, steps, deltas or nodes, at full scale. A workload without one does not scale. */
  readonly size?: number;
  title(size: string): string;
  job(size: number): Job;
  readonly metrics: readonly Metric[];
  /** Whom the goals are set against. */
  readonly peers: readonly string[];
  /** Shown for scale, and part of no ratio. */
  readonly references: readonly string[];
  /** The peers that take too long here for `--quick`. */
  readonly slow?: readonly string[];
  /** Samples a round, for a job so short that one would be mostly noise. */
  readonly repeats?: number;
}

/** A workload as it is to be run, and what has come of it. */
export interface Contest {
  readonly workload: Workload;
  readonly size: number;
  readonly entrants: readonly Entrant[];
}

export interface Entrant {
  readonly subject: string;
  readonly samples: Sample[];
  /** Once set, it runs no more, and none of its samples count. */
  failure?: string;
}

export function goalsOf({ metrics }: Workload): Goal[] {
  return metrics.flatMap(({ goals }) => goals);
}

export function subjectsOf(workload: Workload): string[] {
  const ours = goalsOf(workload).map(({ subject }) => subject);
  return [...new Set([...ours, ...workload.peers, ...workload.references])];
}
