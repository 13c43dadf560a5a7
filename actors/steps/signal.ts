import type { WaitForOptions } from "../../core/contracts/code.ts";
import type { Schema } from "../../core/contracts/schema.ts";
import { ConfigurationError, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Wait, WaitFields } from "../../core/data/result.ts";
import { Topic } from "../../core/engine/published.ts";
import type { Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { keyPartOf } from "../../core/journal/keys.ts";
import { toJsonSchema, validate } from "../../core/team/schema.ts";
import { timeAfter } from "../../core/util/duration.ts";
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
    const scope = step.next(`signal.${keyPartOf(name)}`);
    return { scope, effect: signalEffect(scope, name), conclude: ({ data }) => data.result.value as Payload };
  });
  return logic as ActorLogic<Snapshot<Payload>, AnyEventObject, unknown>;
}

export function signalEffect(
  scope: Scope,
  name: string,
  { timeout, schema, key }: Omit<WaitForOptions<unknown>, "key"> & { key?: () => string | Promise<string> } =
    {},
): Effect<Received> {
  const { run } = scope;
  const tool = scope.path.at(-1)!;
  const topicOf = (key: string): Topic => new Topic(run.store, run.subject, name, key);

  async function waitUntil(
    expiresAt: string | null | undefined,
    signalKey: string | undefined,
  ): Promise<WaitEntry> {
    const early = signalKey === undefined ? [] : await topicOf(signalKey).subscribe(run.id);
    for (const signal of early) await run.owner.others.tell(run.id, signal);
    return waitFor(scope, {
      kind: "signal",
      tool,
      signal: name,
      expiresAt,
      ...signalKey !== undefined && { signalKey },
      ...schema && describe(schema),
      after: run.journal.entries.length,
    });
  }

  /** A run stays signed up while anything in it may still wait for the key. */
  async function unsubscribe({ signalKey }: Wait): Promise<void> {
    const isAlone = run.dispatcher.open.size === 1;
    if (signalKey !== undefined && isAlone) await topicOf(signalKey).unsubscribe(run.id);
  }

  const misfit = (problem: string): string =>
    `The payload of the signal "${name}" does not fit its schema. ${problem}`;
  return {
    async perform(): Promise<Received | WaitEntry> {
      const last = answeredWaits(scope).at(-1);
      if (!last) return await waitUntil(timeAfter(timeout), key && checkKey(await key(), name));
      // The signal is used up by now, so a failure here would lose it. The next publisher tidies up.
      await unsubscribe(last.wait).catch(() => {});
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
      return await waitUntil(last.wait.expiresAt, last.wait.signalKey);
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

/** What a sender can check a payload against, with no replay. */
function describe(schema: Schema): Pick<WaitFields["signal"], "schema" | "refined"> {
  try {
    const described = toJsonSchema(schema);
    return { schema: described, ...described !== schema && { refined: true } };
  } catch {
    return { refined: true };
  }
}

/** A key that is empty, or a template that was not filled in, would be shared by runs that have nothing in common. */
function checkKey(key: unknown, name: string): string {
  if (typeof key === "string" && key) return key;
  throw new WorkflowExecutionError(
    `The key of the signal "${name}" must be text, and not ${JSON.stringify(key)}.`,
  );
}
