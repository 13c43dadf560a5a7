import type { State } from "../../core/data/state.ts";
import type { Completed } from "../../core/journal/entries.ts";
import type { WaitDefinition } from "../../core/team/definition.ts";
import type { Json } from "../../core/util/json.ts";
import { signalEffect } from "../steps/signal.ts";
import { timerEffect } from "../steps/timer.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";

/** The logic of a state in which a pattern waits for a time or a signal. */
export function waitLogic(until: Omit<WaitDefinition, "type" | "name">): EffectLogic<StepInput, State> {
  const { signal, timeout, schema, outputKey } = until;
  return fromEffect<StepInput, Completed<{ value?: Json }>, State>("wait", ({ state }, step) => {
    // A cycle of nothing but waits must end too.
    step.inherited.steps.take();
    const scope = step.next("wait");
    return {
      scope,
      effect: signal === undefined
        ? timerEffect(scope, until.for!)
        : signalEffect(scope, signal, timeout, schema),
      conclude({ data: { result: { value = null } } }): State {
        const next = state.with({ stepCount: state.stepCount + 1 });
        return outputKey === undefined ? next : next.setVariable(outputKey, value);
      },
    };
  });
}
