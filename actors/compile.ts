import type { AnyActorLogic, AnyStateMachine } from "xstate";
import type { Definition, Step } from "../core/definition.ts";
import { asStep, type StepLogic } from "../core/run/step.ts";
import type { Team } from "../core/team.ts";
import { agentMachine } from "./agent/machine.ts";
import { functionLogic } from "./function.ts";
import { userMachine } from "./user_machine.ts";
import { dagMachine } from "./workflows/dag.ts";
import { graphMachine } from "./workflows/graph.ts";
import { loopMachine } from "./workflows/loop.ts";
import { mapMachine } from "./workflows/map.ts";
import { parallelMachine } from "./workflows/parallel.ts";
import { sequentialMachine } from "./workflows/sequential.ts";
import { swarmMachine } from "./workflows/swarm.ts";

/** Turns a step into actor logic. */
export type Compile = (step: Step) => StepLogic;

/** What XState's `provide` takes. */
export type Implementations = Parameters<AnyStateMachine["provide"]>[0];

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

const provisions = new WeakMap<Definition, readonly Implementations[]>();

/** The same definition, whose machine has some of its actors, actions or guards replaced. */
export function provide(definition: Definition, implementations: Implementations): Definition {
  if (definition.type === "machine") {
    return { ...definition, logic: (definition.logic as AnyStateMachine).provide(implementations) };
  }
  const copy = { ...definition };
  provisions.set(copy, [...provisions.get(definition) ?? [], implementations]);
  return copy;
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
      const provided = (provisions.get(definition) ?? []).reduce(
        (machine, each) => machine.provide(each),
        built,
      );
      compiled.set(definition, logic = asStep(definition, provided));
    }
    return logic;
  };
}
