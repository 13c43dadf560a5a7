import { nameMistake, type Range, RANGES } from "../../core/config/ranges.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import type { Problem } from "../../core/data/errors.ts";
import type { Budget, Spend } from "../../core/engine/budget.ts";
import type { Definition, Limits } from "../../core/team/definition.ts";
import { LIMIT_KEYS } from "../../core/team/keys.ts";
import { overlaps, reachable, toolName } from "../../core/team/links.ts";
import type { Team } from "../../core/team/team.ts";
import type { KeysOf } from "../../core/util/keys.ts";
import { inspectModel } from "./agent_errors.ts";
import { Inspector } from "./inspector.ts";
import { inspectTargets } from "./policy_targets.ts";

/** What a single run may add to its team. */
export interface RunExtras {
  readonly limits?: Limits;
  readonly budget?: Budget;
  readonly model?: ModelSpec;
  readonly tools?: readonly (string | Tool)[];
}

const SPEND_KEYS: KeysOf<Spend> = { tokens: true, costUsd: true };
const LIMIT_RANGES: { [Key in keyof Limits]: Range } = {
  maxSteps: RANGES.count,
  maxDepth: RANGES.handoffDepth,
  toolTimeoutMs: RANGES.milliseconds,
  maxToolOutput: RANGES.count,
  timeoutMs: RANGES.milliseconds,
  tokens: RANGES.count,
  costUsd: RANGES.dollars,
};

/** Every mistake in what one run of `definition` adds to the team. */
export function findOptionErrors(team: Team, definition: Definition, extras: RunExtras): Problem[] {
  const { limits, budget, model, tools } = extras;
  const inspector = new Inspector(team);
  inspectLimits(inspector, limits);
  inspector.keys(["budget"], budget?.limit, SPEND_KEYS);
  if (model !== undefined) inspectModel(inspector, model, ["model"]);
  if (tools?.length) {
    inspector.tools(["tools"], tools);
    inspectReach(inspector, definition, tools);
  }
  inspectTargets(inspector, definition, tools);
  return inspector.problems;
}

export function inspectLimits(inspector: Inspector, limits: Limits | undefined): void {
  if (!limits) return;
  inspector.numbers(["limits"], limits, LIMIT_RANGES);
  inspector.keys(["limits"], limits, LIMIT_KEYS);
}

export function inspectBudgets(inspector: Inspector): void {
  const names = new Set<string>();
  for (const [index, budget] of (inspector.team.settings.budgets ?? []).entries()) {
    const { name, per, period, costUsd, tokens } = budget;
    const at = ["budgets", index];
    inspector.report(
      [...at, "name"],
      names.has(name) ? `Two budgets are named "${name}". Rename one.` : nameMistake(name),
    );
    names.add(name);
    inspector.numbers(at, budget, { costUsd: RANGES.dollars, tokens: RANGES.count });
    if ((costUsd === undefined) === (tokens === undefined)) {
      inspector.report(at, 'Give a budget one of "cost_usd" and "tokens".');
    }
    if (per !== undefined && !/^(user|labels\..+)$/.test(per)) {
      inspector.report([...at, "per"], "Expected user or labels.KEY.");
    }
    if (![undefined, "day", "month"].includes(period)) {
      inspector.report([...at, "period"], "Expected day or month.");
    }
  }
}

export function inspectConcurrency(inspector: Inspector): void {
  for (const [index, { per, max = NaN }] of (inspector.team.settings.concurrency ?? []).entries()) {
    const at = ["concurrency", index];
    inspector.numbers(at, { max }, { max: RANGES.count });
    if (!/^(user|name|labels\.[A-Za-z][\w.-]*)$/.test(per)) {
      inspector.report([...at, "per"], "Expected user, name or labels.KEY.");
    }
  }
}

export function inspectEmbeddings(inspector: Inspector, model: ModelSpec): void {
  const at = ["embeddings", "model"];
  inspector.attempt(at, () => {
    const { provider } = inspector.team.model(model);
    if (!provider.embed) inspector.report(at, `The provider "${provider.name}" makes no embeddings.`);
  });
}

/** A run's own tools go to every agent, so they could undo what was proved at load. */
function inspectReach(inspector: Inspector, root: Definition, tools: readonly (string | Tool)[]): void {
  const { team } = inspector;
  for (const policy of team.settings.policies ?? []) {
    if (!("neverReaches" in policy)) continue;
    const { from, neverReaches } = policy;
    const index = tools.findIndex((tool) => overlaps(team, toolName(tool), neverReaches));
    if (index < 0 || !reachable(team, root).some(({ name }) => name === from)) continue;
    inspector.report(
      ["tools", index],
      `"${from}" must never reach "${neverReaches}", but this run gives it that tool.`,
    );
  }
}
