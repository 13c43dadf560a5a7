import type { Schema } from "../../core/contracts/tool.ts";
import type { State } from "../../core/data/state.ts";
import { type Completed, completed } from "../../core/engine/entries.ts";
import type { Json } from "../../core/util/json.ts";
import { outputInvalid, readOutput } from "../agent/output.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";

/** Checks what a workflow ends with against its output schema: its output, else its answer, else its variables. */
export function outputLogic(name: string, schema: Schema): EffectLogic<StepInput, State> {
  return fromEffect<StepInput, Completed<{ value: Json }>, State>("output", ({ state }, step) => ({
    scope: step.next("output"),
    effect: {
      async perform(): Promise<Completed<{ value: Json }>> {
        const isText = state.output === null && state.content !== "";
        const { output = null, invalid } = await readOutput(
          schema,
          isText ? state.content : JSON.stringify(state.output ?? state.variables),
        );
        if (invalid !== undefined) throw outputInvalid(name, invalid);
        return completed({ value: output });
      },
    },
    conclude: ({ data }) => state.with({ output: data.result.value }),
  }));
}
