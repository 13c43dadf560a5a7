import type { AnyStateMachine } from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { Edge, GraphDefinition, Router } from "../../core/team/definition.ts";
import type { StepLogic } from "../../core/engine/step.ts";
import type { State } from "../../core/data/state.ts";
import { endsOf, nameOf, nodesOf } from "../../core/team/steps.ts";
import type { Compile } from "../compile.ts";
import { type Ended, frameOf, runThen, type StateConfig, workflowMachine } from "./chart.ts";
import { compute, condition, decide, type Decision } from "./decide.ts";

/** Each node is a state. One whose way on depends on the State has a second, which picks the edge. */
export function graphMachine(definition: GraphDefinition, compile: Compile): AnyStateMachine {
  const edgesFrom = Map.groupBy(definition.edges, ({ from }) => nameOf(from));
  const states: Record<string, StateConfig> = {};
  const actors: Record<string, StepLogic> = {};
  for (const [node, step] of nodesOf(definition)) {
    const edges = edgesFrom.get(node) ?? [];
    const [first] = edges;
    const only = !first ? END : "route" in first || first.when !== undefined ? undefined : nameOf(first.to);
    actors[node] = compile(step);
    states[node] = runThen(node, only ?? `${node}:route`);
    if (only === undefined) {
      states[`${node}:route`] = routing(edges, `after "${node}" in "${definition.name}"`);
    }
  }
  return workflowMachine(definition.name, { initial: nameOf(definition.entry), states, actors });
}

function routing(edges: readonly (Edge | Router)[], place: string): StateConfig {
  const choices = edges.map((edge) => "route" in edge ? routerChoice(edge, place) : edgeChoice(edge, place));
  const choose = (state: State, index = 0): string | Promise<string> => {
    if (index === choices.length) return END;
    return then(choices[index](state), (target) => target ?? choose(state, index + 1));
  };
  const pure = edges.every((edge) => !("route" in edge) && typeof edge.when !== "function");
  const targets = new Set(edges.flatMap((edge) => endsOf(edge).map(nameOf)));
  const onDone = Array.from(
    targets,
    (target) => ({ guard: ({ event }: Ended<string>) => event.output === target, target }),
  );
  return { invoke: { src: decide(choose, pure), input: frameOf, onDone: [...onDone, { target: END }] } };
}

function edgeChoice({ to, when }: Edge, place: string): Decision<string | undefined> {
  const target = nameOf(to);
  const holds = when === undefined ? () => true : condition(when, `the edge to "${target}" ${place}`);
  return (state) => then(holds(state), (taken) => taken ? target : undefined);
}

function routerChoice({ to, route }: Router, place: string): Decision<string> {
  const names = to.map(nameOf);
  return compute(route, `the router ${place}`, (picked) => {
    if (picked === null || picked === END) return END;
    if (typeof picked === "string" && names.includes(picked)) return picked;
    throw new RangeError(`it picked ${JSON.stringify(picked)}, which is none of ${names.join(", ")}.`);
  });
}

/** Goes on at once where there is nothing to wait for, as a route of CEL alone must be known at once in a replay. */
function then<A, B>(value: A | Promise<A>, next: (value: A) => B | Promise<B>): B | Promise<B> {
  return value instanceof Promise ? value.then(next) : next(value);
}
