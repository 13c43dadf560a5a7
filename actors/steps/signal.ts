import type { Schema } from "../../core/contracts/tool.ts";
import { ConfigurationError, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { validate } from "../../core/team/schema.ts";
import { type Duration, timeAfter } from "../../core/util/duration.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import type { ActorLogic, AnyEventObject, Snapshot } from "../../core/util/xstate_types.ts";
import { fromEffect } from "../xstate/effect_logic.ts";

type Received = Completed<{ value: Json }>;

/**
 * Actor logic that waits for a signal, in a machine that is a workflow's step. Its output is the signal's payload.
 *
 * @example
 * ```ts
 * import { signal } from "@troupe/agents";
 * import { createMachine } from "xstate";
 *
 * export const delivery = createMachine({
 *   initial: "sent",
 *   states: {
 *     sent: { invoke: { src: signal("carrier"), onDone: "arrived" }, after: { 86_400_000: "lost" } },
 *     arrived: { type: "final" },
 *     lost: { type: "final" },
 *   },
 * });
 * ```
 */
export function signal<Payload = Json>(name: string): ActorLogic<Snapshot<Payload>, AnyEventObject, unknown> {
  const logic = fromEffect<unknown, Received, Payload>(name, (_input, step) => {
    const scope = step.next(`signal.${name.replace(/[^\w-]/g, "_")}`);
    return { scope, effect: signalEffect(scope, name), conclude: ({ data }) => data.result.value as Payload };
  });
  return logic as ActorLogic<Snapshot<Payload>, AnyEventObject, unknown>;
}

export function signalEffect(
  scope: Scope,
  name: string,
  timeout?: Duration,
  schema?: Schema,
): Effect<Received> {
  const tool = scope.path.at(-1)!;
  const waitUntil = (expiresAt?: string | null): WaitEntry =>
    waitFor(scope, { kind: "signal", tool, signal: name, expiresAt });
  const misfit = (problem: string): string =>
    `The payload of the signal "${name}" does not fit its schema. ${problem}`;
  return {
    async perform(): Promise<Received | WaitEntry> {
      const last = answeredWaits(scope).at(-1);
      if (!last) return waitUntil(timeAfter(timeout));
      const { expired, value = null } = last.answer;
      if (expired) {
        throw new WorkflowExecutionError(
          `"${tool}" waited ${timeout} for the signal "${name}", and it did not come.`,
          {
            code: "wait_timeout",
          },
        );
      }
      const checked = schema ? await validate(schema, value) : { value };
      if (checked.problem === undefined) return completed({ value: toJson(checked.value, "the payload") });
      scope.run.team.warn(`The run ${scope.run.id} skipped a signal. ${misfit(checked.problem)}`);
      return waitUntil(last.wait.expiresAt);
    },
    async check(_wait, { value = null }): Promise<void> {
      const problem = schema && (await validate(schema, value)).problem;
      if (problem !== undefined) throw new ConfigurationError(misfit(problem));
    },
    review: ({ signal }) =>
      signal === name ? undefined : {
        fits: true,
        reason: `"${tool}" now waits for the signal "${name}", but this run still needs "${signal}".`,
      },
  };
}
