import type { JsonObject } from "../util/json.ts";

/** Limits on a whole run, at every depth. */
export interface Limits {
  /** Agent replies plus functions. Default: 100. */
  readonly maxSteps?: number;
  /** Hand-offs inside one another. Default: 3. */
  readonly maxDepth?: number;
  /** Refuses a hand-off to one of the callers. Default: true. */
  readonly cycleDetection?: boolean;
  /** Default: 30,000. */
  readonly toolTimeoutMs?: number;
  /** Characters of a tool's result. Default: 100,000. */
  readonly maxToolOutput?: number;
  /** Active time, without waits for a person. */
  readonly timeoutMs?: number;
  /** Input plus output tokens. */
  readonly tokens?: number;
  /** Dollars. */
  readonly costUsd?: number;
}

/** Makes a tool wait for a person, whoever calls it. */
export interface ApprovalPolicy {
  /** A tool's or an MCP server's name. */
  readonly tool: string;
  /** What it requires. */
  readonly requires: "approval";
  /** CEL over `args` and `vars`. One that cannot be evaluated counts as true. */
  readonly when?: string;
}

/** A claim that is proved before anything runs. */
export interface ReachPolicy {
  /** An agent or workflow. */
  readonly from: string;
  /** A tool, server, agent or workflow that no step, hand-off or transfer leads it to. */
  readonly neverReaches: string;
}

/** Says when and how often a tool may run in one run. A call that would break it is refused. */
export interface CallPolicy {
  /** A tool's name, or an MCP server's for all its tools together. */
  readonly tool: string;
  /** It runs only once this tool has succeeded. */
  readonly after?: string;
  /** The most calls. One in doubt counts, and one that failed does not. */
  readonly atMost?: number;
  /** An approval is a policy of its own. */
  readonly requires?: never;
  /** As is its condition. */
  readonly when?: never;
}

/** Says of a tool, a server or a step what it has not said of itself. */
export interface MarkPolicy {
  /** Its name. A policy on one tool goes before one on its server. */
  readonly tool: string;
  /** Its result may hold an outsider's words. */
  readonly untrusted?: boolean;
  /** Its result may hold what must not leave. */
  readonly private?: boolean;
  /** Its arguments can reach an outsider, though it is `readOnly`. */
  readonly sends?: boolean;
  /** Lets calls run unasked after untrusted text: all, or those for which this CEL holds. */
  readonly acceptsUntrusted?: boolean | string;
}

/** A claim that is proved before anything runs. A call that would break it all the same is refused. */
export interface FlowPolicy {
  /** A source of untrusted text: a tool, a server, a step, a remote agent, or `input`. */
  readonly from: string;
  /** A tool, a server or a step that nothing which has read that text can use. */
  readonly neverFlowsTo: string;
}

/** A rule for the whole team. */
export type Policy = ApprovalPolicy | ReachPolicy | CallPolicy | MarkPolicy | FlowPolicy;

export function isMarkPolicy(policy: Policy): policy is MarkPolicy {
  return "untrusted" in policy || "private" in policy || "sends" in policy || "acceptsUntrusted" in policy;
}

export function isApprovalPolicy(policy: Policy): policy is ApprovalPolicy {
  return "tool" in policy && !isCallPolicy(policy) && !isMarkPolicy(policy);
}

/** Whether a policy is about the order or the number of calls. */
export function isCallPolicy(policy: Policy): policy is CallPolicy {
  return "after" in policy || "atMost" in policy;
}

/** Starts a run at the times that a cron line gives. */
export interface Schedule {
  /** Unique among the schedules. */
  readonly name: string;
  /** Five fields, or six with seconds first. */
  readonly cron: string;
  /** An IANA name, such as `Europe/Berlin`. Default: UTC. */
  readonly timezone?: string;
  /** The agent or workflow. */
  readonly run: string;
  /** Each run's message. */
  readonly message?: string;
  /** Each run's variables. */
  readonly variables?: JsonObject;
  /** Workers take runs of a higher priority first. Default: 0. */
  readonly priority?: number;
}

/** A limit that holds across runs, restarts and machines. It has `costUsd` or `tokens`. */
export interface StoredBudget {
  /** Unique among the budgets. What is spent is kept under it. */
  readonly name: string;
  /** Gives each user, or each value of a label, an account of its own. Runs that lack it share one. */
  readonly per?: "user" | `labels.${string}`;
  /** Starts again each day or month, in UTC. Default: never. */
  readonly period?: "day" | "month";
  /** Dollars. */
  readonly costUsd?: number;
  /** Input plus output tokens. */
  readonly tokens?: number;
}
