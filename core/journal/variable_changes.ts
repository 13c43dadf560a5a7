import { type State, toVariables } from "../data/state.ts";
import { isRecord, type JsonObject, toJson } from "../util/json.ts";
import { applyPatch, canBePatched, diff, isWhole, type Patch } from "../util/patch.ts";

/** The variables that a tool or a step set, as they are recorded. */
export interface VariableChanges {
  readonly variables?: JsonObject;
  /** For those that mostly stayed as they were, such as a list that grew. */
  readonly patches?: readonly (readonly [name: string, Patch])[];
}

/** It throws unless `values` is an object of JSON values. */
export function packVariables(before: Pick<State, "variables">, values: unknown): VariableChanges {
  if (!isRecord(values) || "toJSON" in values) return { variables: toVariables(values) };
  const patches = Object.keys(values).filter((name) => canBePatched(values[name]))
    .map((name) => [name, diff(before.variables[name], values[name])] as const)
    .filter(([, patch]) => !isWhole(patch));
  if (!patches.length) return { variables: toVariables(values) };
  const patched = new Set(patches.map(([name]) => name));
  const whole = Object.entries(values).filter(([name]) => !patched.has(name));
  return {
    variables: toVariables(Object.fromEntries(whole)),
    patches: toJson(patches, "the variables") as unknown as typeof patches,
  };
}

export function unpackVariables(
  before: Pick<State, "variables">,
  { variables, patches }: VariableChanges,
): JsonObject | undefined {
  if (!patches) return variables;
  const patched = patches.map(([name, patch]) => [name, applyPatch(before.variables[name], patch)]);
  return { ...variables, ...Object.fromEntries(patched) };
}
