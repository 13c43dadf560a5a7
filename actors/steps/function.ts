import { isDeepStrictEqual } from "node:util";
import type { AnyStep } from "../../core/contracts/step.ts";
import type { Schema } from "../../core/contracts/tool.ts";
import { StateValidationError, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Message } from "../../core/data/message.ts";
import { changedVariables, State } from "../../core/data/state.ts";
import {
  type Action,
  type ActionCompleted,
  fingerprintOf,
  resultNeeded,
  type Work,
} from "../../core/engine/action.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import { asRecorded, toValue, withRecorded } from "../../core/engine/parsed_values.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { enclosedWithAnswers } from "../../core/engine/waits.ts";
import { packVariables, unpackVariables, type VariableChanges } from "../../core/journal/variable_changes.ts";
import type { FunctionDefinition } from "../../core/team/definition.ts";
import { validate } from "../../core/team/schema.ts";
import { forbiddenFlow, marksOfDefinition } from "../../core/team/sources.ts";
import { type Json, type JsonObject, toJson } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { checkValue, userFailure, userWork } from "./user_code.ts";

/** What a function changed. Recording whole States would make a journal quadratic. */
export interface Changes extends VariableChanges {
  readonly unset?: readonly string[];
  /** How many of the messages stay, where not all do. */
  readonly kept?: number;
  readonly messages?: readonly Message[];
  readonly answer?: { readonly content: string; readonly output: Json };
}

/** With `isCall`, a function workflow runs it: its input must be the recorded one, and its output is what it returned. */
export function functionLogic(definition: FunctionDefinition, isCall = false): EffectLogic<StepInput, State> {
  return fromEffect<StepInput, ActionCompleted<Changes>, State>(definition.name, ({ state }, scope) => {
    scope.inherited.steps.take();
    const effect = actionEffect(scope, functionAction(definition, state, scope, isCall));
    if (!isCall) return { scope, effect, conclude: ({ data }) => apply(state, data.result) };
    return {
      scope,
      effect: { ...effect, exact: true, hash: () => `input=${fingerprintOf("", state.variables)}` },
      conclude: ({ data: { result } }) =>
        apply(state, result).with({ content: "", output: unpackVariables(state, result) ?? null }),
    };
  });
}

function functionAction(
  { name, declared, run }: FunctionDefinition,
  state: State,
  scope: Scope,
  isCall: boolean,
): Action<Changes> {
  let parsed: JsonObject | undefined;

  async function prepareChecked(bound: JsonObject | undefined): Promise<Work> {
    const { given, input, added } = await inputFor(scope, declared!, state, bound);
    const once = declared!.once && { key: declared!.once(input), input: toValue(input) ?? null };
    parsed = declared!.input && toValue(input) as JsonObject;
    return { ...userWork(scope, declared, (context) => run(given, context)), arguments: added, once };
  }

  // Another run may take its result over, and a patch would not fit that run's variables.
  const changesIn = (returned: unknown): Changes =>
    changesOf(state, withEnclosures(scope, state, returned), declared?.once ? { variables: {} } : state);

  async function changesChecked(returned: unknown): Promise<Changes> {
    const given = returned instanceof State ? changedVariables(state, returned) : returned ?? {};
    const output = await check(declared!.output!, given, `The result of "${name}" does not fit its output.`);
    return changesIn(returned instanceof State ? returned : output);
  }

  const action: Action<Changes> = {
    kind: "step",
    name,
    marks: () => marksOfDefinition(scope.run.team, scope.visit!.definition),
    takes: isCall || declared?.input ? "input" : undefined,
    // A way back to a step from its error edge sets `error`, and it is the same work all the same.
    fingerprint: () => fingerprintOf(name, [state.input, { ...parsed ?? state.variables, error: undefined }]),
    prepare(_abort, bound): Work | Promise<Work> {
      const forbidden = forbiddenFlow(scope.run.team, state.marks, name);
      if (forbidden) throw new WorkflowExecutionError(forbidden);
      return declared?.input || declared?.once
        ? prepareChecked(bound)
        : userWork(scope, declared, (context) => run(state, context));
    },
    check(_wait, answer): Promise<void> {
      if (answer.value === null && declared?.undo) throw resultNeeded(name);
      return checkValue(action, answer);
    },
    resultOf: (returned) => declared?.output ? changesChecked(returned) : changesIn(returned),
    repeatOf: (first) => ({ variables: first?.variables }),
    failureOf: (cause) => userFailure(scope, cause, !declared),
  };
  return action;
}

/** The State that a step and its undo are given, and the values in it that its schema has added or changed. */
export async function inputFor(
  { run: { secrets } }: Scope,
  { name, input }: AnyStep,
  state: State,
  bound: JsonObject = {},
): Promise<{ given: State; input: JsonObject; added?: JsonObject }> {
  if (!input) return { given: state, input: state.variables };
  const checked = await validate(input, state.variables);
  if (checked.problem !== undefined) {
    throw new WorkflowExecutionError(`The variables do not fit the input of "${name}". ${checked.problem}`);
  }
  const parsed = withRecorded(checked.value, bound, secrets) as JsonObject;
  const added = Object.entries(parsed).filter(([key, value]) =>
    !isDeepStrictEqual(value, state.variables[key])
  );
  return {
    given: state.with({ variables: { ...state.variables, ...parsed } }),
    input: parsed,
    added: added.length ? asRecorded(Object.fromEntries(added), secrets) as JsonObject : undefined,
  };
}

/** What came with the answer to a step's question joins the State, before the step's own changes. */
function withEnclosures(scope: Scope, state: State, returned: unknown): unknown {
  const { attachments, variables } = enclosedWithAnswers(scope);
  if (!attachments && !variables) return returned;
  const after = returned instanceof State ? returned : state.setVariables(returned ?? {});
  const joined = after.setVariables({ ...variables, ...changedVariables(state, after) });
  return attachments ? joined.addMessage({ role: "user", content: attachments }) : joined;
}

async function check(schema: Schema, value: unknown, preface: string): Promise<JsonObject> {
  const checked = await validate(schema, value);
  if (checked.problem !== undefined) throw new StateValidationError(`${preface} ${checked.problem}`);
  return checked.value as JsonObject;
}

function changesOf(before: State, after: unknown, base: Pick<State, "variables">): Changes {
  if (after === undefined || after === null || after === before) return {};
  if (!(after instanceof State)) return packVariables(base, after);
  const differs = before.messages.findIndex((message, index) => message !== after.messages[index]);
  const unset = Object.keys(before.variables).filter((name) => !Object.hasOwn(after.variables, name));
  const { content, output } = after;
  return toJson({
    ...packVariables(base, changedVariables(before, after)),
    unset: unset.length ? unset : undefined,
    kept: differs < 0 ? undefined : differs,
    messages: after.messages.slice(differs < 0 ? before.messages.length : differs),
    answer: content === before.content && output === before.output ? undefined : { content, output },
  }, "the State that the function returned") as Changes;
}

function apply(state: State, changes: Changes): State {
  const { unset, kept, messages, answer } = changes;
  const left = unset && Object.entries(state.variables).filter(([name]) => !unset.includes(name));
  const before = left ? state.with({ variables: Object.fromEntries(left) }) : state;
  return (changes.variables ? before.withVariables(unpackVariables(state, changes)!) : before).with({
    ...answer,
    stepCount: state.stepCount + 1,
    ...(messages && { messages: [...state.messages.slice(0, kept), ...messages] }),
    // A summary stands for messages by their places, so it goes when they are rewritten.
    ...(kept !== undefined && { compaction: undefined }),
  });
}
