import { adapterOf } from "../../actors/agent/adapter.ts";
import { modelsOf } from "../../actors/agent/model_call.ts";
import { unpriced } from "../../actors/agent/reservation.ts";
import { findErrors, reachable } from "../../actors/analysis/errors.ts";
import { findOptionErrors } from "../../actors/analysis/option_errors.ts";
import type { AgentDefinition, Definition } from "../../core/team/definition.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Team } from "../../core/team/team.ts";
import type { CarryOptions } from "../api/options.ts";

const checked = new WeakMap<Definition, { team: Team; version: number; agents: AgentDefinition[] }>();

/** Refuses a run that is bound to fail on its definition or its options, before anything is recorded or spent. */
export async function preflight(team: Team, definition: Definition, options: CarryOptions): Promise<void> {
  const problems = findOptionErrors(team, definition, options);
  if (problems.length) throw new ConfigurationError(problems);
  const priced =
    (options.limits?.costUsd ?? team.settings.limits?.costUsd ?? options.budget?.limit.costUsd) !== undefined;
  for (const agent of await agentsOf(team, definition)) {
    if (adapterOf(agent, team)) continue;
    for (const model of modelsOf(agent, { team, model: options.model })) {
      // This also makes its key known, and so hidden, before the run's message is recorded.
      model.provider.missingSetup?.();
      if (priced && !(await model.provider.describe?.(model.name))?.cost) throw unpriced(model.id);
    }
  }
}

/** The agents that a definition can reach. It throws where anything on the way is wrong. */
export async function agentsOf(team: Team, definition: Definition): Promise<AgentDefinition[]> {
  const known = checked.get(definition);
  if (known?.team === team && known.version === team.version) return known.agents;
  const { version } = team;
  const problems = await findErrors(team, [definition]);
  if (problems.length) throw new ConfigurationError(problems);
  const agents = reachable(team, definition).filter((each) => each.type === "agent");
  checked.set(definition, { team, version, agents });
  return agents;
}
