import type { Safety, StepContext } from "../../core/contracts/action.ts";
import {
  ConfigurationError,
  messageOf,
  ToolInvocationError,
  TroupeError,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import type { Answer } from "../../core/data/result.ts";
import { type Action, resultNeeded, type Work } from "../../core/engine/action.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import { forbiddenBy } from "../analysis/reach.ts";

/** What a step, an `effect` or an undo says about itself. With nothing, it is unsafe to repeat. */
type Declared = Safety & Pick<Work, "timeoutMs" | "retries" | "isOwn"> & { readonly undo?: unknown };

/** Code of the user's as the executor's work. It throws where a policy forbids it here. */
export function userWork(scope: Scope, declared: Declared | undefined, run: Work["run"]): Work {
  const forbidden = forbiddenBy(scope);
  if (forbidden) throw new WorkflowExecutionError(forbidden);
  return {
    safety: declared ?? {},
    timeoutMs: declared?.timeoutMs,
    retries: declared?.retries,
    isOwn: declared?.isOwn,
    run(context, attempt): unknown {
      scope.run.owner.expectBlocking();
      return run(context, attempt);
    },
  };
}

/** What such code throws fails its own step, whatever the error's code, unless `keepsCode`. */
export function userFailure(scope: Scope, cause: unknown, keepsCode = false): { error: TroupeError } {
  const isOurs = cause instanceof TroupeError && !(cause instanceof ToolInvocationError);
  if (isOurs && (keepsCode || cause.code === "state_invalid")) return { error: cause };
  const preface = isOurs ? "" : `The step "${scope.path.join(" > ")}" failed: `;
  return { error: new WorkflowExecutionError(preface + messageOf(cause), { cause }) };
}

/** Code whose result is one JSON value: an `effect`, or a step that a function workflow has in place. */
export function valueAction(
  scope: Scope,
  name: string,
  declared: Declared | undefined,
  run: (context: StepContext) => unknown,
  fingerprint: () => string,
): Action<{ value: Json }> {
  const action: Action<{ value: Json }> = {
    kind: "step",
    name,
    fingerprint,
    prepare: () => userWork(scope, declared, (context) => run(context)),
    check(_wait, answer): Promise<void> {
      if (answer.value === null && declared?.undo) throw resultNeeded(name);
      return checkValue(action, answer);
    },
    resultOf: (value) => ({ value: toJson(value, `the result of "${name}"`) }),
    failureOf: (cause) => userFailure(scope, cause, !declared),
  };
  return action;
}

/** Throws where what a person gives as an action's result cannot be one. */
export async function checkValue(action: Action<unknown>, { value }: Answer): Promise<void> {
  try {
    if (value !== undefined) await action.resultOf(value);
  } catch (cause) {
    throw new ConfigurationError(`The value cannot be the result of "${action.name}". ${messageOf(cause)}`, {
      cause,
    });
  }
}
