import { z } from "zod";
import { describeRange, inRange, nameMistake } from "../../core/config/ranges.ts";
import type { Key, KeyBuilder, Pattern } from "../../core/contracts/pattern.ts";
import type { Schema, Tool } from "../../core/contracts/tool.ts";
import type { Router, WorkflowBase, WorkflowDefinition } from "../../core/team/definition.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import { isStep } from "../../core/team/steps.ts";
import { parseDuration } from "../../core/util/duration.ts";
import type { KeysOf } from "../../core/util/keys.ts";
import { camelCase, snakeCase } from "../../core/util/wire.ts";
import type { Inspector } from "./inspector.ts";
import type { Path } from "./links.ts";

/** Checks a value of the right shape, and reports what is wrong with it. */
type ValueCheck<Value> = (inspector: Inspector, path: Path, value: Value) => void;

const LIST = "Expected a list.";
const STEP = "Expected a step: a name, a function, or something that the Troupe built.";

const ROUTER_KEYS: KeysOf<Router> = { from: true, to: true, route: true };

const isComputed = (value: unknown): boolean => typeof value === "string" || typeof value === "function";

/** zod knows where a value stands only once it has an issue, so each value to check leaves one that holds its check. */
function checked<Value>(schema: z.ZodType<Value>, check: ValueCheck<Value>): z.ZodType {
  return schema.superRefine((value, context) => {
    context.addIssue({
      code: "custom",
      continue: true,
      params: { check: (inspector: Inspector, path: Path) => check(inspector, path, value) },
    });
  });
}

function objectOf(keys: Readonly<Record<string, Key>>): z.ZodType {
  const shape = Object.fromEntries(
    Object.entries(keys).map(([key, schema]) => [camelCase(key), schema as z.ZodType]),
  );
  const expected = `Expected an object with keys such as ${Object.keys(shape).join(", ")}.`;
  const known = Object.fromEntries(Object.keys(shape).map((key) => [key, true as const]));
  return checked(z.looseObject(shape, expected), (inspector, path, value) => {
    // In code, an edge may be a router, which has a function that no file can give.
    const isRouter = "to" in known && typeof value.route === "function";
    inspector.keys(path, value, isRouter ? ROUTER_KEYS : known);
  });
}

/** A pattern's keys as code gives them, where a step or an expression can be a function, and a router has several ends. */
const KEYS: KeyBuilder = {
  step: () => z.custom((value) => isStep(value) || (Array.isArray(value) && value.every(isStep)), STEP),
  steps: () => z.array(z.custom(isStep, STEP), LIST),
  expression: () =>
    checked(
      z.custom(isComputed, "Expected a CEL expression or a function."),
      (inspector, path, value) => inspector.expression(path, value),
    ),
  template: () =>
    checked(
      z.custom(isComputed, "Expected a template or a function."),
      (inspector, path, value) => inspector.template(path, value),
    ),
  text: () => z.string("Expected text."),
  texts: () => z.array(z.string("Expected a name."), LIST),
  name: () =>
    checked(
      z.string("Expected a name."),
      (inspector, path, value) => inspector.report(path, nameMistake(value)),
    ),
  tools: () =>
    checked(
      z.array(z.custom<string | Tool>(), LIST),
      (inspector, path, value) => inspector.tools(path, value),
    ),
  number: (range) =>
    checked(
      z.custom((value) => value !== undefined, `Expected ${describeRange(range)}.`),
      (inspector, path, value) => {
        if (value !== null && !inRange(value, range)) inspector.outOfRange(path, value, range);
      },
    ),
  flag: () => z.boolean("Expected true or false."),
  choice: (words) => z.enum(words, `Expected one of ${words.join(", ")}.`),
  duration: () =>
    checked(
      z.custom((value) => value !== undefined, "Expected a duration."),
      (inspector, path, value) => inspector.attempt(path, () => parseDuration(value)),
    ),
  data: () =>
    checked(
      z.custom<Schema>((value) => Object(value) === value, "Expected an object."),
      (inspector, path, value) => inspector.attempt(path, () => toJsonSchema(value)),
    ),
  list: (keys) => z.array(objectOf(keys), LIST),
};

/** Building a schema takes far longer than using it, and a team may have thousands of workflows. */
const schemas = new WeakMap<Pattern, z.ZodType>();

const CHECKED_ELSEWHERE = z.unknown().optional();

const COMMON: Record<keyof WorkflowBase | "type", Key> = {
  type: CHECKED_ELSEWHERE,
  name: CHECKED_ELSEWHERE,
  description: CHECKED_ELSEWHERE,
  expose: CHECKED_ELSEWHERE,
  untrustedInput: KEYS.flag("").optional(),
  tools: KEYS.tools("").optional(),
  undo: KEYS.flag("").optional(),
  inputSchema: KEYS.data("").optional(),
  outputSchema: KEYS.data("").optional(),
};

/** Checks a workflow's shape against its pattern's schema. Where that fits, it gives the function that checks the values. */
export function readKeys(
  inspector: Inspector,
  workflow: WorkflowDefinition,
  pattern: Pattern,
  at: Path,
): (() => void) | void {
  if (!schemas.has(pattern)) schemas.set(pattern, objectOf({ ...pattern.schema(KEYS), ...COMMON }));
  const issues = (schemas.get(pattern)!.safeParse(workflow).error?.issues ?? []).map((issue) => ({
    path: [...at, ...issue.path.map((key) => typeof key === "number" ? key : snakeCase(String(key)))],
    message: issue.message,
    check: issue.code === "custom" ? issue.params?.check : undefined,
  }));
  const misshapen = issues.find(({ check }) => !check);
  if (misshapen) return inspector.report(misshapen.path, misshapen.message);
  return () => issues.forEach(({ check, path }) => check(inspector, path));
}
