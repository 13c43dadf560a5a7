import type { Safety } from "../../core/contracts/tool.ts";
import { type ActionCompleted, fingerprintOf } from "../../core/engine/action.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import { keyPartOf } from "../../core/journal/keys.ts";
import type { DeclaredStep, StepContext } from "../../core/team/definition.ts";
import type { AsJson, Json } from "../../core/util/json.ts";
import { type KeysOf, requireKnownKeys } from "../../core/util/keys.ts";
import type { ActorLogic, AnyEventObject, Snapshot } from "../../core/util/xstate_types.ts";
import { fromEffect } from "../xstate/effect_logic.ts";
import { valueAction } from "./user_code.ts";

/** What an effect says about itself, as a declared step does. */
export interface EffectOptions extends Safety, Pick<DeclaredStep, "timeoutMs" | "retries"> {}

const EFFECT_KEYS: KeysOf<EffectOptions> = {
  idempotent: true,
  readOnly: true,
  timeoutMs: true,
  retries: true,
};

/**
 * Actor logic for outside work in a machine that is a workflow's step. Use it in place of `fromPromise`: its result,
 * which must be JSON, is recorded, so a resumed run does not do the work again. Work that began and did not succeed
 * waits for a person, unless `options` say that it is `idempotent` or `readOnly`.
 *
 * @example
 * ```ts
 * import { effect } from "@troupe/agents";
 *
 * export const ship = effect("ship", (order: string) => ({ parcel: `P-${order}` }));
 * ```
 */
export function effect<Input, Output>(
  name: string,
  perform: (input: Input, context: StepContext) => Output | Promise<Output>,
  options?: EffectOptions,
): ActorLogic<Snapshot<AsJson<Output>>, AnyEventObject, Input> {
  requireKnownKeys(options, EFFECT_KEYS, name);
  const logic = fromEffect<Input, ActionCompleted<{ value: Json }>, AsJson<Output>>(
    name,
    (input: Input, step) => {
      const scope = step.next(keyPartOf(name));
      const action = valueAction(
        scope,
        name,
        options,
        (context) => perform(input, context),
        () => fingerprintOrName(name, input),
      );
      return {
        scope,
        effect: actionEffect(scope, action),
        conclude: ({ data }) => data.result.value as AsJson<Output>,
      };
    },
  );
  return logic as ActorLogic<Snapshot<AsJson<Output>>, AnyEventObject, Input>;
}

/** An effect's input need not be JSON. */
function fingerprintOrName(name: string, input: unknown): string {
  try {
    return fingerprintOf(name, input);
  } catch {
    return fingerprintOf(name, null);
  }
}
