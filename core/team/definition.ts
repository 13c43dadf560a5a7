import type { ModelSpec } from "../contracts/provider.ts";
import type { JsonObject } from "../util/json.ts";
import type { Duration } from "../util/duration.ts";
import type { Safety, Schema, Tool, UndoContext } from "../contracts/tool.ts";
import type { StepResult } from "../data/result.ts";
import type { State } from "../data/state.ts";
import type { AnyActorLogic } from "../util/xstate_types.ts";

/** What agents, workflows, functions and machines share. */
export interface Named {
  /** Letters, digits, `-` and `_`. */
  readonly name: string;
  /** Shown in listings, and to agents that may call it. */
  readonly description?: string;
}

/** When an agent's older history is summarised. */
export interface ContextSettings {
  /** User turns before a summary. Default: 20. */
  readonly maxTurns?: number;
  /** The latest turns, which stay as they are. Default: 5. */
  readonly keepTurns?: number;
  /** Default: three quarters of the model's window, or 100,000 where that is unknown. */
  readonly maxTokens?: number;
}

/** An agent's long-term memory. */
export interface MemorySettings {
  /** Agents with the same namespace share memories. Default: the agent's name. */
  readonly namespace?: string;
  /** How many memories join the context. Default: 5. */
  readonly maxResults?: number;
}

/** Planning before the first reply. */
export interface PlanningSettings {
  /** The method. */
  readonly type: "tree_of_thought";
  /** Branches proposed at each level. Default: 3. */
  readonly breadth?: number;
  /** Levels. Default: 2. */
  readonly depth?: number;
  /** Default: the agent's model. */
  readonly model?: ModelSpec;
}

/** A model with a prompt and tools. */
export interface AgentDefinition extends Named {
  /** Marks an agent. */
  readonly type: "agent";
  /** Its job title, shown beside the description. */
  readonly role?: string;
  /** A template. Default: `You are a helpful AI assistant.` */
  readonly systemPrompt?: string;
  /** Puts its name, its role and the run's start time before the prompt. */
  readonly identity?: boolean;
  /** Default: the team's model. */
  readonly model?: ModelSpec;
  /** Tried in order, once the model before has failed for good. */
  readonly fallback?: readonly ModelSpec[];
  /** Tools, or their names. An MCP server's name means all its tools. */
  readonly tools?: readonly (string | Tool)[];
  /** Those of its tools or servers that wait for a person. */
  readonly approval?: readonly string[];
  /** After this long, an approval or a question that nobody has answered is denied. */
  readonly approvalTimeout?: Duration;
  /** Model replies in one execution. Default: 10. */
  readonly maxIterations?: number;
  /** Agents and workflows, offered as the tools `handoff_to_<name>`. */
  readonly canCall?: readonly Step[];
  /** The answer is parsed as JSON and checked against this. */
  readonly outputSchema?: Schema;
  /** The variable that receives the answer. */
  readonly outputKey?: string;
  /** When its history is summarised. */
  readonly context?: ContextSettings;
  /** Folders of skills. */
  readonly skills?: readonly string[];
  /** Gives it long-term memory. */
  readonly memory?: boolean | MemorySettings;
  /** Files and folders for `search_knowledge`. */
  readonly knowledge?: readonly string[];
  /** Makes it plan first. */
  readonly planning?: PlanningSettings;
  /** Runs it through another framework. */
  readonly adapter?: string;
}

/** What every workflow has. */
export interface WorkflowBase extends Named {
  /** Tools that all its agents get. */
  readonly tools?: readonly (string | Tool)[];
  /** When it fails, what was done inside it is undone, newest first. */
  readonly undo?: boolean;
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

/** A pause, for a time or until a signal comes. */
export interface WaitDefinition extends WorkflowBase {
  /** The pattern. */
  readonly type: "wait";
  /** How long to wait. */
  readonly for?: Duration;
  /** The name of the signal to wait for. */
  readonly signal?: string;
  /** Without the signal by then, it fails with `wait_timeout`. */
  readonly timeout?: Duration;
  /** The signal's payload must fit this. */
  readonly schema?: Schema;
  /** The variable that receives the payload. */
  readonly outputKey?: string;
}

/** A workflow whose pattern comes from a plugin, with that pattern's keys. */
export interface CustomWorkflow extends WorkflowBase {
  /** The pattern's name. */
  readonly type: string;
  /** The pattern's own keys. */
  readonly [key: string]: unknown;
}

/** Any of the built-in patterns. */
export type WorkflowDefinition =
  | SequentialDefinition
  | ParallelDefinition
  | LoopDefinition
  | GraphDefinition
  | DagDefinition
  | SwarmDefinition
  | MapDefinition
  | WaitDefinition;

/** What a function gets besides the State. */
export interface StepContext {
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal;
  /** The same each time this visit of the step is tried. */
  readonly idempotencyKey: string;
  /** The run's id. */
  readonly runId: string;
  /** The run's user. */
  readonly userId: string | null;
}

/** What a function gives back: the next State, the variables to set, or nothing. */
export type StepReturn = State | Readonly<Record<string, unknown>> | void;

/** A function as a workflow step. It is recorded once it ends, and runs again if it was interrupted. */
export type StepFunction = (state: State, context: StepContext) => StepReturn | Promise<StepReturn>;

/** A function that says what it does to the world. Without `idempotent` or `readOnly`, it never runs twice unasked. */
// deno-lint-ignore no-explicit-any -- without a schema, variables have no static type
export interface DeclaredStep<Input = any, Output = any> extends Named, Safety {
  /** The variables must fit this before it runs. */
  readonly input?: Schema<Input>;
  /** The variables that it returns must fit this. */
  readonly output?: Schema<Output>;
  /** The longest that one attempt may take. Default: no limit. */
  readonly timeoutMs?: number;
  /** Further attempts after a failure, with the same `idempotencyKey`. Default: 0. */
  readonly retries?: number;
  /** The work. */
  run(state: StateWith<Input>, context: StepContext): StepOutput<Output> | Promise<StepOutput<Output>>;
  /** Takes back what `run` did. It gets the State that `run` got. */
  undo?(state: StateWith<Input>, context: UndoContext): unknown;
}

/** A State whose variables have a known type. */
export type StateWith<Variables> = unknown extends Variables ? State
  : State & { readonly variables: Variables };

/** What a declared step returns: anything that a function may, or else what its schema says. */
export type StepOutput<Output> = unknown extends Output ? StepReturn | object : Output;

/** A named function. */
export interface FunctionDefinition extends Named {
  /** Marks a function. */
  readonly type: "function";
  /** The work. */
  readonly run: StepFunction;
  /** What it says about itself, where it is a declared step. */
  readonly declared?: DeclaredStep;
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

/** A step of a workflow: a name, a function, a declared step, or something that the Troupe built. */
export type Step = string | StepFunction | DeclaredStep | { readonly definition: Definition };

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

/** A rule for the whole team. */
export type Policy = ApprovalPolicy | ReachPolicy;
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
}
