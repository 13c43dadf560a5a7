import type { NullWith, Typed, Untyped } from "../contracts/action.ts";
import type { CodeWorkflow, Use } from "../contracts/code.ts";
import type { InputOf } from "../contracts/schema.ts";
import type { StepOutput, StepReturn } from "../contracts/step.ts";
import type { Tool } from "../contracts/tool.ts";
import { keyPartOf } from "../journal/keys.ts";
import { cached } from "../util/cached.ts";
import type { AsJson } from "../util/json.ts";
import type {
  AnyStep,
  DeclaredStep,
  Definition,
  Step,
  StepFunction,
  WorkflowDefinition,
} from "./definition.ts";
import { frozen } from "./frozen.ts";

export const HANDOFF_PREFIX = "handoff_to_";
export const TRANSFER_PREFIX = "transfer_to_";
/** Parts a toolset's name from its tool's. */
export const TOOLSET_SEPARATOR = "__";

// Definitions are told apart by identity, so the same function or step must always give the same one.
export const START_PREFIX = "start_";

const declaredSteps = new WeakSet<object>();

export const codeDefinition: (workflow: CodeWorkflow) => Definition = cached((
  { input, output, ...rest }: CodeWorkflow,
) => ({ ...rest, ...input && { inputSchema: input }, ...output && { outputSchema: output } }));

const functionDefinition = cached((run: StepFunction): Definition => (
  { type: "function", name: keyPartOf(run.name) || "function", run }
));

const declaredDefinition = cached((declared: AnyStep): Definition => ({
  type: "function",
  name: declared.name,
  description: declared.description,
  run: (state, context) => declared.run(state, context) as ReturnType<StepFunction>,
  declared: frozen(declared),
}));

/**
 * Declares a step of a workflow. Like a tool, it is taken for unsafe to repeat unless it says otherwise.
 *
 * @example
 * ```ts
 * import { step } from "@troupe/agents";
 *
 * export const charge = step({
 *   name: "charge",
 *   idempotent: true,
 *   run: (state, { idempotencyKey }) => ({ receipt: `${state.variables.order}-${idempotencyKey}` }),
 *   undo: (_state, { result }) => console.log("Refunding", result.receipt),
 * });
 * ```
 */
export function step<
  Input = Untyped,
  Output = Untyped,
  Deps = Untyped,
  Result extends StepReturn = StepReturn,
  const Name extends string = string,
  Takes = unknown,
  Once = unknown,
>(
  declared: Omit<DeclaredStep<Input, Output, Deps>, "run"> & {
    readonly name: Name;
    readonly input?: Takes;
    readonly once?: Once;
    // As a condition, it is worked out before the function is read, so a returned "paid" still fits an enum.
    readonly run: unknown extends Output ? DeclaredStep<Input, unknown, Deps, Result>["run"]
      : DeclaredStep<Input, Output, Deps>["run"];
  },
):
  & DeclaredStep<Input, Output, Deps>
  & Typed<Name, InputOf<Takes, Input>, AsJson<StepOutput<Output, Result>> | NullWith<Once>> {
  declaredSteps.add(declared);
  return declared as DeclaredStep<Input, Output, Deps>;
}

/** The definition of an agent that `agent()` made. What a Troupe has built is actor logic too. */
export function looseAgentOf(step: Step): Definition | undefined {
  if (typeof step !== "object" || !("definition" in step) || "transition" in step) return undefined;
  return step.definition.type === "agent" ? step.definition as Definition : undefined;
}

/** Whether an object among a function's `uses` is a tool. A step can look just like one, but for how it was made. */
export function isToolObject(use: Use): use is Tool {
  if (typeof use !== "object" || declaredSteps.has(use) || "definition" in use || "type" in use) return false;
  return "description" in use && !("input" in use || "output" in use || "retries" in use);
}

/** The definition of a step that is given itself, and not by name. */
export function definitionOf(step: Exclude<Step, string>): Definition {
  if (typeof step === "function") return functionDefinition(step);
  if ("type" in step && step.type === "code") return codeDefinition(step);
  return "definition" in step ? step.definition as Definition : declaredDefinition(step as AnyStep);
}

export function nameOf(step: Step): string {
  return typeof step === "string" ? step : definitionOf(step).name;
}

export function isStep(value: unknown): value is Step {
  if (typeof value === "string" || typeof value === "function") return true;
  const { definition, run } = Object(value);
  return typeof definition?.type === "string" || typeof run === "function";
}

export function isWorkflow(definition: Definition): definition is WorkflowDefinition {
  return definition.type !== "agent" && definition.type !== "function" && definition.type !== "machine";
}
