import { messageOf, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { State } from "../../core/data/state.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import type { Computed } from "../../core/team/definition.ts";
import { bindingsOf, parseExpression } from "../../core/team/expression.ts";
import { digest } from "../../core/util/digest.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";

/** Something that a workflow works out from its State. */
export type Decision<T> = (state: State) => T | Promise<T>;

/**
 * Makes an effect of a decision, so that a resumed run keeps to the route that it took. A `pure` one, which
 * calls none of the user's code, is made again in a replay and compared.
 */
export function decisionLogic<T extends Json>(
  decision: Decision<T>,
  pure: boolean,
): EffectLogic<StepInput, T> {
  return fromEffect<StepInput, Completed<{ value: T }>, T>("decision", ({ state }, step) => {
    let made: Promise<T> | T | undefined;
    function hash(): string {
      try {
        return pure ? `route=${digest(JSON.stringify(made = decision(state)))}` : "";
      } catch {
        return "";
      }
    }
    return {
      scope: step.next("decision"),
      effect: { hash, perform: async () => completed({ value: await (made ?? decision(state)) }) },
      conclude: ({ data }) => data.result.value,
    };
  });
}

/** Turns CEL or a function into a decision whose errors name its `place`. CEL stays synchronous. */
export function compute<T>(
  computed: Computed<unknown>,
  place: string,
  accept: (value: unknown) => T,
): Decision<T> {
  const fail = (cause: unknown): never => {
    const source = typeof computed === "string" ? ` (${computed})` : "";
    const hint = /^No such key/.test(messageOf(cause)) ? ". Use has() to test for what may be missing." : "";
    throw new WorkflowExecutionError(`Cannot evaluate ${place}${source}: ${messageOf(cause)}${hint}`, {
      cause,
    });
  };
  if (typeof computed !== "string") {
    return (state) => (async () => accept(await computed(state)))().catch(fail);
  }
  const expression = parseExpression(computed);
  return (state) => {
    try {
      return accept(expression(bindingsOf(state)));
    } catch (cause) {
      return fail(cause);
    }
  };
}

export function condition(computed: Computed<boolean>, place: string): Decision<boolean> {
  return compute(computed, place, (value) => {
    if (typeof value === "boolean" || typeof computed !== "string") return Boolean(value);
    throw new TypeError(`it gives ${JSON.stringify(toJson(value, "it"))}, and not true or false`);
  });
}
