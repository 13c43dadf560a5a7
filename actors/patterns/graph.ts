import type {
  MachineBuilder,
  Pattern,
  PatternChart,
  Statechart,
  StateConfig,
} from "../../core/contracts/pattern.ts";
import { errorFrom, type Failure } from "../../core/data/errors.ts";
import type { State } from "../../core/data/state.ts";
import { END } from "../../core/team/defaults.ts";
import type { Edge, GraphDefinition, Router, Step } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import { walk } from "../../core/util/walk.ts";
import { sum, wordsFor } from "./common.ts";
import { compute, condition, type Decision } from "./decide.ts";
import { checkGraph, endsOf, isErrorEdge, nodesOf, routesOf } from "./graph_routes.ts";

export const graph: Pattern<GraphDefinition> = {
  name: "graph",
  description: "Nodes, and conditions that lead from one to the next.",
  schema: (keys) => ({
    entry: keys.step("The first node."),
    edges: keys.list({
      from: keys.step("The node that has just run."),
      to: keys.step("The next node, or __END__."),
      when: keys.expression("A CEL condition. Without it, the edge is always taken.").optional(),
      on_error: keys.flag("The edge is taken when its node fails, with vars.error set.").optional(),
    }, "After a node, the first of its edges that holds is taken.").optional(),
  }),
  links: (workflow) => [...nodesOf(workflow).values()],
  bound: heaviestRoute,
  check: checkGraph,

  chart(workflow): PatternChart {
    const indexes = new Map(Array.from(nodesOf(workflow).keys(), (name, index) => [name, index]));
    const indexOf = (step: Step): number => indexes.get(nameOf(step))!;
    const edges = workflow.edges.flatMap((edge) =>
      endsOf(edge).map((to) => ({
        from: indexOf(edge.from),
        to: to === END ? "end" as const : indexOf(to),
        label: labelOf(edge),
      }))
    );
    return { edges: [{ from: "start", to: indexOf(workflow.entry) }, ...edges] };
  },

  /** Each node is a state. One whose way on depends on the State has a second, which picks the edge. */
  machine({ name, entry, edges }, build): Statechart {
    const edgesFrom = Map.groupBy(edges, ({ from }) => nameOf(from));
    const states: Record<string, StateConfig> = {};
    const targetOf = (
      node: string,
      suffix: string,
      edges: (Edge | Router)[],
      otherwise: Decision<string>,
    ): string => {
      const [first] = edges;
      if (!first) return END;
      if (!("route" in first) && first.when === undefined) return nameOf(first.to);
      states[node + suffix] = routing(build, edges, `after "${node}" in "${name}"`, otherwise);
      return node + suffix;
    };
    for (const node of build.steps) {
      const all = edgesFrom.get(node) ?? [];
      const errorEdges = all.filter(isErrorEdge);
      const next = targetOf(node, ":route", all.filter((edge) => !isErrorEdge(edge)), () => END);
      states[node] = build.run(
        node,
        next,
        errorEdges.length ? targetOf(node, ":error", errorEdges, failAgain) : undefined,
      );
    }
    return { initial: nameOf(entry), states };
  },
};

function labelOf(edge: Edge | Router): string | undefined {
  if ("route" in edge) return wordsFor(edge.route);
  const when = edge.when && wordsFor(edge.when);
  return edge.onError ? ["on error", when].filter(Boolean).join(", if ") : when;
}

/** Where the graph has a cycle, any node may run any number of times. */
function heaviestRoute(workflow: GraphDefinition, costs: readonly number[]): number {
  const costOf = new Map(Array.from(nodesOf(workflow).keys(), (name, index) => [name, costs[index]]));
  const { next } = routesOf(workflow);
  const entry = nameOf(workflow.entry);
  const { order, cycles } = walk([entry], (name) => next.get(name) ?? []);
  if (cycles.length) return sum(order.map((name) => costOf.get(name) ?? 0)) && Infinity;
  const onwards = new Map<string, number>();
  for (const name of order) {
    const heaviest = (next.get(name) ?? []).reduce((most, to) => Math.max(most, onwards.get(to)!), 0);
    onwards.set(name, (costOf.get(name) ?? 0) + heaviest);
  }
  return onwards.get(entry)!;
}

/** No error edge holds, so the node's failure is the graph's. */
function failAgain({ variables }: State): never {
  throw errorFrom(variables.error as unknown as Failure);
}

function routing(
  build: MachineBuilder,
  edges: readonly (Edge | Router)[],
  place: string,
  otherwise: Decision<string>,
): StateConfig {
  const choices = edges.map((edge) => "route" in edge ? routerChoice(edge, place) : edgeChoice(edge, place));
  const choose = (state: State, index = 0): string | Promise<string> => {
    if (index === choices.length) return otherwise(state);
    return then(choices[index](state), (target) => target ?? choose(state, index + 1));
  };
  const targets = new Set([...edges.flatMap((edge) => endsOf(edge).map(nameOf)), END]);
  const branches = Array.from(targets, (target) => ({ when: (picked: string) => picked === target, target }));
  const pure = edges.every((edge) => !("route" in edge) && typeof edge.when !== "function");
  return build.decide((state) => choose(state), branches, { pure });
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
