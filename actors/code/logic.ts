import { isDeepStrictEqual } from "node:util";
import type { AnyActorLogic } from "xstate";
import { StateValidationError, TroupeError } from "../../core/data/errors.ts";
import { type State, toVariables } from "../../core/data/state.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import type { CodeDefinition } from "../../core/team/definition.ts";
import { validate } from "../../core/team/schema.ts";
import { toText } from "../../core/team/template.ts";
import { digest } from "../../core/util/digest.ts";
import { type Json, type JsonObject, toJson } from "../../core/util/json.ts";
import type { LinkedStep } from "../patterns/jobs.ts";
import { scheduler } from "../xstate/scheduler.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { contextOf } from "./context.ts";
import { Frame } from "./frame.ts";

/** What a function takes from outside as it starts, which is recorded so that every replay has the same. */
interface Start {
  /** Its input, where its schema has made something else of the variables. */
  readonly variables?: JsonObject;
  readonly seed: number;
}

/** The logic of a function workflow. Its calls are its child actors, and its effects. */
export function codeLogic(workflow: CodeDefinition, steps: ReadonlyMap<string, LinkedStep>): AnyActorLogic {
  return scheduler(({ state }: StepInput, children, step) => {
    const frame = new Frame(step, children, state);
    const scope = step.next("input");
    children.ask(scope, { perform: () => start(workflow, state) }, (outcome) => {
      if (outcome instanceof TroupeError) return frame.stop(outcome);
      const { variables = state.variables, seed } = outcome.data.result;
      const shared = {
        workflow,
        steps: [...steps.values()],
        state,
        random: randomFrom(seed),
      };
      frame.run(async () =>
        toJson(
          await workflow.run(structuredClone(variables), contextOf(frame, shared)),
          `what "${workflow.name}" returns`,
        )
      );
    });
    return () => frame.endState((output) => answered(state, step, output as Json));
  });
}

async function start({ name, inputSchema }: CodeDefinition, { variables }: State): Promise<Completed<Start>> {
  const seed = Math.floor(Math.random() * 2 ** 32);
  const checked = inputSchema ? await validate(inputSchema, variables) : { value: variables };
  if (checked.problem !== undefined) {
    throw new StateValidationError(`The variables do not fit the input of "${name}". ${checked.problem}`);
  }
  return completed(
    isDeepStrictEqual(checked.value, variables) ? { seed } : { seed, variables: toVariables(checked.value) },
  );
}

function answered(state: State, step: Scope, output: Json): State {
  const content = output === null ? "" : toText(output);
  const timestamp = step.run.dispatcher.latest?.time ?? state.updatedAt;
  const said = content
    ? [step.message({ role: "assistant", content, timestamp, agent: step.path.at(-1) })]
    : [];
  return state.with({ content, output, stopReason: "end_turn", messages: [...state.messages, ...said] });
}

function randomFrom(seed: number): () => number {
  let count = 0;
  return () => parseInt(digest(`${count++} ${seed} ${count}`), 36) / 2 ** 53;
}
