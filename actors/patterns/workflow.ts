import { type AnyActorLogic, type AnyStateMachine, assign, setup, type UnknownMachineConfig } from "xstate";
import type {
  Branch,
  Link,
  MachineBuilder,
  Pattern,
  Statechart,
  StateConfig,
} from "../../core/contracts/pattern.ts";
import {
  ConfigurationError,
  isResumable,
  ReplayDivergenceError,
  type TroupeError,
} from "../../core/data/errors.ts";
import { failed, type State } from "../../core/data/state.ts";
import { END } from "../../core/team/defaults.ts";
import type { WorkflowDefinition } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Json } from "../../core/util/json.ts";
import { undo } from "../steps/undo.ts";
import type { StepLogic } from "../xstate/step_logic.ts";
import { decisionLogic } from "./decide.ts";
import { jobsLogic, type LinkedStep } from "./jobs.ts";
import { outputLogic } from "./output_logic.ts";
import { waitLogic } from "./wait_logic.ts";

/** A workflow's context. A pattern may add plain data of its own. */
export interface MachineContext {
  readonly state: State;
  readonly decided?: Json;
}

/** What Troupe's own patterns can build besides. */
export interface OwnBuilder extends MachineBuilder {
  /** A state that runs logic from the context to a State, and then ends the workflow. */
  invoke(logicOf: (steps: ReadonlyMap<string, LinkedStep>) => AnyActorLogic): StateConfig;
}

interface Ended<Output = State> {
  readonly context: MachineContext;
  readonly event: { readonly output: Output; readonly error?: unknown };
}

/** The name of each link. A step that is linked again gets a number. */
export function namesOf(links: readonly Link[]): string[] {
  const counts = new Map<string, number>();
  return links.map(({ step, name = nameOf(step) }) => {
    const count = (counts.get(name) ?? 0) + 1;
    counts.set(name, count);
    return count === 1 ? name : `${name}:${count}`;
  });
}

/** The machine of a workflow: its pattern's states, and those in which it ends, fails and undoes. */
export function workflowMachine(
  workflow: WorkflowDefinition,
  pattern: Pattern,
  steps: ReadonlyMap<string, LinkedStep>,
): AnyStateMachine {
  const unused = (name: string): string => steps.has(name) ? `:${name}` : name;
  const [FAILED, UNDOING] = [unused("failed"), unused("undoing")];
  const failure = workflow.undo ? ":failing" : FAILED;
  const chart = pattern.machine(workflow, builderOf(workflow.name, steps, failure));
  const checking = workflow.outputSchema && {
    [END]: invoking(outputLogic(workflow.name, workflow.outputSchema), ":checked", failure),
    ":checked": { type: "final" },
  };
  const undoing = workflow.undo && {
    ":failing": { always: [{ guard: "mustUndo", target: UNDOING }, { target: FAILED }] },
    [UNDOING]: {
      invoke: {
        src: undo,
        input: stateOf,
        onDone: { target: FAILED, actions: "keepState" },
        onError: { target: FAILED, actions: "keepError" },
      },
    },
  };
  const actors = Object.fromEntries(Array.from(steps, ([name, { logic }]) => [name, logic]));
  return machineOf(
    workflow.name,
    { ...chart, states: { ...chart.states, ...checking, ...undoing } },
    FAILED,
    actors,
  );
}

/** The machine of a step that only runs `logic`. */
export function singleState(name: string, logic: AnyActorLogic): AnyStateMachine {
  return machineOf(
    name,
    { initial: "running", states: { running: invoking(logic, END, "failed") } },
    "failed",
    {},
  );
}

function machineOf(
  id: string,
  { initial, states, context }: Statechart,
  failure: string,
  actors: Record<string, StepLogic>,
): AnyStateMachine {
  const workflowSetup = setup({
    actors,
    types: {} as { context: MachineContext; events: { type: string; output: State; error: TroupeError } },
    guards: {
      succeeded: ({ event }) => event.output.error === null,
      failedForGood: ({ event }) => event.output.error !== null && !isResumable(event.output.error),
      mustUndo: ({ context }) => !isResumable(context.state.error!),
    },
    actions: {
      keepState: assign({ state: ({ event }) => event.output }),
      keepDecision: assign({ decided: ({ event }) => event.output as unknown as Json }),
      keepError: assign({
        state: ({ context: { state }, event }) =>
          failed(state, event.error, { path: [state.currentNode ?? ""] }),
      }),
      catchError: assign({ state: ({ event }, step: string) => caught(event.output, step) }),
    },
  });
  const config: UnknownMachineConfig = {
    id,
    context: ({ input }) => ({ ...context, state: (input as MachineContext).state }),
    initial,
    states: { ...states, [END]: states[END] ?? { type: "final" }, [failure]: { type: "final" } },
    output: ({ context }: { context: MachineContext }) => context.state,
  };
  return workflowSetup.createMachine(config as never) as unknown as AnyStateMachine;
}

function builderOf(name: string, steps: ReadonlyMap<string, LinkedStep>, failure: string): OwnBuilder {
  const onError = { target: failure, actions: "keepError" };
  return {
    steps: [...steps.keys()],

    run(step, next, errorTarget): StateConfig {
      if (!steps.has(step)) throw unlinked(name, step);
      const onSuccess = (typeof next === "string" ? [{ target: next }] : next).map((
        { target, when }: Branch<State>,
      ) => ({
        guard: when
          ? ({ context, event }: Ended) => !event.output.error && when(event.output, context.state)
          : "succeeded",
        target,
        reenter: true,
        actions: "keepState",
      }));
      const onFailure = errorTarget === undefined ? [] : [
        {
          guard: "failedForGood",
          target: errorTarget,
          reenter: true,
          actions: { type: "catchError", params: step },
        },
      ];
      const onDone = [...onSuccess, ...onFailure, { target: failure, actions: "keepState" }];
      // One id for all, as objects with a key for each step cost V8 more than the steps do.
      return { invoke: { src: step, id: "step", input: stateOf, onDone } };
    },

    decide(decision, next, { pure = false } = {}): StateConfig {
      const onDone = next.map(({ target, when }) => ({
        guard: when && (({ context, event }: Ended<never>) => when(event.output, context.state)),
        target,
        actions: "keepDecision",
      }));
      const onNone = {
        target: failure,
        actions: assign({ state: ({ context, event }) => lostRoute(name, context.state, event.output) }),
      };
      const isTotal = next.some(({ when }) => !when);
      return {
        invoke: {
          src: decisionLogic(decision, pure),
          input: stateOf,
          onDone: isTotal ? onDone : [...onDone, onNone],
          onError,
        },
      };
    },

    invoke: (logicOf) => invoking(logicOf(steps), END, failure),

    wait: (until, next) => invoking(waitLogic(until), next, failure),

    concurrently: (plan, description) => ({
      description,
      ...invoking(jobsLogic(name, steps, plan), END, failure),
    }),
  };
}

/** A state that invokes logic from the context to a State. */
function invoking(src: AnyActorLogic, next: string, failure: string): StateConfig {
  return {
    invoke: {
      src,
      input: ({ context }: Ended) => context,
      onDone: [{ guard: "succeeded", target: next, actions: "keepState" }, {
        target: failure,
        actions: "keepState",
      }],
      onError: { target: failure, actions: "keepError" },
    },
  };
}

function stateOf({ context: { state } }: Pick<Ended, "context">): MachineContext {
  return { state };
}

function caught(state: State, step: string): State {
  const { code, message } = state.error!;
  return state.with({ status: "running", error: null }).setVariable("error", { code, message, step });
}

function lostRoute(workflow: string, state: State, decided: unknown): State {
  const message = `"${workflow}" had decided on ${
    JSON.stringify(decided)
  }, and no longer has that way. Restore the config.`;
  return failed(state, new ReplayDivergenceError(message), { path: [workflow] });
}

function unlinked(workflow: string, step: string): ConfigurationError {
  return new ConfigurationError(`The pattern of "${workflow}" runs "${step}", which is not among its links.`);
}
