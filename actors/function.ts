import type { FunctionDefinition, StepContext, StepReturn } from "../core/team/definition.ts";
import { type Json, type JsonObject, toJson } from "../core/util/json.ts";
import type { Message } from "../core/data/message.ts";
import { type EffectLogic, fromEffect } from "../core/engine/effect.ts";
import { type Completed, completed, type Recorded } from "../core/engine/entries.ts";
import type { Live } from "../core/engine/request.ts";
import { idempotencyKeyOf, type Scope } from "../core/engine/scope.ts";
import type { Frame } from "../core/engine/step.ts";
import { changedVariables, State, toVariables } from "../core/data/state.ts";

/** What a function changed. Recording whole States would make a journal quadratic. */
interface Changes {
  readonly variables?: JsonObject;
  readonly unset?: readonly string[];
  /** How many of the messages stay, where not all do. */
  readonly kept?: number;
  readonly messages?: readonly Message[];
  readonly answer?: { readonly content: string; readonly output: Json };
}

export function functionLogic({ run }: FunctionDefinition): EffectLogic<Frame, State> {
  return fromEffect(({ state, scope }: Frame) => {
    scope.inherited.steps.take();
    return {
      scope,
      perform: async (live) => completed(changesOf(state, await run(state, stepContext(scope, live)))),
    };
  }, ({ data }: Recorded<Completed<Changes>>, { state }) => apply(state, data.result));
}

export function stepContext({ run, key }: Scope, live: Live): StepContext {
  return {
    get signal(): AbortSignal {
      return live.signal;
    },
    get idempotencyKey(): string {
      return idempotencyKeyOf(run.id, key);
    },
    runId: run.id,
    userId: run.userId,
  };
}

function changesOf(before: State, after: StepReturn): Changes {
  if (after === undefined || after === null || after === before) return {};
  if (!(after instanceof State)) return { variables: toVariables(after) };
  const differs = before.messages.findIndex((message, index) => message !== after.messages[index]);
  const unset = Object.keys(before.variables).filter((name) => !Object.hasOwn(after.variables, name));
  const { content, output } = after;
  return toJson({
    variables: changedVariables(before, after),
    unset: unset.length ? unset : undefined,
    kept: differs < 0 ? undefined : differs,
    messages: after.messages.slice(differs < 0 ? before.messages.length : differs),
    answer: content === before.content && output === before.output ? undefined : { content, output },
  }, "the State that the function returned") as Changes;
}

function apply(state: State, { variables, unset, kept, messages, answer }: Changes): State {
  const rest = unset ? Object.entries(state.variables).filter(([name]) => !unset.includes(name)) : undefined;
  return state.with({
    ...answer,
    stepCount: state.stepCount + 1,
    ...(variables && { variables: { ...(rest ? Object.fromEntries(rest) : state.variables), ...variables } }),
    ...(messages && { messages: [...state.messages.slice(0, kept), ...messages] }),
    // A summary stands for messages by their places, so it goes when they are rewritten.
    ...(kept !== undefined && { compaction: undefined }),
  });
}
