import { cached } from "../util/cached.ts";
import type { Untyped } from "../contracts/action.ts";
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
const functionDefinition = cached((run: StepFunction): Definition => (
  { type: "function", name: run.name.replace(/[^\w-]/g, "_") || "function", run }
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
export function step<Input = Untyped, Output = Untyped, Deps = Untyped>(
  declared: DeclaredStep<Input, Output, Deps>,
): DeclaredStep<Input, Output, Deps> {
  return declared;
}

/** The definition of a step that is given itself, and not by name. */
export function definitionOf(step: Exclude<Step, string>): Definition {
  if (typeof step === "function") return functionDefinition(step);
  return "definition" in step ? step.definition as Definition : declaredDefinition(step);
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
