import { type AnyActorLogic, type AnyStateMachine, StateMachine } from "xstate";
import type { Definition, Step } from "../core/team/definition.ts";
import { ConfigurationError } from "../core/data/errors.ts";
import { asStep, type StepLogic } from "../core/engine/step.ts";
import type { Team } from "../core/team/team.ts";
import { agentMachine } from "./agent/machine.ts";
import { functionLogic } from "./function.ts";
import { userMachine } from "./user_machine.ts";
import { dagMachine } from "./patterns/dag.ts";
import { graphMachine } from "./patterns/graph.ts";
import { loopMachine } from "./patterns/loop.ts";
import { mapMachine } from "./patterns/map.ts";
import { parallelMachine } from "./patterns/parallel.ts";
import { sequentialMachine } from "./patterns/sequential.ts";
import { swarmMachine } from "./patterns/swarm.ts";

/** Turns a step into actor logic. */
export type Compile = (step: Step) => StepLogic;

/** Replacements for a machine's actors, by name. */
export type Actors = Readonly<Record<string, AnyActorLogic>>;

type Builder<D> = (definition: D, compile: Compile) => AnyActorLogic;

const builders: { [D in Definition as D["type"]]: Builder<D> } = {
  agent: agentMachine,
  function: functionLogic,
  machine: userMachine,
  sequential: sequentialMachine,
  parallel: parallelMachine,
  loop: loopMachine,
  graph: graphMachine,
  dag: dagMachine,
  swarm: swarmMachine,
  map: mapMachine,
};

const provisions = new WeakMap<Definition, Actors>();

/** The same definition, whose machine has some of its actors replaced. */
export function provide(definition: Definition, actors: Actors): Definition {
  if (definition.type === "machine") {
    return { ...definition, logic: (definition.logic as AnyStateMachine).provide({ actors }) };
  }
  const copy = { ...definition };
  provisions.set(copy, { ...provisions.get(definition), ...actors });
  return copy;
}

/** A step's replacement becomes a step under that name, so that it is recorded like the one that it replaces. */
function replaceActors(
  machine: AnyStateMachine,
  { name, type }: Definition,
  actors: Actors,
  compile: Compile,
): AnyActorLogic {
  const replaced = Object.entries(actors).map(([key, logic]) => {
    if (type === "agent" || !machine.implementations?.actors[key]) {
      throw new ConfigurationError(
        `Cannot provide "${key}": it is not a step that "${name}" invokes by name.`,
      );
    }
    // XState's own machines have a `definition` too.
    const own = logic instanceof StateMachine ? undefined : (logic as { definition?: Definition }).definition;
    return [key, compile({ definition: own ?? { type: "machine", name: key, logic } })];
  });
  return machine.provide({ actors: Object.fromEntries(replaced) });
}

/** Compiles each definition once, until the team changes. */
export function compilerFor(team: Team): Compile {
  let compiled = new WeakMap<Definition, StepLogic>();
  let version = team.version;

  return function compile(step: Step): StepLogic {
    if (version !== team.version) [compiled, version] = [new WeakMap(), team.version];
    const definition = team.resolve(step);
    let logic = compiled.get(definition);
    if (!logic) {
      const built = (builders[definition.type] as Builder<Definition>)(
        definition,
        compile,
      ) as AnyStateMachine;
      const actors = provisions.get(definition);
      logic = asStep(definition, actors ? replaceActors(built, definition, actors, compile) : built);
      compiled.set(definition, logic);
    }
    return logic;
  };
}
