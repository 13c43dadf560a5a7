import type { UndoContext } from "../../core/contracts/tool.ts";
import {
  ConfigurationError,
  messageOf,
  STOPS_THE_RUN,
  TroupeError,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import type { Answer } from "../../core/data/result.ts";
import { failed } from "../../core/data/state.ts";
import { type Act, actsIn } from "../../core/engine/acts.ts";
import { type EntryData, pathOf, stepKeyOf } from "../../core/engine/entries.ts";
import type { Effect, WaitEntry } from "../../core/engine/request.ts";
import { idempotencyKeyOf, type Scope } from "../../core/engine/scope.ts";
import { unpackVariables, type VariableChanges } from "../../core/engine/variable_changes.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { checkArguments } from "../../core/team/arguments.ts";
import type { Json } from "../../core/util/json.ts";
import { preparedAgent } from "../agent/prepare.ts";
import { scheduler } from "../xstate/scheduler.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { workEffect } from "./work.ts";

type Started = EntryData<"undo.started">;
type Planned = NonNullable<Started["data"]["detail"]>["acts"][number];

/** A tool's or a step's `undo`, with what `run` got. */
type Undo = (context: Omit<UndoContext, "result" | "saved">, settled?: Json) => unknown;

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
      const { acts } = plan.data.detail!;
      const undoFrom = (index: number): void => {
        const act = acts[index];
        if (!act) return;
        const scope = step.at(`${act.key}:undo#${plan.seq}`, pathOf(act.key));
        children.ask(scope, undoEffect(scope, step.key, act), (outcome) => {
          if (outcome instanceof TroupeError) fail(outcome, act.name);
          else undoFrom(index + 1);
        });
      };
      undoFrom(0);
    });
    return () => end;
  },
);

function ownActs({ run: { journal } }: Scope, outer: string): Act[] {
  return actsIn(journal.entries, outer, journal.summary.forkedAt);
}

/** Has a person settle each call in doubt, and then lists what there is to undo. */
function planEffect(scope: Scope, outer: string): Effect<Started> {
  const { journal, id } = scope.run;
  return {
    async perform(live): Promise<Started | WaitEntry> {
      await journal.flush();
      // An answer that races a cancel can pass the check, so one that settles nothing is asked for again.
      const settled = answeredWaits(scope).filter(({ answer }) => settles(answer));
      const answers = new Map(settled.map(({ kept, answer }) => [kept, answer]));
      const all = ownActs(scope, outer).reverse();
      const doubt = all.find(({ key, outcome }) => !outcome && !answers.has(key));
      if (doubt) {
        const { key, keyOf = key, name: tool, arguments: args } = doubt;
        const preview = "It is about to be undone. Say with a value that it did happen, or deny that it did.";
        return waitFor(scope, {
          kind: "in_doubt",
          tool,
          arguments: args,
          preview,
          idempotencyKey: idempotencyKeyOf(id, keyOf),
          undoing: true,
        }, key);
      }
      const acts: Planned[] = [];
      const notUndone: string[] = [];
      for (const act of all.filter(({ key, outcome }) => outcome || answers.get(key)!.approved)) {
        const { key, name } = act;
        if (await undoOf(scope, act, live.signal)) acts.push({ key, name, value: answers.get(key)?.value });
        else notUndone.push(name);
      }
      return {
        type: "undo.started",
        data: { undo: acts.map(({ name }) => name), notUndone, detail: { acts } },
      };
    },
    check({ tool }, answer): void {
      if (settles(answer)) return;
      throw new ConfigurationError(
        `"${tool}" is being undone, so it cannot run again. Give its result as the value if it did happen, or deny it.`,
      );
    },
  };
}

/** A bare yes means "run it again", which says nothing of whether it happened. */
function settles({ approved, value }: Pick<Answer, "approved" | "value">): boolean {
  return !approved || value !== undefined;
}

function undoEffect(
  scope: Scope,
  outer: string,
  { key, name, value }: Planned,
): Effect<EntryData<"undo.completed">> {
  return workEffect(scope, {
    name: `undo ${name}`,
    safety: {},
    keyOf: `${key}:undo`,
    fingerprint: () => `${key}:undo`,
    async run(context): Promise<unknown> {
      const act = ownActs(scope, outer).find((each) => each.key === key);
      const undo = act && await undoOf(scope, act, context.signal);
      if (!undo) throw new Error("it no longer has an undo.");
      return await undo(context, value);
    },
    outcomeOf: () => ({ type: "undo.completed", data: { tool: name } }),
  });
}

/** Finds the undo of an act, through the step or the agent whose key is the start of the act's own. */
async function undoOf({ run }: Scope, act: Act, signal: AbortSignal): Promise<Undo | undefined> {
  const step = run.undoable.get(stepKeyOf(act.key));
  const { definition, state } = step?.visit ?? {};
  const { outcome } = act;
  if (definition?.type === "function" && definition.declared?.undo) {
    const changes = outcome?.type === "effect.completed" ? outcome.data.result as VariableChanges : undefined;
    const recorded = changes && (unpackVariables(state!.variables, changes) ?? {});
    return (context, settled) =>
      definition.declared!.undo!(state!, { ...context, result: recorded ?? settled });
  }
  if (definition?.type !== "agent") return undefined;
  const tool = await preparedAgent(step!).bindings.get(act.name)?.load(() => signal);
  if (!tool?.undo) return undefined;
  const { content, detail } = outcome?.type === "tool.completed"
    ? outcome.data
    : { content: undefined, detail: undefined };
  return async (context, settled) => {
    const checked = await checkArguments(tool.parameters ?? {}, structuredClone(act.arguments));
    if (checked.problem !== undefined) {
      throw new Error(`its arguments no longer fit. ${messageOf(checked.problem)}`);
    }
    const { result = content ?? settled, saved } = detail?.value ?? {};
    return await tool.undo!(checked.value, { ...context, result, saved });
  };
}
