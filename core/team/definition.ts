import type { CodeWorkflow } from "../contracts/code.ts";
import type { AnyStep, Named, Step, StepFunction } from "../contracts/step.ts";
import type { AgentDefinition, Schema, Tool } from "../contracts/tool.ts";
import type { StepResult } from "../data/result.ts";
import type { State } from "../data/state.ts";
import type { Duration } from "../util/duration.ts";
import type { AnyActorLogic } from "../util/xstate_types.ts";

export type * from "../contracts/agent.ts";
export type * from "../contracts/step.ts";
export type { AgentDefinition, StepContext } from "../contracts/tool.ts";
export type {
  ApprovalPolicy,
  CallPolicy,
  FlowPolicy,
  Limits,
  MarkPolicy,
  Policy,
  ReachPolicy,
  Schedule,
  StoredBudget,
} from "./rules.ts";

/** What every workflow has. */
export interface WorkflowBase extends Named {
  /** Lets the server's users run it: all of them, or those for whose `labels` this CEL condition holds. */
  readonly expose?: boolean | string;
  /** Tools that all its agents get. */
  readonly tools?: readonly (string | Tool)[];
  /** When it fails, what was done inside it is undone, newest first. */
  readonly undo?: boolean;
  /** A run's variables must fit this before anything is spent. */
  readonly inputSchema?: Schema;
  /** Its message and variables may hold an outsider's words, as incoming email does. */
  readonly untrustedInput?: boolean;
  /** Its answer must fit this, and becomes its output. Without an answer, its variables must. */
  readonly outputSchema?: Schema;
}

/** A CEL expression, or a function whose result is recorded. */
export type Computed<T> = string | ((state: State) => T | Promise<T>);

/** One State through each step. */
export interface SequentialDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "sequential";
  /** In order. */
  readonly steps: readonly Step[];
}

/** Every step at once, on the same State. */
export interface ParallelDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "parallel";
  /** The branches. */
  readonly steps: readonly Step[];
  /** How their messages merge. Default: `timestamp`. */
  readonly order?: "timestamp" | "declared";
}

/** The steps, again and again. */
export interface LoopDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "loop";
  /** One pass. */
  readonly steps: readonly Step[];
  /** Tested after each pass. */
  readonly until?: Computed<boolean>;
  /** Passes. Default: 10. */
  readonly maxIterations?: number;
}

/** A way from one node to the next. */
export interface Edge {
  /** The node that has just run. */
  readonly from: Step;
  /** The next node, or `END`. */
  readonly to: Step;
  /** Without it, the edge is always taken. */
  readonly when?: Computed<boolean>;
  /** The edge is taken when its node fails, and only then. `vars.error` says why. */
  readonly onError?: boolean;
}

/** A function that picks the next node. */
export interface Router {
  /** The node that has just run. */
  readonly from: Step;
  /** Every node that it may pick, so that the graph can be checked and drawn. */
  readonly to: readonly Step[];
  /** Returns a node's name, or `END` or null to end the graph. */
  readonly route: (state: State) => string | null | Promise<string | null>;
}

/** Nodes, and conditions that lead from one to the next. */
export interface GraphDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "graph";
  /** The first node. */
  readonly entry: Step;
  /** After a node, the first of its edges that holds is taken. With none, the graph ends. */
  readonly edges: readonly (Edge | Router)[];
}

/** One step of a DAG. */
export interface DagStep {
  /** Its name among the DAG's steps. */
  readonly name: string;
  /** Default: whatever has the step's name. */
  readonly run?: Step;
  /** The steps that must complete first. */
  readonly needs?: readonly string[];
  /** Its message, as a template or a function. Default: the run's message and the needed steps' answers. */
  readonly input?:
    | string
    | ((state: State, steps: Readonly<Record<string, StepResult>>) => string | Promise<string>);
  /** Tools that this step's agents get. */
  readonly tools?: readonly (string | Tool)[];
}

/** Steps that start as soon as those they need are done. */
export interface DagDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "dag";
  /** In any order. */
  readonly steps: readonly DagStep[];
}

/** Agents that pass one conversation among themselves. */
export interface SwarmDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "swarm";
  /** Who holds a new conversation. Default: the first member. */
  readonly entry?: Step;
  /** The members. */
  readonly steps: readonly Step[];
}

/** One step for each element of a list. */
export interface MapDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "map";
  /** The list. */
  readonly over: Computed<readonly unknown[]>;
  /** Gets each element as its message, and as `vars.item`. */
  readonly run: Step;
  /** Default: 8. */
  readonly concurrency?: number;
  /** Default: 1,000. */
  readonly maxItems?: number;
  /** The variable that receives the results, in order. */
  readonly outputKey?: string;
}

/** A pause, for a time, until a signal comes or until a person answers. */
export interface WaitDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "wait";
  /** How long to wait. */
  readonly for?: Duration;
  /** The name of the signal to wait for. */
  readonly signal?: string;
  /** A template for what `publish` finds the wait by, such as `{{ vars.order }}`. */
  readonly key?: Computed<string>;
  /** A template for a question to ask a person. */
  readonly question?: Computed<string>;
  /** Answers to offer. */
  readonly choices?: readonly string[];
  /** With `approver`, the run's own user cannot answer the question. Default: `user`. */
  readonly of?: "user" | "approver";
  /** Without the signal or the answer by then, it fails with `wait_timeout`. */
  readonly timeout?: Duration;
  /** The signal's payload or the answer must fit this. */
  readonly schema?: Schema;
  /** The variable that receives the payload or the answer. */
  readonly outputKey?: string;
}

/** A workflow whose pattern comes from a plugin, with that pattern's keys. */
export interface CustomWorkflow extends WorkflowBase {
  /** The pattern's name. */
  readonly type: string;
  /** The pattern's own keys. */
  readonly [key: string]: unknown;
}

/** A function workflow, with its schemas under the keys that every workflow has. */
export interface CodeDefinition extends WorkflowBase, Pick<CodeWorkflow, "type" | "uses" | "run"> {}

/** Any of the built-in patterns. */
export type WorkflowDefinition =
  | SequentialDefinition
  | ParallelDefinition
  | LoopDefinition
  | GraphDefinition
  | DagDefinition
  | SwarmDefinition
  | MapDefinition
  | WaitDefinition
  | CodeDefinition;

/** A named function. */
export interface FunctionDefinition extends Named {
  /** Marks a function. */
  readonly type: "function";
  /** The work. */
  readonly run: StepFunction;
  /** What it says about itself, where it is a declared step. */
  readonly declared?: AnyStep;
}

/** A user's own machine, from a State to a State. */
export interface MachineDefinition extends Named {
  /** Marks a machine. */
  readonly type: "machine";
  /** It is replayed with the run, so it does its outside work through `effect`. */
  readonly logic: AnyActorLogic;
}

/** Anything that can be run. YAML and code both produce these. */
export type Definition = AgentDefinition | WorkflowDefinition | FunctionDefinition | MachineDefinition;
