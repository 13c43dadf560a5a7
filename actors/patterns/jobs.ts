import type { AnyActorLogic } from "xstate";
import type { Job, Jobs, Link } from "../../core/contracts/pattern.ts";
import { ConfigurationError, TroupeError } from "../../core/data/errors.ts";
import type { State } from "../../core/data/state.ts";
import { startOver } from "../../core/engine/initial_state.ts";
import { type Inheritance, type Scope, StepPool } from "../../core/engine/scope.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { nameOf } from "../../core/team/steps.ts";
import { missingVariable } from "../../core/team/template.ts";
import { type Json, toJson } from "../../core/util/json.ts";
import { reachedState } from "../xstate/actor_tree.ts";
import { type Children, scheduler } from "../xstate/scheduler.ts";
import { type StepLogic, within } from "../xstate/step_logic.ts";
import { endingOf } from "./merge.ts";

/** A link, with the logic that runs it. */
export interface LinkedStep extends Link {
  readonly logic: StepLogic;
}

/** The logic of a state in which a pattern runs steps at the same time. */
export function jobsLogic(
  workflow: string,
  steps: ReadonlyMap<string, LinkedStep>,
  plan: (state: State, jobs: Jobs) => () => State,
): AnyActorLogic {
  const takesStep = [...steps.values()].some(({ ownSteps }) => ownSteps);
  return scheduler(({ state, decided = null }: { state: State; decided?: Json }, children, scope) => {
    // Where each job has steps of its own, a cycle through the workflow would otherwise never end.
    if (takesStep) scope.inherited.steps.take();
    let isPlanning = true;
    const result = plan(state, {
      decided,
      start(name, given, onEnd): Job {
        const link = steps.get(name);
        if (!children.isInTurn) throw outOfTurn(scope, workflow, name);
        // One that starts later may follow from another's failure, and so repeat its work.
        const branchOf = isPlanning || link?.ownSteps ? [...scope.inherited.branchOf, scope.key] : undefined;
        if (link) return start(name, link, given, scope, children, branchOf, onEnd);
        throw new ConfigurationError(
          `The pattern of "${workflow}" starts "${name}", which is not among its links.`,
        );
      },
      stop: () => children.stop(),
      conversation: (label, from, content) => startOver(from, scope.next(label), content),
      decide<Result extends Json>(
        label: string,
        decision: () => Result | Promise<Result>,
        onEnd: (result: Result | Error) => void,
      ): void {
        const perform = async (): Promise<Completed<{ value: Result }>> =>
          completed({ value: toJson(await decision(), `the result of "${label}"`) as Result });
        children.ask(scope.next(label).next("decision"), { perform }, (outcome) => {
          onEnd(outcome instanceof TroupeError ? outcome : outcome.data.result.value);
        });
      },
      report: (from, answer) => report(state, scope, from, answer),
      onMissing: (name) => scope.run.team.warn(missingVariable(workflow, name)),
      independent: () => void (scope.independent = true),
    });
    isPlanning = false;
    return result;
  });
}

/** The workflow may have ended by then, so only a halt keeps the run from going on without the step. */
function outOfTurn({ run }: Scope, workflow: string, step: string): ConfigurationError {
  const error = new ConfigurationError(
    `The pattern of "${workflow}" starts "${step}" after an await, which a replay cannot follow. ` +
      "Start each step in the plan itself, or in the onEnd of another.",
  );
  run.halt({ status: "failed", error });
  return error;
}

function start(
  id: string,
  link: LinkedStep,
  state: State,
  outer: Scope,
  children: Children,
  branchOf: readonly string[] | undefined,
  onEnd?: (end: State) => void,
): Job {
  const { step, name = nameOf(step), tools = [], ownSteps, isolated, logic } = link;
  // The link's own name joins the path, unless what it runs will put the same there.
  const scope = name === nameOf(step) ? outer : outer.child(name);
  // Every pause asks each job for its State, and most have heard nothing since the last.
  let reached: State | undefined;
  const inherits: Partial<Inheritance> = {
    onOutcome(): void {
      reached = undefined;
      outer.inherited.onOutcome?.();
    },
    ...tools.length > 0 && { tools: [...outer.inherited.tools, ...tools] },
    ...branchOf && { branchOf },
    ...ownSteps && { steps: new StepPool(outer.run.limits.maxSteps) },
  };
  let end: State | undefined;
  const onDone = (output: State): void => {
    end = output;
    outer.hear(output.marks);
    onEnd?.(output);
  };
  const actor = children.spawn({ id, logic, input: within(scope, state, { inherits, isolated }), onDone });
  return {
    get state(): State {
      return end ?? (reached ??= (reachedState(actor) ?? state).with({ status: "waiting" }));
    },
  };
}

function report(
  state: State,
  scope: Scope,
  from: readonly State[],
  answer: Pick<State, "content" | "output">,
): State {
  const timestamp = from.reduce(
    (latest, { updatedAt }) => updatedAt > latest ? updatedAt : latest,
    state.updatedAt,
  );
  const { content, output } = answer;
  const said = content
    ? [scope.message({ role: "assistant", content, timestamp, agent: scope.path.at(-1) })]
    : [];
  return state.with({
    content,
    output,
    ...endingOf(from),
    messages: [...state.messages, ...said],
    stepCount: from.reduce((count, { stepCount }) => count + stepCount, state.stepCount),
  });
}
