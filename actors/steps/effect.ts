import type { Safety } from "../../core/contracts/tool.ts";
import type { Completed } from "../../core/engine/entries.ts";
import { fingerprintOf } from "../../core/engine/outcome.ts";
import type { DeclaredStep, StepContext } from "../../core/team/definition.ts";
import { type AsJson, toJson } from "../../core/util/json.ts";
import type { ActorLogic, AnyEventObject, Snapshot } from "../../core/util/xstate_types.ts";
import { fromEffect } from "../xstate/effect_logic.ts";
import { didWork, workEffect } from "./work.ts";
import { type KeysOf, requireKnownKeys } from "../../core/util/keys.ts";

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
 * which must be JSON, is recorded, so a resumed run does not do the work again. Interrupted work is done again,
 * unless `options` say that it is not idempotent: the run then waits for a person.
 *
 * @example
 * ```ts
 * import { effect } from "@troupe/agents";
 *
 * export const ship = effect("ship", (order: string) => ({ parcel: `P-${order}` }), { idempotent: false });
 * ```
 */
export function effect<Input, Output>(
  name: string,
  perform: (input: Input, context: StepContext) => Output | Promise<Output>,
  options?: EffectOptions,
): ActorLogic<Snapshot<AsJson<Output>>, AnyEventObject, Input> {
  requireKnownKeys(options, EFFECT_KEYS, name);
  const what = `the result of the effect "${name}"`;
  const logic = fromEffect<Input, Completed<{ value: unknown }>, AsJson<Output>>(
    name,
    (input: Input, step) => {
      const scope = step.next(name.replace(/[^\w-]/g, "_"));
      const effect = workEffect<Completed<{ value: unknown }>>(scope, {
        name,
        safety: options,
        timeoutMs: options?.timeoutMs,
        retries: options?.retries,
        fingerprint: () => fingerprintOrName(name, input),
        run: (context) => perform(input, context),
        outcomeOf: (value, doubt) => didWork(name, options, { value: toJson(value, what) }, doubt),
      });
      return { scope, effect, conclude: ({ data }) => data.result.value as AsJson<Output> };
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
