import type { Enclosures } from "../../core/contracts/command.ts";
import { WorkflowExecutionError } from "../../core/data/errors.ts";
import type { State } from "../../core/data/state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { Completed } from "../../core/journal/entries.ts";
import type { Computed, WaitDefinition } from "../../core/team/definition.ts";
import { bindingsOf } from "../../core/team/expression.ts";
import { parseTemplate } from "../../core/team/template.ts";
import type { Json } from "../../core/util/json.ts";
import { messageAt } from "../agent/context.ts";
import { questionEffect } from "../steps/question.ts";
import { signalEffect } from "../steps/signal.ts";
import { timerEffect } from "../steps/timer.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";

type Ended = Completed<{ value?: Json; enclosures?: Enclosures }>;

/** The logic of a state in which a pattern waits for a time, a signal or an answer. */
export function waitLogic(until: Omit<WaitDefinition, "type" | "name">): EffectLogic<StepInput, State> {
  const { signal, question, key, outputKey } = until;
  return fromEffect<StepInput, Ended, State>("wait", ({ state }, step) => {
    // A cycle of nothing but waits must end too.
    step.inherited.steps.take();
    const scope = step.next("wait");
    const filled = (text: Computed<string>) => (): string | Promise<string> => fill(text, state, scope);
    return {
      scope,
      effect: question !== undefined
        ? questionEffect(scope, filled(question), until)
        : signal !== undefined
        ? signalEffect(scope, signal, { ...until, key: key === undefined ? undefined : filled(key) })
        : timerEffect(scope, until.for!),
      conclude(
        { data: { result: { value = null, enclosures: { attachments, variables } = {} } }, ...entry },
      ): State {
        const sent = attachments ? [messageAt(state, entry, { role: "user", content: attachments })] : [];
        const next = state.with({
          stepCount: state.stepCount + 1,
          ...attachments && { messages: [...state.messages, ...sent] },
        });
        return next.withVariables({ ...variables, ...outputKey !== undefined && { [outputKey]: value } });
      },
    };
  });
}

/** A question with a hole in it misleads, and a key with one is shared by runs that have nothing in common. */
function fill(text: Computed<string>, state: State, { path }: Scope): string | Promise<string> {
  if (typeof text !== "string") return text(state);
  return parseTemplate(text)(bindingsOf(state), (name) => {
    throw new WorkflowExecutionError(`"${path.at(-1)}" needs ${name}, which is not set.`);
  });
}
