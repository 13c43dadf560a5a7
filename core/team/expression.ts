import type { Environment } from "@marcbachmann/cel-js";
import { messageOf } from "../data/errors.ts";
import type { Json } from "../util/json.ts";
import type { State } from "../data/state.ts";

/** The names that an expression may read. */
export type Bindings = Readonly<Record<string, unknown>>;

/** A parsed expression. It throws where it reads something that is missing. */
export type Expression = (bindings: Bindings) => Json;

export const STATE_NAMES: readonly string[] = ["vars", "input", "last", "steps", "labels"];
export const POLICY_NAMES: readonly string[] = ["args", "vars", "labels"];

export function bindingsOf(state: State, steps: State["steps"] = state.steps): Bindings {
  return { vars: state.variables, input: state.input, last: state.content, steps, labels: state.labels };
}

let cel: typeof import("@marcbachmann/cel-js") | undefined;

/** Must come before any expression is parsed. The checks that precede every run see to it. */
export async function loadCel(): Promise<void> {
  cel ??= await import("@marcbachmann/cel-js");
}

const environments = new Map<readonly string[], Environment>();

function environmentFor(names: readonly string[]): Environment {
  let environment = environments.get(names);
  if (environment) return environment;
  environment = new cel!.Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true });
  for (const name of names) environment.registerVariable(name, "dyn");
  // JSON has one kind of number, which CEL reads as a double. Without these, `vars.n + 1` would be an error.
  const arithmetic: Record<string, (a: number, b: number) => number> = {
    "+": (a, b) => a + b,
    "-": (a, b) => a - b,
    "*": (a, b) => a * b,
    "/": (a, b) => a / b,
    "%": (a, b) => a % b,
  };
  for (const [operator, apply] of Object.entries(arithmetic)) {
    const mixed = (a: unknown, b: unknown): number => apply(Number(a), Number(b));
    environment.registerOperator(`double ${operator} int: double`, mixed);
    environment.registerOperator(`int ${operator} double: double`, mixed);
  }
  environment.registerOperator("double % double: double", arithmetic["%"]);
  environments.set(names, environment);
  return environment;
}

/** Parses CEL over `names`. It throws a one-line error for bad syntax or an unknown name. */
export function parseExpression(source: string, names: readonly string[] = STATE_NAMES): Expression {
  const environment = environmentFor(names);
  const { valid, error } = environment.check(source);
  if (!valid) throw new SyntaxError(firstLine(error), { cause: error });
  const evaluate = environment.parse(source);
  return (bindings) => {
    try {
      return fromCel(evaluate(bindings));
    } catch (cause) {
      throw new Error(firstLine(cause), { cause });
    }
  };
}

function firstLine(error: unknown): string {
  return messageOf(error).split("\n")[0];
}

function fromCel(value: unknown): Json {
  if (typeof value === "boolean" || typeof value === "string") return value;
  return JSON.parse(
    JSON.stringify(value ?? null, (_key, each) => typeof each === "bigint" ? Number(each) : each),
  );
}
