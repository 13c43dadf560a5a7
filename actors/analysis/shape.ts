import type { Definition } from "../../core/team/definition.ts";
import type { Problem } from "../../core/data/errors.ts";
import { isRecord } from "../../core/util/json.ts";

type Check = (value: unknown) => Problem | undefined;

function is(what: string, fits: (value: unknown) => boolean): Check {
  return (value) => fits(value) ? undefined : { message: `Expected ${what}.`, path: [] };
}

function optional(check: Check): Check {
  return (value) => value === undefined ? undefined : check(value);
}

function under(key: string | number, { message, path }: Problem): Problem {
  return { message, path: [key, ...path] };
}

function listOf(check: Check): Check {
  return (value) => {
    if (!Array.isArray(value)) return { message: "Expected a list.", path: [] };
    const index = value.findIndex(check);
    return index < 0 ? undefined : under(index, check(value[index])!);
  };
}

function having(checks: Record<string, Check>): Check {
  const keys = Object.keys(checks);
  return (value) => {
    if (!isRecord(value)) {
      return { message: `Expected an object with keys such as ${keys.join(", ")}.`, path: [] };
    }
    const key = keys.find((key) => checks[key](value[key]));
    return key === undefined ? undefined : under(key, checks[key](value[key])!);
  };
}

const isComputed = (value: unknown): boolean => typeof value === "string" || typeof value === "function";
const step = is(
  "a step: a name, a function, or something that the Troupe built",
  (value) => isComputed(value) || isRecord(Object(value).definition),
);
const steps = listOf(step);
const name = is("a name", (value) => typeof value === "string");
const names = optional(listOf(name));
const list = optional(is("a list", Array.isArray));
const target: Check = (value) => (Array.isArray(value) ? steps : step)(value);

const SHAPES: Record<Definition["type"], Check> = {
  agent: having({ tools: list, fallback: list, approval: names, canCall: optional(steps) }),
  sequential: having({ steps, tools: list }),
  parallel: having({ steps, tools: list }),
  loop: having({ steps, tools: list }),
  swarm: having({ steps, entry: optional(step), tools: list }),
  graph: having({ entry: step, edges: listOf(having({ from: step, to: target })), tools: list }),
  dag: having({
    steps: listOf(having({ name: name, run: optional(step), needs: names, tools: list })),
    tools: list,
  }),
  map: having({ over: is("a CEL expression or a function", isComputed), run: step, tools: list }),
  function: having({ run: is("a function", (value) => typeof value === "function") }),
  machine: having({ logic: is("XState actor logic", isRecord) }),
};

const verdicts = new WeakMap<Definition, Problem | undefined>();

/** What untyped code has left out of a definition. No other check can read one that has such a mistake. */
export function shapeMistake(definition: Definition): Problem | undefined {
  if (verdicts.has(definition)) return verdicts.get(definition);
  const verdict = Object.hasOwn(SHAPES, definition.type)
    ? SHAPES[definition.type](definition)
    : { message: `Expected one of ${Object.keys(SHAPES).join(", ")}.`, path: ["type"] };
  verdicts.set(definition, verdict);
  return verdict;
}
