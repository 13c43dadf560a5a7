import { type AnyActorLogic, type AnyStateMachine, createActor, toPromise } from "xstate";
import { ConfigurationError } from "../core/data/errors.ts";
import type {
  AgentDefinition,
  Definition,
  Step,
  StepContext,
  WorkflowDefinition,
} from "../core/team/definition.ts";
import { isWorkflow } from "../core/team/steps.ts";
import type { Team } from "../core/team/team.ts";
import { agentMachine } from "./agent/machine.ts";
import { namesOf, workflowMachine } from "./patterns/workflow.ts";
import { remoteMachine } from "./remote/machine.ts";
import { effect } from "./steps/effect.ts";
import { functionLogic } from "./steps/function.ts";
import { userMachine } from "./steps/machine.ts";
import { isMachine, isUnrecorded } from "./xstate/internals.ts";
import { asStep, type StepLogic } from "./xstate/step_logic.ts";

/** Turns a step into actor logic. */
export type Compile = (step: Step) => StepLogic;

/** Replacements for a machine's actors, by name. */
export type Actors = Readonly<Record<string, AnyActorLogic>>;

const provisions = new WeakMap<Definition, Actors>();

/** The same definition, whose machine has some of its actors replaced. */
export function provide(definition: Definition, actors: Actors): Definition {
  const copy = { ...definition };
  if (copy.type === "machine") {
    const recorded = Object.entries(actors).map((
      [name, logic],
    ) => [name, isUnrecorded(logic) ? effect(name, toWork(logic)) : logic]);
    copy.logic = (copy.logic as AnyStateMachine).provide({ actors: Object.fromEntries(recorded) });
  }
  provisions.set(copy, { ...provisions.get(definition), ...actors });
  return copy;
}

/** The names of the actors that `provide` has replaced. */
export function providedIn(definition: Definition): string[] {
  return Object.keys(provisions.get(definition) ?? {});
}

/** Compiles each definition once, until the team changes. */
export function compilerFor(team: Team): Compile {
  let compiled = new WeakMap<Definition, StepLogic>();
  let version = team.version;

  function compile(step: Step): StepLogic {
    if (version !== team.version) [compiled, version] = [new WeakMap(), team.version];
    const definition = team.resolve(step);
    let logic = compiled.get(definition);
    if (!logic) compiled.set(definition, logic = build(definition));
    return logic;
  }

  function build(definition: Definition): StepLogic {
    if (isWorkflow(definition)) return buildWorkflow(definition);
    if (definition.type === "machine") return asStep(definition, userMachine(definition));
    requireSteps(definition, []);
    if (definition.type !== "agent") return asStep(definition, functionLogic(definition));
    return asStep(definition, definition.a2a ? remoteMachine(definition) : agentMachine(definition));
  }

  function buildWorkflow(workflow: WorkflowDefinition): StepLogic {
    const links = team.linksOf(workflow);
    const names = namesOf(links);
    const provided = provisions.get(workflow) ?? {};
    requireSteps(workflow, names);
    const steps = new Map(links.map((link, index) => {
      const name = names[index];
      const step = Object.hasOwn(provided, name) ? stepOf(name, provided[name]) : link.step;
      return [name, { ...link, step, logic: compile(step), name: link.name }];
    }));
    const peers = links.filter(({ transfers }) => transfers).map(({ step }) =>
      team.resolve(step) as AgentDefinition
    );
    const machine = workflowMachine(workflow, team.patterns.get(workflow.type), steps);
    return asStep(workflow, machine, { tools: workflow.tools, peers, undoable: workflow.undo });
  }

  return compile;
}

function requireSteps(definition: Definition, names: readonly string[]): void {
  const stray = providedIn(definition).find((name) => !names.includes(name));
  if (stray === undefined) return;
  throw new ConfigurationError(
    `Cannot provide "${stray}": it is not a step that "${definition.name}" invokes by name.`,
  );
}

/** A step's replacement becomes a step under that name, so that it is recorded like the one that it replaces. */
function stepOf(name: string, logic: AnyActorLogic): Step {
  // XState's own machines have a `definition` too.
  if (!isMachine(logic) && "definition" in logic) return logic as Step;
  const definition: Definition = isUnrecorded(logic)
    ? { type: "function", name, run: toWork(logic) }
    : { type: "machine", name, logic };
  return { definition };
}

/** The work of a promise's logic, as a function whose result can be recorded. */
function toWork(logic: AnyActorLogic): (input: unknown, context: StepContext) => Promise<never> {
  return (input, { signal }) => {
    const actor = createActor(logic, { input });
    const output = toPromise(actor);
    signal.addEventListener("abort", () => actor.stop());
    actor.start();
    return output as Promise<never>;
  };
}
