import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition, Definition, Step } from "../../core/team/definition.ts";
import { targetsOf } from "../../core/team/links.ts";
import { isWorkflow } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { walk } from "../../core/util/walk.ts";
import type { AgentModels } from "./models.ts";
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
        : workflowDemand(team, definition, lookIn(demands));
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
  // A child run has steps of its own, so the reply that starts it pays for it all.
  const children = times(
    call.tokens,
    (agent.canSpawn ?? []).map((step) => callee(step).total).reduce(most, NONE),
  );
  return {
    total: plus(plan, times(replies, plus(plus(reply, children), handoffs))),
    perStep: callees.map(({ perStep }) => perStep).reduce(most, plus(plan, plus(reply, children))),
  };
}

function workflowDemand(team: Team, definition: Definition, lookUp: Lookup): Demand {
  if (!isWorkflow(definition)) return definition.type === "function" ? IDLE : OPAQUE;
  const links = team.linksOf(definition);
  const steps = links.map(({ step }) => lookUp(step));
  const boundIn = (unit: keyof Work): number => {
    const costs = steps.map(({ total }) => total[unit]);
    // Nothing, however often it is repeated, is nothing.
    return costs.some(Boolean) ? team.patterns.get(definition.type).bound(definition, costs) : 0;
  };
  const total = { calls: boundIn("calls"), tokens: boundIn("tokens"), dollars: boundIn("dollars") };
  // Where its links have pools of their own, the one step that it takes pays for them all.
  if (links.some(({ ownSteps }) => ownSteps)) return { total, perStep: total };
  return { total, perStep: steps.map(({ perStep }) => perStep).reduce(most, NONE) };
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
