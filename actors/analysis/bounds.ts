import { DEFAULTS, END } from "../../core/team/defaults.ts";
import type { AgentDefinition, Definition, GraphDefinition, Step } from "../../core/team/definition.ts";
import { nameOf, nodesOf, stepsOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { targetsOf } from "./links.ts";
import type { AgentModels } from "./models.ts";
import { routesOf } from "./routes.ts";
import { walk } from "./walk.ts";
import { least, most, NONE, oneCall, plus, same, times, UNKNOWN, type Work } from "./work.ts";

/** The most that one run can take, retries of failed requests aside. A figure that cannot be known is null. */
export interface Bound {
  /** Model replies, with summaries and planning. */
  readonly modelCalls: number | null;
  /** Output tokens. */
  readonly outputTokens: number | null;
  /** Dollars. */
  readonly costUsd: number | null;
}

/** Two things limit an execution: its structure, and the pool of steps that it draws on. */
interface Demand {
  /** The most that a whole execution takes. */
  readonly total: Work;
  /** The most that any one step from the pool pays for. */
  readonly perStep: Work;
}

type Lookup = (step: Step) => Demand;

const IDLE: Demand = { total: NONE, perStep: NONE };
const OPAQUE: Demand = { total: UNKNOWN, perStep: UNKNOWN };

/** `definitions` must hold all that they reach. */
export function boundsOf(
  team: Team,
  definitions: readonly Definition[],
  models: ReadonlyMap<AgentDefinition, AgentModels>,
): Map<Definition, Bound> {
  const { maxSteps = DEFAULTS.limits.maxSteps, maxDepth = DEFAULTS.limits.maxDepth } = team.settings.limits ??
    {};
  const { order } = walk(definitions, (each) => each.type === "agent" ? [] : targetsOf(team, each));
  const lookIn = (demands: Map<Definition, Demand>): Lookup => (step) => {
    const definition = team.find(step);
    return definition?.type === "function" ? IDLE : demands.get(definition!) ?? OPAQUE;
  };

  // Each round allows one more level of hand-offs, whose callees take what the round before worked out.
  let demands = new Map<Definition, Demand>();
  for (let depth = 0, settled = false; depth <= maxDepth && !settled; depth++) {
    const shallower = demands;
    const callee = depth ? lookIn(shallower) : (): Demand => IDLE;
    demands = new Map();
    settled = true;
    for (const definition of order) {
      const { total, perStep } = definition.type === "agent"
        ? agentDemand(definition, models.get(definition)!, callee)
        : workflowDemand(definition, lookIn(demands));
      const demand = { total: least(total, times(maxSteps, perStep)), perStep };
      const before = shallower.get(definition);
      settled &&= before !== undefined && same(before.total, demand.total) && same(before.perStep, perStep);
      demands.set(definition, demand);
    }
  }
  return new Map(definitions.map((each) => [each, toBound((demands.get(each) ?? OPAQUE).total)]));
}

function agentDemand(agent: AgentDefinition, models: AgentModels, callee: Lookup): Demand {
  if (models.adapted) return OPAQUE;
  const call = models.replying.map(oneCall).reduce(most);
  // A summary may come before any reply.
  const reply = times(2, call);
  const replies = (agent.maxIterations ?? DEFAULTS.maxIterations) +
    (agent.outputSchema ? DEFAULTS.outputRetries : 0);
  const levels = agent.planning ? agent.planning.depth ?? DEFAULTS.planning.depth : 0;
  const plan = times(2 * levels, models.planning.map(oneCall).reduce(most, call));
  const callees = (agent.canCall ?? []).map(callee);
  // Each hand-off in a reply takes at least one of its tokens.
  const handoffs = times(call.tokens, callees.map(({ total }) => total).reduce(most, NONE));
  return {
    total: plus(plan, times(replies, plus(reply, handoffs))),
    perStep: callees.map(({ perStep }) => perStep).reduce(most, plus(plan, reply)),
  };
}

function workflowDemand(definition: Exclude<Definition, AgentDefinition>, lookUp: Lookup): Demand {
  if (definition.type === "machine") return OPAQUE;
  const steps = stepsOf(definition).map(lookUp);
  const once = steps.map(({ total }) => total).reduce(plus, NONE);
  const perStep = steps.map(({ perStep }) => perStep).reduce(most, NONE);
  switch (definition.type) {
    case "loop":
      return { total: times(definition.maxIterations ?? DEFAULTS.loop.maxIterations, once), perStep };
    case "swarm":
      return { total: steps.length > 1 ? times(Infinity, once) : once, perStep };
    case "graph":
      return { total: longestRoute(definition, lookUp), perStep };
    case "map": {
      // Its elements have pools of their own, so the one step that the map takes pays for them all.
      const total = times(definition.maxItems ?? DEFAULTS.map.maxItems, once);
      return { total, perStep: total };
    }
    default:
      return { total: once, perStep };
  }
}

/** The heaviest way through a graph. Where it has a cycle, any node may run any number of times. */
function longestRoute(graph: GraphDefinition, lookUp: Lookup): Work {
  const nodes = nodesOf(graph);
  const { next } = routesOf(graph);
  const entry = nameOf(graph.entry);
  const { order, cycles } = walk([entry], (name) => next.get(name) ?? []);
  const own = (name: string): Work => name === END ? NONE : lookUp(nodes.get(name)!).total;
  if (cycles.length) return times(Infinity, order.map(own).reduce(plus));
  const onwards = new Map<string, Work>();
  for (const name of order) {
    onwards.set(
      name,
      plus(own(name), (next.get(name) ?? []).map((to) => onwards.get(to)!).reduce(most, NONE)),
    );
  }
  return onwards.get(entry)!;
}

function toBound({ calls, tokens, dollars }: Work): Bound {
  const known = (figure: number): number | null => figure <= Number.MAX_SAFE_INTEGER ? figure : null;
  const MICRO = 1e6;
  return {
    modelCalls: known(calls),
    outputTokens: known(tokens),
    costUsd: known(Math.ceil(dollars * MICRO) / MICRO),
  };
}
