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

/** Workflows on PostgreSQL. */
export interface DurableJob {
  readonly kind: "durable";
  /** Where the runs are made: directly, through a queue, each with a signal, or as one long run with a signal. */
  readonly work: "direct" | "queued" | "signalled" | "long";
  readonly runs: number;
  readonly steps: number;
  readonly concurrency: number;
}

/** What one process does. Its kind is the folder of its subjects. */
export type Job = AgentJob | RecordJob | ChainJob | DurableJob;

/** What one process cost. */
export interface Sample {
  /** User and system time of all its threads, after the warm-up. With PostgreSQL, the server's too. */
  readonly cpuMs: number;
  /** After the warm-up. */
  readonly wallMs: number;
  /** Over its whole life. */
  readonly peakMiB: number;
  /** From its start to its last output, as its parent saw it. */
  readonly totalMs: number;
  /** The size of its record, where it keeps one. */
  readonly bytes: number;
  /** What it cost to send a signal, in the sender's process alone. */
  readonly senderCpuMs: number;
}

/** One short run comes before the clock starts, so that no subject is charged for what it loads on first use. */
export const WARM_UP_STEPS = 2;
