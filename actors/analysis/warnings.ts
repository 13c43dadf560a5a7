import type { Problem } from "../../core/data/errors.ts";
import type { Definition } from "../../core/team/definition.ts";
import { grantsOf, reachable } from "../../core/team/links.ts";
import { isWorkflow } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { pathOf } from "./links.ts";
import type { ModelUse } from "./models.ts";

/** What a workflow with `undo` can reach and cannot take back. */
export function undoWarnings(team: Team, workflow: Definition): Problem[] {
  if (!isWorkflow(workflow) || !workflow.undo) return [];
  const lacking = reachable(team, workflow).flatMap((each) => {
    if (each.type === "function") {
      return each.declared?.readOnly || each.declared?.undo ? [] : [`The step "${each.name}"`];
    }
    return grantsOf(team, each).flatMap((given) => {
      if (typeof given === "string" && team.toolsetOf(given)) return [`A tool of "${given}" may be one that`];
      const tool = typeof given !== "string"
        ? given
        : team.tools.has(given)
        ? team.tools.get(given)
        : undefined;
      return !tool || tool.readOnly || tool.undo || tool.callsTools ? [] : [`The tool "${tool.name}"`];
    });
  });
  return Array.from(new Set(lacking), (subject) => ({
    message: `${subject} is not readOnly and has no undo, so what it does stays done.`,
    path: [...pathOf(workflow), "undo"],
  }));
}

/** Each warning comes once, at the first key that it applies to. */
export function modelWarnings(uses: readonly ModelUse[]): Problem[] {
  const warnings = new Map<string, Problem>();
  for (const { model, info, path } of uses) {
    if (!model) continue;
    const { apiKey, baseUrl } = model.settings;
    const missing = apiKey || baseUrl ? undefined : model.provider.missingSetup?.();
    const retired = info.retired && `${model.id} is retired: ${info.retired}`;
    for (const message of [missing, retired]) {
      if (message && !warnings.has(message)) warnings.set(message, { message, path });
    }
  }
  return [...warnings.values()];
}
