import { modelsOf } from "../../actors/agent/model/model_call.ts";
import { unpriced } from "../../actors/agent/model/reservation.ts";
import { findErrors } from "../../actors/analysis/errors.ts";
import { findOptionErrors } from "../../actors/analysis/option_errors.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { toVariables } from "../../core/data/state.ts";
import type { AgentDefinition, Definition } from "../../core/team/definition.ts";
import { reachable } from "../../core/team/links.ts";
import { validate } from "../../core/team/schema.ts";
import { isRemote } from "../../core/team/sources.ts";
import type { Team } from "../../core/team/team.ts";
import type { DriveOptions, RunRequest } from "../api/options.ts";

/** What a definition can reach. */
interface Reach {
  readonly agents: readonly AgentDefinition[];
  /** The names of its bare functions. */
  readonly functions: readonly string[];
}

const checked = new WeakMap<Definition, { team: Team; version: number; reach: Reach }>();

/** Refuses a run that is bound to fail on its definition or its options, before anything is recorded or spent. */
export async function preflight(
  team: Team,
  definition: Definition,
  options: DriveOptions & Pick<RunRequest, "oneReply" | "summaryOnly">,
): Promise<Reach> {
  if (isRemote(definition) && (options.oneReply || options.summaryOnly)) {
    throw new ConfigurationError(`"${definition.name}" lives elsewhere, so it takes only whole tasks.`);
  }
  const problems = findOptionErrors(team, definition, options);
  if (problems.length) throw new ConfigurationError(problems);
  const priced = team.limitsDollars ||
    (options.limits?.costUsd ?? options.budget?.limit.costUsd) !== undefined;
  const reach = await reachOf(team, definition);
  for (const agent of reach.agents) {
    if (agent.a2a || team.adapterOf(agent)) continue;
    for (const model of modelsOf(agent, { team, model: options.model })) {
      // This also makes its key known, and so hidden, before the run's message is recorded.
      model.provider.missingSetup?.();
      if (priced && !(await model.provider.describe?.(model.name))?.cost) throw unpriced(model.id);
    }
  }
  return reach;
}

export async function checkInput(definition: Definition, variables: unknown = {}): Promise<void> {
  const schema = "inputSchema" in definition && definition.inputSchema;
  const problem = schema ? (await validate(schema, toVariables(variables))).problem : undefined;
  if (problem === undefined) return;
  const message = `They do not fit the input schema of "${definition.name}". ${problem}`;
  throw new ConfigurationError([{ path: ["variables"], message }]);
}

/** It throws where anything on the way is wrong. */
export async function reachOf(team: Team, definition: Definition): Promise<Reach> {
  const known = checked.get(definition);
  if (known?.team === team && known.version === team.version) return known.reach;
  const { version } = team;
  const problems = await findErrors(team, [definition]);
  if (problems.length) throw new ConfigurationError(problems);
  const all = reachable(team, definition);
  const functions = all.filter((each) => isBare(team, each)).map(({ name }) => name);
  const reach = { agents: all.filter((each) => each.type === "agent"), functions };
  checked.set(definition, { team, version, reach });
  return reach;
}

/** The bare functions that a definition can reach and that no plugin has named, in a fixed order. */
export function bareFunctionsIn(team: Team, definition: Definition): Definition[] {
  return reachable(team, definition).filter((each) => isBare(team, each));
}

function isBare(team: Team, definition: Definition): boolean {
  return definition.type === "function" && !definition.declared && team.find(definition.name) !== definition;
}
