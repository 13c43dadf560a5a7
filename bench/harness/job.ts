import type { Api } from "../subjects/contract.ts";
import type { Script } from "../task.ts";

/** Conversations with the mock. */
export interface AgentJob {
  readonly kind: "agent";
  readonly api: Api;
  readonly script: Script;
  readonly runs: number;
  /** Whether the caller reads the text as it streams. */
  readonly streamed?: boolean;
  /** Whether the runs start together, or one after another. */
  readonly concurrent?: boolean;
  /** Whether to leave out the warm-up. */
  readonly cold?: boolean;
}

export interface RecordJob {
  readonly kind: "record";
  readonly steps: number;
}

export interface ChainJob {
  readonly kind: "chain";
  readonly nodes: number;
}

/** What one process does. Its kind is the folder of its subjects. */
export type Job = AgentJob | RecordJob | ChainJob;

/** What one process cost. */
export interface Sample {
  /** User and system time of all its threads, after the warm-up. */
  readonly cpuMs: number;
  /** After the warm-up. */
  readonly wallMs: number;
  /** Over its whole life. */
  readonly peakMiB: number;
  /** From its start to its last output, as its parent saw it. */
  readonly totalMs: number;
  /** The size of its record, where it keeps one. */
  readonly bytes: number;
}

/** One short run comes before the clock starts, so that no subject is charged for what it loads on first use. */
export const WARM_UP_STEPS = 2;
