import type { Schema } from "../../core/contracts/tool.ts";
import type { State } from "../../core/data/state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { type Completed, completed, type Recorded } from "../../core/journal/entries.ts";
import { isInside } from "../../core/journal/keys.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { outputInvalid, readOutput } from "../agent/output.ts";
import type { Changes } from "../steps/function.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";

/** Checks what a workflow ends with against its output schema. */
export function outputLogic(name: string, schema: Schema): EffectLogic<StepInput, State> {
  return fromEffect<StepInput, Completed<{ value: Json }>, State>("output", ({ state }, step) => ({
    scope: step.next("output"),
    effect: {
      async perform(): Promise<Completed<{ value: Json }>> {
        let problem: string | undefined;
        const isReturned = step.visit!.definition.type === "code";
        for (
          const text of isReturned
            ? [JSON.stringify(state.output)]
            : candidates(state, returnedLast(step, state), schema)
        ) {
          const { output = null, invalid } = await readOutput(schema, text);
          if (invalid === undefined) return completed({ value: output });
          problem ??= invalid;
        }
        throw outputInvalid(name, problem!);
      },
    },
    conclude: ({ data }) => state.with({ output: data.result.value }),
  }));
}

/** What may be the output, as JSON, the likeliest first. A last step that only logs must not hide the answer. */
function candidates({ output, content, variables }: State, returned: JsonObject, schema: Schema): string[] {
  const names = Object.keys(returned);
  const last = names.length ? [JSON.stringify(returned)] : [];
  const kept = [declaredIn(schema, variables), variables].map((each) => JSON.stringify(each));
  if (output === null && !content) return [...kept, ...last];
  const answer = output === null ? content : JSON.stringify(output);
  const isMeant = names.some((name) => Object.hasOwn(Object(toJsonSchema(schema).properties), name));
  return isMeant ? [...last, answer, ...kept] : [answer, ...last];
}

/** A server's users see the output, so it takes only the variables that its schema names. */
function declaredIn(schema: Schema, variables: JsonObject): JsonObject {
  const { properties, additionalProperties } = toJsonSchema(schema);
  if (!properties || additionalProperties !== undefined) return variables;
  return Object.fromEntries(
    Object.entries(variables).filter(([name]) => Object.hasOwn(Object(properties), name)),
  );
}

/** The variables that a workflow's last step set, where that was a function and gave no answer. */
function returnedLast({ run, key }: Scope, { variables }: State): JsonObject {
  const last = (run.journal.entries as Recorded[]).findLast((entry) =>
    (entry.type === "action.completed" || entry.type === "model.completed") && isInside(entry.key, key)
  );
  const changes = last?.type === "action.completed" && last.data.kind === "step"
    ? last.data.result as Changes
    : {};
  const names = [...Object.keys(changes.variables ?? {}), ...changes.patches?.map(([name]) => name) ?? []];
  const kept = changes.answer ? [] : names.filter((name) => Object.hasOwn(variables, name));
  return Object.fromEntries(kept.map((name) => [name, variables[name]]));
}
