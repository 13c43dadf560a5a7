// What a function workflow's `ctx` runs: steps, tools, child runs and the elements of a map.

import { isDeepStrictEqual } from "node:util";
import { nameMistake } from "../../core/config/ranges.ts";
import type { StepContext, UndoContext, Untyped } from "../../core/contracts/action.ts";
import type { ChildRun, InlineStepOptions } from "../../core/contracts/code.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { ConfigurationError, isResumable } from "../../core/data/errors.ts";
import { type Content, isPart } from "../../core/data/message.ts";
import type { RunResult } from "../../core/data/result.ts";
import { type State, toVariables, withMarks } from "../../core/data/state.ts";
import { type ActionCompleted, fingerprintOf, type Work } from "../../core/engine/action.ts";
import { childOutputEffect, startChild } from "../../core/engine/children.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import { startOver } from "../../core/engine/initial_state.ts";
import { toValue } from "../../core/engine/parsed_values.ts";
import { type Scope, StepPool } from "../../core/engine/scope.ts";
import { type CallResult, type Completed, completed } from "../../core/journal/entries.ts";
import { keyPartOf } from "../../core/journal/keys.ts";
import { valueIn } from "../../core/journal/later.ts";
import type { CodeDefinition, Definition } from "../../core/team/definition.ts";
import { START_PREFIX } from "../../core/team/steps.ts";
import { marksOfAnswer } from "../../core/team/verdict.ts";
import { digest } from "../../core/util/digest.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { callEffect } from "../agent/calls/call.ts";
import { bindingFor } from "../agent/calls/toolbox.ts";
import type { LinkedStep } from "../patterns/jobs.ts";
import { functionLogic } from "../steps/function.ts";
import { valueAction } from "../steps/user_code.ts";
import { fromEffect } from "../xstate/effect_logic.ts";
import { scheduler } from "../xstate/scheduler.ts";
import { asStep, type StepInput, within } from "../xstate/step_logic.ts";
import { type Ending, Frame } from "./frame.ts";

/** One visit to a function workflow. */
interface Run {
  readonly workflow: CodeDefinition;
  readonly state: State;
}

export function runStep(
  frame: Frame,
  { state }: Run,
  link: LinkedStep,
  input: unknown,
  more: unknown = {},
): Promise<Json> {
  const definition = frame.step.run.team.resolve(link.step);
  const { message, variables } = inputFor(definition, state, input, more);
  const logic = definition.type === "function"
    ? asStep(definition, functionLogic(definition, true))
    : link.logic;
  return frame.call((end) => {
    // It may make no call of its own, and a loop around it must end all the same.
    if (definition.type === "code") frame.step.inherited.steps.take();
    const opening = startOver(
      state,
      frame.step.next("message"),
      message,
      frame.step.run.dispatcher.latest!.time,
    );
    const first = withMarks(opening.with({ variables }), frame.step.marks);
    frame.spawn(definition.name, logic, within(frame.step, first, { isolated: true }), (last) => {
      frame.step.hear(marksOfAnswer(definition, last));
      end(last.error ?? structuredClone(resultOf(definition, first.variables, last)));
    });
  });
}

/** An agent takes a message, and a step takes variables. A workflow takes either. */
function inputFor(
  { type, name }: Definition,
  state: State,
  input: unknown,
  more: unknown,
): { message: Content; variables: JsonObject } {
  if (typeof input === "string" || (Array.isArray(input) && input.every(isPart))) {
    return { message: input, variables: toVariables({ ...state.variables, ...toVariables(more) }) };
  }
  if (type === "agent") throw new ConfigurationError(`"${name}" is an agent, so give it a message.`);
  return { message: "", variables: { ...toVariables(more), ...toVariables(input ?? {}) } };
}

export function callTool(
  frame: Frame,
  { workflow, state }: Run,
  tool: string | Tool,
  input: unknown = {},
): Promise<Json> {
  const binding = bindingFor(tool, frame.step);
  const { name } = binding.spec;
  const args = toVariables(input);
  const prepared = {
    agent: { type: "agent", name: workflow.name } as const,
    bindings: new Map([[name, binding]]),
  };
  const holdsSecret = frame.step.run.secrets.redactJson(args) !== args;
  const refusal = holdsSecret ? "The arguments held a credential, so this call did not run." : undefined;
  const called = frame.ask(`tool.${keyPartOf(name)}`, (scope) => ({
    ...callEffect({
      prepared,
      state: withMarks(state, scope.marks),
      scope,
      call: { id: digest(scope.key), name, arguments: args },
      refusal,
      throws: true,
    }),
    exact: true,
    hash: () => `input=${fingerprintOf("", args)}`,
  }));
  return called.then(({ data }) =>
    structuredClone(valueIn((data as ActionCompleted<CallResult>["data"]).result))
  );
}

export function inlineStep(
  frame: Frame,
  { state }: Run,
  name: string,
  work: (context: StepContext, scope: Scope) => unknown,
  options?: InlineStepOptions<Untyped> & Pick<Work, "isOwn">,
): Promise<Json> {
  const mistake = nameMistake(name);
  if (mistake) throw new ConfigurationError(`ctx.step: ${mistake}`);
  const undo = options?.undo && ((_state: State, context: UndoContext): unknown => options.undo!(context));
  const definition = {
    type: "function",
    name,
    run(): void {},
    declared: { name, run(): void {}, undo },
  } as const;
  const logic = fromEffect<StepInput, ActionCompleted<{ value: Json }>, State>(name, (input, scope) => {
    scope.inherited.steps.take();
    // What it works on is in its closure, so only the same place in a run with the same input is the same work.
    const fingerprint = (): string =>
      fingerprintOf(name, [scope.key, state.input, state.variables, frame.item]);
    const action = valueAction(scope, name, options, (context) => work(context, scope), fingerprint);
    return {
      scope,
      effect: actionEffect(scope, { ...action, takes: "closure" }),
      conclude: ({ data }) => input.state.with({ output: data.result.value, stepCount: 1 }),
    };
  });
  return frame.call((end) =>
    frame.spawn(
      name,
      asStep(definition, logic),
      within(frame.step, state.with({ stepCount: 0 })),
      (last) => end(last.error ?? structuredClone(last.output)),
    )
  );
}

export function startRun(
  frame: Frame,
  shared: Run,
  { step }: LinkedStep,
  input: unknown,
): Promise<ChildRun<Json>> {
  const { run } = frame.step;
  const definition = run.team.resolve(step);
  const given = inputFor(definition, shared.state, input, {});
  const start = async ({ idempotencyKey }: StepContext, scope: Scope): Promise<string> => {
    await startChild(scope, idempotencyKey, { definition }, { ...given, marks: scope.marks });
    return idempotencyKey;
  };
  const options = { idempotent: true, isOwn: true };
  const toOutput = (result: RunResult): Json => resultOf(definition, given.variables, result);
  return inlineStep(frame, shared, START_PREFIX + definition.name, start, options)
    .then((id) => childOf(frame, id as string, definition, toOutput));
}

function childOf(
  frame: Frame,
  id: string,
  definition: Definition,
  toOutput: (result: RunResult) => Json,
): ChildRun<Json> {
  frame.outermost.childIds.push(id);
  const cancel = { perform: () => frame.step.run.owner.others.cancel(id).then(() => completed(null)) };
  return {
    id,
    result: () =>
      frame.nearestOpen.ask("child", (scope) => childOutputEffect(scope, id, definition, toOutput), true)
        .then(valueOf),
    cancel: async () => void await frame.nearestOpen.ask("cancel", () => cancel),
  };
}

/** What the record holds is frozen, and a function may change what it is given. */
export function valueOf({ data }: Completed<{ value: Json }>): Json {
  return structuredClone(data.result.value);
}

/** A workflow that gives no answer gives the variables that it set. */
function resultOf(
  { type }: Definition,
  given: JsonObject,
  { output, content, variables }: Pick<RunResult, "output" | "content" | "variables">,
): Json {
  if (output !== null || type === "function" || type === "code") return output;
  if (content || type === "agent") return content;
  return Object.fromEntries(
    Object.entries(variables).filter(([name, value]) => !isDeepStrictEqual(value, given[name])),
  );
}

/** After a failure no more elements start, and those in flight finish, so that a resume has less to do. */
export async function mapOver(
  frame: Frame,
  state: State,
  items: readonly unknown[],
  each: (item: unknown, frame: Frame) => unknown,
  concurrency: number,
): Promise<unknown[]> {
  if (!items.length) await frame.call((end) => end(frame.step.inherited.steps.take()));
  const results: unknown[] = [];
  const errors: unknown[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    while (next < items.length && !errors.length) {
      const index = next++;
      const ending = await runElement(frame, state, items[index], each);
      if ("error" in ending) errors.push(ending.error);
      else results[index] = ending.value;
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, items.length) }, work));
  if (errors.length) throw errors[0];
  return results;
}

function runElement(
  outer: Frame,
  state: State,
  item: unknown,
  each: (item: unknown, frame: Frame) => unknown,
): Promise<Ending> {
  const { run, key, inherited, visit } = outer.step;
  let frame: Frame;
  const logic = scheduler((input: StepInput, children, step) => {
    step.shareMarksWith(outer.step);
    frame = new Frame(step, children, input.state, outer, toValue(item));
    frame.run(async () => await each(item, frame));
    return () => frame.endState(() => input.state);
  });
  const inherits = { steps: new StepPool(run.limits.maxSteps), branchOf: [...inherited.branchOf, key] };
  return outer.call((end) => {
    const input = within(outer.step, state.with({ stepCount: 0 }), { inherits });
    outer.spawn("item", asStep({ ...visit!.definition, name: "item" }, logic), input, ({ error }) => {
      end(error && isResumable(error) ? error : frame.ending!);
    });
  });
}
