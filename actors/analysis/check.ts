import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Problem } from "../../core/data/errors.ts";
import { reachable } from "../../core/team/links.ts";
import type { Team } from "../../core/team/team.ts";
import { inspectModel } from "./agent_errors.ts";
import { type Bound, boundsOf } from "./bounds.ts";
import { inspect } from "./errors.ts";
import { Flows, type StaticFlow } from "./flows.ts";
import type { Inspector } from "./inspector.ts";
import { pathOf } from "./links.ts";
import { lookUpModels, type ModelUse } from "./models.ts";
import { modelWarnings, undoWarnings } from "./warnings.ts";

/** What can be known about a team without running it. */
export interface CheckReport {
  /** Mistakes that stop a run. */
  readonly errors: Problem[];
  /** What is allowed, but is probably not meant. */
  readonly warnings: Problem[];
  /** The worst case of each agent and workflow, by name. */
  readonly bounds: Record<string, Bound>;
  /** Where untrusted text can go. */
  readonly flows: StaticFlow[];
}

/** Checks a team, with no key and no call to a model. `model` replaces every agent's, as `--model` does. */
export async function check(team: Team, options: { readonly model?: ModelSpec } = {}): Promise<CheckReport> {
  const definitions = reachable(team, team.definitions());
  const inspector = await inspect(team);
  if (inspector.misshapen.size) return { errors: inspector.problems, warnings: [], bounds: {}, flows: [] };
  const models = await lookUpModels(team, definitions.filter((each) => each.type === "agent"), options.model);
  const direct = [...models].filter(([, { adapted }]) => !adapted);
  const uses = direct.flatMap(([, { replying, planning }]) => [...replying, ...planning]);

  if (options.model !== undefined) inspectModel(inspector, options.model, ["--model"]);
  for (const [agent] of direct) {
    if ((options.model ?? agent.model ?? team.settings.defaultModel) !== undefined) continue;
    inspector.report(
      pathOf(agent),
      "This agent has no model. Give it one, set defaults.model, or pass --model.",
    );
  }
  if (team.limitsDollars) inspectPrices(inspector, uses);

  const bounds = boundsOf(team, definitions, models);
  const declared = [...team.agents.list(), ...team.workflows.list()];
  return {
    errors: inspector.problems,
    warnings: [
      ...inspector.warnings,
      ...definitions.flatMap((each) => undoWarnings(team, each)),
      ...modelWarnings(uses),
    ],
    bounds: Object.fromEntries(declared.map((each) => [each.name, bounds.get(each)!])),
    flows: inspector.problems.length ? [] : new Flows(team, definitions).list(),
  };
}

function inspectPrices(inspector: Inspector, uses: readonly ModelUse[]): void {
  const seen = new Set<string>();
  for (const { model, info, path } of uses) {
    if (!model || info.cost || seen.has(model.id)) continue;
    seen.add(model.id);
    const mend = `Add it to providers.${model.provider.name}.prices, or limit tokens instead.`;
    inspector.report(path, `limits.cost_usd cannot be kept, since ${model.id} has no known price. ${mend}`);
  }
}
