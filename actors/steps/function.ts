import type { Schema } from "../../core/contracts/tool.ts";
import { StateValidationError } from "../../core/data/errors.ts";
import type { Message } from "../../core/data/message.ts";
import { changedVariables, State } from "../../core/data/state.ts";
import type { Completed } from "../../core/engine/entries.ts";
import { fingerprintOf } from "../../core/engine/outcome.ts";
import { packVariables, unpackVariables, type VariableChanges } from "../../core/engine/variable_changes.ts";
import type { FunctionDefinition, StepContext } from "../../core/team/definition.ts";
import { validate } from "../../core/team/schema.ts";
import { type Json, type JsonObject, toJson } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { didWork, workEffect } from "./work.ts";

/** What a function changed. Recording whole States would make a journal quadratic. */
export interface Changes extends VariableChanges {
  readonly unset?: readonly string[];
  /** How many of the messages stay, where not all do. */
  readonly kept?: number;
  readonly messages?: readonly Message[];
  readonly answer?: { readonly content: string; readonly output: Json };
}

export function functionLogic(definition: FunctionDefinition): EffectLogic<StepInput, State> {
  const { name, declared } = definition;

  async function runChecked(state: State, context: StepContext): Promise<unknown> {
    const input = await check(
      declared!.input!,
      state.variables,
      `The variables do not fit the input of "${name}".`,
    );
    return await definition.run(state.with({ variables: { ...state.variables, ...input } }), context);
  }

  async function changesChecked(state: State, returned: unknown): Promise<Changes> {
    const given = returned instanceof State ? changedVariables(state, returned) : returned ?? {};
    const output = await check(declared!.output!, given, `The result of "${name}" does not fit its output.`);
    return changesOf(state, returned instanceof State ? returned : output);
  }

  return fromEffect<StepInput, Completed<Changes>, State>(name, ({ state }, scope) => {
    scope.inherited.steps.take();
    const effect = workEffect<Completed<Changes>>(scope, {
      name,
      safety: declared,
      timeoutMs: declared?.timeoutMs,
      retries: declared?.retries,
      fingerprint: () => fingerprintOf(name, state.variables),
      run: (context) => declared?.input ? runChecked(state, context) : definition.run(state, context),
      outcomeOf: (returned, doubt) =>
        declared?.output
          ? changesChecked(state, returned).then((changes) => didWork(name, declared, changes, doubt))
          : didWork(name, declared, changesOf(state, returned), doubt),
    });
    return { scope, effect, conclude: ({ data }) => apply(state, data.result) };
  });
}

async function check(schema: Schema, value: unknown, preface: string): Promise<JsonObject> {
  const checked = await validate(schema, value);
  if (checked.problem !== undefined) throw new StateValidationError(`${preface} ${checked.problem}`);
  return checked.value as JsonObject;
}

function changesOf(before: State, after: unknown): Changes {
  if (after === undefined || after === null || after === before) return {};
  if (!(after instanceof State)) return packVariables(before.variables, after);
  const differs = before.messages.findIndex((message, index) => message !== after.messages[index]);
  const unset = Object.keys(before.variables).filter((name) => !Object.hasOwn(after.variables, name));
  const { content, output } = after;
  return toJson({
    ...packVariables(before.variables, changedVariables(before, after)),
    unset: unset.length ? unset : undefined,
    kept: differs < 0 ? undefined : differs,
    messages: after.messages.slice(differs < 0 ? before.messages.length : differs),
    answer: content === before.content && output === before.output ? undefined : { content, output },
  }, "the State that the function returned") as Changes;
}

function apply(state: State, changes: Changes): State {
  const { unset, kept, messages, answer } = changes;
  const variables = changes.variables && unpackVariables(state.variables, changes);
  const rest = unset &&
    Object.fromEntries(Object.entries(state.variables).filter(([name]) => !unset.includes(name)));
  return state.with({
    ...answer,
    stepCount: state.stepCount + 1,
    ...(variables && { variables: { ...(rest ?? state.variables), ...variables } }),
    ...(messages && { messages: [...state.messages.slice(0, kept), ...messages] }),
    // A summary stands for messages by their places, so it goes when they are rewritten.
    ...(kept !== undefined && { compaction: undefined }),
  });
}
