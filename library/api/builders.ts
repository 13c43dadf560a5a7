import type { Typed } from "../../core/contracts/action.ts";
import type { CodeWorkflow } from "../../core/contracts/code.ts";
import type { InputOf } from "../../core/contracts/schema.ts";
import type { Schema, Untyped } from "../../core/contracts/tool.ts";
import type { Content } from "../../core/data/message.ts";
import type {
  CustomWorkflow,
  DagDefinition,
  GraphDefinition,
  LoopDefinition,
  MapDefinition,
  ParallelDefinition,
  SequentialDefinition,
  Step,
  SwarmDefinition,
  WaitDefinition,
} from "../../core/team/definition.ts";
import type { Json, JsonInput } from "../../core/util/json.ts";
import type { AnyActorLogic } from "../../core/util/xstate_types.ts";
import type { AgentOptions, CheckedEdges, GraphEdge, OutputOfLast, OutputOfSchema } from "./inference.ts";
import type { Runnable } from "./runnable.ts";

/** A workflow's keys, but for those that its builder takes by position. */
export type WorkflowOptions<Workflow, Output = Schema | undefined, Input = Schema | undefined> =
  & Omit<Workflow, "type" | "name" | "steps" | "inputSchema" | "outputSchema">
  & { readonly inputSchema?: Input; readonly outputSchema?: Output };

/** Tells the compiler which variables an `inputSchema` asks for. It is not there at run time. */
export type TakesVariables<Input> = undefined extends Input ? unknown
  : { readonly "~variables"?: InputOf<Input, JsonInput> };

/** A runnable whose name the compiler knows, so that it can tell whether a function workflow has it among its `uses`. */
export type NamedRunnable<Name, Output = Untyped> = Runnable<
  Output,
  Name,
  Untyped,
  Json extends Output ? Untyped : Output
>;

/**
 * Declares agents and workflows in code. Each takes its name, as if the config declared it. A step may name what
 * is declared later, so mistakes are reported by `check` or at the first run.
 */
export interface Builders<Deps = Untyped> {
  /** A model with a prompt and tools. */
  agent<
    Output extends Schema | undefined = undefined,
    Args extends readonly unknown[] = readonly unknown[],
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    definition: AgentOptions<Output, Args, Deps> & { readonly name: Name; readonly inputSchema?: Input },
  ): Runnable<OutputOfSchema<Output>, Name, Content, OutputOfSchema<Output, string>> & TakesVariables<Input>;
  /** One State through each step. */
  sequential<
    const Steps extends readonly Step[],
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    steps: Steps,
    options?: WorkflowOptions<SequentialDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output, OutputOfLast<Steps>>> & TakesVariables<Input>;
  /** Every step at once, on the same State. */
  parallel<
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    steps: readonly Step[],
    options?: WorkflowOptions<ParallelDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output>> & TakesVariables<Input>;
  /** The steps, again and again. */
  loop<
    const Steps extends readonly Step[],
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    steps: Steps,
    options?: WorkflowOptions<LoopDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output, OutputOfLast<Steps>>> & TakesVariables<Input>;
  /** Nodes, and conditions or routers that lead from one to the next. */
  graph<
    const Edges extends readonly GraphEdge[],
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    options: WorkflowOptions<Omit<GraphDefinition, "edges">, Output, Input> & {
      readonly edges: Edges & CheckedEdges<Edges>;
    },
  ): NamedRunnable<Name, OutputOfSchema<Output>> & TakesVariables<Input>;
  /** Steps that start as soon as those they need are done. */
  dag<
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    steps: DagDefinition["steps"],
    options?: WorkflowOptions<DagDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output>> & TakesVariables<Input>;
  /** Agents that pass one conversation among themselves. */
  swarm<
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    members: readonly Step[],
    options?: WorkflowOptions<SwarmDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output>> & TakesVariables<Input>;
  /** One step for each element of a list. */
  map<
    Output extends Schema | undefined = undefined,
    const Name extends string = string,
    Input extends Schema | undefined = undefined,
  >(
    name: Name,
    options: WorkflowOptions<MapDefinition, Output, Input>,
  ): NamedRunnable<Name, OutputOfSchema<Output>> & TakesVariables<Input>;
  /** A pause, for a time, until a signal comes or until a person answers. */
  wait<const Name extends string>(name: Name, options: WorkflowOptions<WaitDefinition>): NamedRunnable<Name>;
  /** A workflow that is written as a function, with `workflow()`. */
  workflow<Name, Input, Output>(
    definition: CodeWorkflow & Typed<Name, Input, Output>,
  ): Runnable<Output, Name, Input, Output>;
  /** A workflow whose pattern comes from a plugin. */
  workflow(definition: CustomWorkflow): Runnable;
  /** Your own machine as a step. Its input is the State, and its output the next State or the variables to set. */
  machine<const Name extends string>(name: Name, logic: AnyActorLogic): NamedRunnable<Name>;
}
