import type {
  AgentDefinition,
  CustomWorkflow,
  DagDefinition,
  Definition,
  GraphDefinition,
  LoopDefinition,
  MapDefinition,
  ParallelDefinition,
  SequentialDefinition,
  Step,
  SwarmDefinition,
  WaitDefinition,
} from "../../core/team/definition.ts";
import type { AnyActorLogic } from "../../core/util/xstate_types.ts";
import type { AgentOptions } from "./language_models.ts";
import type { Runnable } from "../embedding/types.ts";

/** A workflow's keys, but for those that its builder takes by position. */
export type WorkflowOptions<Workflow> = Omit<Workflow, "type" | "name" | "steps">;

/**
 * Declares agents and workflows in code. Each takes its name, as if the config declared it. A step may name what
 * is declared later, so mistakes are reported by `check` or at the first run.
 */
export interface Builders {
  /** A model with a prompt and tools. */
  agent(definition: AgentOptions): Runnable;
  /** One State through each step. */
  sequential(name: string, steps: readonly Step[], options?: WorkflowOptions<SequentialDefinition>): Runnable;
  /** Every step at once, on the same State. */
  parallel(name: string, steps: readonly Step[], options?: WorkflowOptions<ParallelDefinition>): Runnable;
  /** The steps, again and again. */
  loop(name: string, steps: readonly Step[], options?: WorkflowOptions<LoopDefinition>): Runnable;
  /** Nodes, and conditions or routers that lead from one to the next. */
  graph(name: string, options: WorkflowOptions<GraphDefinition>): Runnable;
  /** Steps that start as soon as those they need are done. */
  dag(name: string, steps: DagDefinition["steps"], options?: WorkflowOptions<DagDefinition>): Runnable;
  /** Agents that pass one conversation among themselves. */
  swarm(name: string, members: readonly Step[], options?: WorkflowOptions<SwarmDefinition>): Runnable;
  /** One step for each element of a list. */
  map(name: string, options: WorkflowOptions<MapDefinition>): Runnable;
  /** A pause, for a time or until a signal comes. */
  wait(name: string, options: WorkflowOptions<WaitDefinition>): Runnable;
  /** A workflow whose pattern comes from a plugin. */
  workflow(definition: CustomWorkflow): Runnable;
  /** Your own machine as a step. Its input is the State, and its output the next State or the variables to set. */
  machine(name: string, logic: AnyActorLogic): Runnable;
}

export function buildersOf(declare: (definition: Definition) => Runnable): Builders {
  return {
    agent: (definition) => declare({ ...definition, type: "agent" } as AgentDefinition),
    sequential: (name, steps, options) => declare({ ...options, type: "sequential", name, steps }),
    parallel: (name, steps, options) => declare({ ...options, type: "parallel", name, steps }),
    loop: (name, steps, options) => declare({ ...options, type: "loop", name, steps }),
    graph: (name, options) => declare({ ...options, type: "graph", name }),
    dag: (name, steps, options) => declare({ ...options, type: "dag", name, steps }),
    swarm: (name, steps, options) => declare({ ...options, type: "swarm", name, steps }),
    map: (name, options) => declare({ ...options, type: "map", name }),
    wait: (name, options) => declare({ ...options, type: "wait", name }),
    workflow: (definition) => declare(definition as unknown as Definition),
    machine: (name, logic) => declare({ type: "machine", name, logic }),
  };
}
