import type { Environment } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";
import { messageOf } from "../data/errors.ts";
import type { State } from "../data/state.ts";
import type { Json } from "../util/json.ts";
import { registerStringMethods, useStringMethods, withWrittenNames } from "./cel_strings.ts";

/** The names that an expression may read. */
export type Bindings = Readonly<Record<string, unknown>>;

/** A parsed expression. It throws where it reads something that is missing. */
export type Expression = (bindings: Bindings) => Json;

export const STATE_NAMES: readonly string[] = ["vars", "input", "last", "steps", "labels"];
export const POLICY_NAMES: readonly string[] = ["args", "vars", "labels"];

export const ACCEPT_NAMES: readonly string[] = [...POLICY_NAMES, "input"];

export function bindingsOf(state: State, steps: State["steps"] = state.steps): Bindings {
  return { vars: state.variables, input: state.input, last: state.content, steps, labels: state.labels };
}

let cel: typeof import("@marcbachmann/cel-js") | undefined;
let re2: typeof RE2JS | undefined;

/** Must come before any expression is parsed. The checks that precede every run see to it. */
export async function loadCel(): Promise<void> {
  cel ??= await import("@marcbachmann/cel-js");
  re2 ??= (await import("re2js")).RE2JS;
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
  registerStringMethods(environment, re2!);
  environments.set(names, environment);
  return environment;
}

/** Parses CEL over `names`. It throws a one-line error for bad syntax or an unknown name. */
export function parseExpression(source: string, names: readonly string[] = STATE_NAMES): Expression {
  const evaluate = compile(source, environmentFor(names));
  return (bindings) => {
    try {
      return fromCel(evaluate(toCel(bindings) as Bindings));
    } catch (cause) {
      throw new Error(firstLine(cause), { cause });
    }
  };
}

function compile(source: string, environment: Environment): (bindings: Bindings) => unknown {
  try {
    const parsed = environment.parse(source);
    useStringMethods(parsed.ast, re2!);
    const { valid, error } = parsed.check();
    if (!valid) throw error;
    return parsed;
  } catch (cause) {
    // cel-js limits nesting, but a long chain of operators overflows the stack.
    const why = cause instanceof RangeError ? "This expression is too long." : firstLine(cause);
    throw new SyntaxError(why, { cause });
  }
}

function firstLine(error: unknown): string {
  return withWrittenNames(messageOf(error).split("\n")[0]);
}

/**
 * cel-js tells a value's type by its `constructor`, so an object with a key of that name is given to it as a Map.
 * A state can be large, so only what an expression reads is looked at.
 */
function toCel(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Object.hasOwn(value, "constructor")) {
    return new Map(Object.entries(value).map(([key, member]) => [key, toCel(member)]));
  }
  const isList = Array.isArray(value);
  if (!isList && value.constructor && value.constructor !== Object) return value;
  // A proxy may not change what a frozen object holds.
  const target = Object.isExtensible(value) ? value : isList ? [...value] : { ...value };
  return new Proxy(target, { get: (from, key) => toCel(Reflect.get(from, key)) });
}

function fromCel(value: unknown): Json {
  if (typeof value === "boolean" || typeof value === "string") return value;
  return JSON.parse(JSON.stringify(value ?? null, (_key, each) => {
    if (each instanceof Map) return Object.fromEntries(each);
    return typeof each === "bigint" ? Number(each) : each;
  }));
}
