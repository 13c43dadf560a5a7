import { STOPS_THE_RUN, TroupeError, WorkflowExecutionError } from "../../core/data/errors.ts";
import { failed } from "../../core/data/state.ts";
import type { Action, Work } from "../../core/engine/action.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import { freeOnceKey } from "../../core/engine/once.ts";
import type { Abort, Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { doubtAbout, waitFor } from "../../core/engine/waits.ts";
import type { ActionRecord } from "../../core/journal/actions.ts";
import type { CallResult, EntryData } from "../../core/journal/entries.ts";
import { isInside, pathOf, stepKeyOf } from "../../core/journal/keys.ts";
import { unpackVariables } from "../../core/journal/variable_changes.ts";
import { parseArguments } from "../agent/calls/gate.ts";
import { bindingFor } from "../agent/calls/toolbox.ts";
import { preparedAgent } from "../agent/prepare.ts";
import { toolUsedBy } from "../code/uses.ts";
import { scheduler } from "../xstate/scheduler.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { inputFor } from "./function.ts";
import { userFailure, userWork } from "./user_code.ts";

type Started = EntryData<"undo.started">;

/** Gives a tool's or a step's `undo` what `run` got. It throws where that no longer fits its schema. */
type Undo = () => Promise<Work["run"]>;

/** Takes back what was done inside the step around it, newest first. The first undo that fails stops the rest. */
export const undo: ReturnType<typeof scheduler<StepInput>> = scheduler(
  ({ state }: StepInput, children, step) => {
    let end = state;
    // To undo is to act on the failure, so a resume must not try that again.
    step.leave(false);
    const planScope = step.next("undo");

    function fail(error: TroupeError, name: string): void {
      const message = `Undoing "${name}" failed. Resume the run to try again. ${error.message}`;
      const stops = STOPS_THE_RUN.includes(error.code);
      end = failed(
        state,
        stops ? error : new WorkflowExecutionError(message, { code: "undo_failed", cause: error }),
        step,
      );
    }

    children.ask(planScope, planEffect(planScope, step.key), (plan) => {
      if (plan instanceof TroupeError) return fail(plan, step.path.at(-1) ?? step.run.id);
      const { actions } = plan.data.detail!;
      const undoFrom = (index: number): void => {
        if (index === actions.length) return;
        const { key, name } = actions[index];
        const scope = step.at(`${key}:undo#${plan.seq}`, pathOf(key));
        const afterRecord: Effect["afterRecord"] = ({ type }) =>
          type === "action.completed"
            ? freeOnceKey(step.run, step.run.journal.projection.actions.at(key)!)
            : undefined;
        children.ask(
          scope,
          { ...actionEffect(scope, undoAction(scope, key, name)), afterRecord },
          (outcome) => {
            if (outcome instanceof TroupeError) fail(outcome, name);
            else undoFrom(index + 1);
          },
        );
      };
      undoFrom(0);
    });
    return () => end;
  },
);

/** Has a person settle each action whose outcome is unknown, and then lists what there is to undo. */
function planEffect(scope: Scope, outer: string): Effect<Started> {
  const { journal } = scope.run;
  return {
    async perform(abort): Promise<Started | WaitEntry> {
      await journal.flush();
      // A child must not go on while what came after its start is being taken back.
      for (const [id, key] of journal.projection.children) {
        if (isInside(key, outer)) await scope.run.owner.others.cancel(id);
      }
      const own = journal.projection.actions.standingUnder(outer).filter(({ runId }) => !runId).reverse();
      const doubt = own.find(({ key, status }) =>
        status !== "done" && childStartedAt(scope, key) === undefined
      );
      if (doubt) {
        const preview = "It is about to be undone. Say with a value that it did happen, or deny that it did.";
        const wait = {
          ...doubtAbout(journal.projection, doubt),
          callId: null,
          preview,
          undoing: true,
        } as const;
        return waitFor(scope, wait, doubt.key);
      }
      const actions: { key: string; name: string }[] = [];
      const notUndone: string[] = [];
      for (const record of own) {
        if (await undoOf(scope, record, abort)) actions.push({ key: record.key, name: record.name });
        else notUndone.push(record.name);
      }
      return {
        type: "undo.started",
        data: { undo: actions.map(({ name }) => name), notUndone, detail: { actions } },
      };
    },
  };
}

function undoAction(scope: Scope, key: string, name: string): Action<null> {
  return {
    kind: "undo",
    name,
    keyOf: `${key}:undo`,
    async prepare(abort): Promise<Work> {
      const prepareUndo = await undoOf(scope, scope.run.journal.projection.actions.at(key)!, abort);
      if (!prepareUndo) throw new Error("it no longer has an undo.");
      // A child's own record says what of it is undone, and a test stands in for its actions.
      const isOwn = childStartedAt(scope, key) !== undefined;
      return { ...userWork(scope, isOwn ? { idempotent: true } : undefined, await prepareUndo()), isOwn };
    },
    resultOf: () => null,
    failureOf: (cause) => userFailure(scope, cause),
  };
}

/** Finds the undo of an action, through the step or the agent whose key is the start of the action's own. */
async function undoOf(scope: Scope, record: ActionRecord, abort: Abort): Promise<Undo | undefined> {
  const child = childStartedAt(scope, record.key);
  if (child !== undefined) return () => Promise.resolve(() => scope.run.owner.others.undo(child));
  const step = scope.run.undoable.get(stepKeyOf(record.key));
  const { definition, state } = step?.visit ?? {};
  if (definition?.type === "function" && definition.declared?.undo) {
    const { declared } = definition;
    const { value = unpackVariables(state!, record.result ?? {}) ?? {} } = Object(record.result);
    const result = record.value ?? value;
    return async () => {
      const { given } = await inputFor(scope, declared, state!, record.arguments);
      return (context) => declared.undo!(given, { ...context, result });
    };
  }
  if (!step || record.kind !== "tool") return undefined;
  const used = definition?.type === "code" && toolUsedBy(definition, record.name, step.run.team);
  const binding = used
    ? bindingFor(used, step)
    : definition?.type === "agent"
    ? preparedAgent(step).bindings.get(record.name)
    : undefined;
  const tool = await binding?.load(() => abort.signal);
  if (!tool?.undo) return undefined;
  const { content, value } = record.result as CallResult | undefined ?? {};
  const { result = content ?? record.value, saved } = value ?? {};
  return async () => {
    const args = await parseArguments(
      scope,
      tool,
      (record.asked ?? record).arguments ?? {},
      record.arguments,
    );
    return (context) => tool.undo!(args.value, { ...context, result, saved });
  };
}

function childStartedAt({ run }: Scope, key: string): string | undefined {
  return run.journal.projection.children.entries().find(([, startedAt]) => startedAt === key)?.[0];
}
