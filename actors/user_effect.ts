import type { StepContext } from "../core/team/definition.ts";
import { ConfigurationError } from "../core/data/errors.ts";
import { toJson } from "../core/util/json.ts";
import { fromEffect } from "../core/engine/effect.ts";
import { type Completed, completed, type Recorded } from "../core/engine/entries.ts";
import { frameAround } from "../core/engine/step.ts";
import type { ActorLogic, AnyEventObject, Snapshot } from "../core/util/xstate_types.ts";
import { stepContext } from "./function.ts";

/**
 * Actor logic for outside work in a machine that is a workflow's step. Use it in place of `fromPromise`: its result,
 * which must be JSON, is recorded, so a resumed run does not do the work again. Interrupted work is done again.
 */
export function effect<Input, Output>(
  name: string,
  perform: (input: Input, context: StepContext) => Output | Promise<Output>,
): ActorLogic<Snapshot<Output>, AnyEventObject, Input> {
  const logic = fromEffect((input: Input, self) => {
    const scope = frameAround(self)?.scope.next(name.replace(/[^\w-]/g, "_"));
    if (!scope) {
      throw new ConfigurationError(
        `The effect "${name}" is outside any run. Make its machine a step with troupe.machine().`,
      );
    }
    const what = `the result of the effect "${name}"`;
    return {
      scope,
      perform: async (live) =>
        completed({ value: toJson(await perform(input, stepContext(scope, live)), what) }),
    };
  }, ({ data }: Recorded<Completed<{ value: unknown }>>) => data.result.value as Output);
  return logic as ActorLogic<Snapshot<Output>, AnyEventObject, Input>;
}
