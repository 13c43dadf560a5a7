import type { Use } from "../../core/contracts/code.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { CodeDefinition } from "../../core/team/definition.ts";
import { toolName } from "../../core/team/links.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import type { LinkedStep } from "../patterns/jobs.ts";

/** The tool of this name that a function may call. A server's name among its `uses` means all of that server's. */
export function toolUsedBy(
  { uses = [] }: CodeDefinition,
  name: string,
  team: Team,
): string | Tool | undefined {
  const tools = (uses as Use[]).filter((use) => team.isTool(use));
  const server = team.toolsetOf(name)?.name;
  if (server === name) return undefined;
  return tools.find((tool) => toolName(tool) === name) ??
    (tools.some((tool) => tool === server) ? name : undefined);
}

/** What a function means by one of its `uses`. It throws for anything else, so that what `check` proves holds. */
export function resolveUse(
  workflow: CodeDefinition,
  steps: readonly LinkedStep[],
  use: Use,
  team: Team,
): { tool: string | Tool; link?: undefined } | { tool?: undefined; link: LinkedStep } {
  const name = team.isTool(use) ? toolName(use) : nameOf(use);
  const link = steps.find(({ step }) => step === use) ??
    steps.find(({ step }) => !team.isTool(use) && nameOf(step) === name);
  if (link) return { link };
  const tool = toolUsedBy(workflow, name, team);
  if (tool) return { tool };
  throw new ConfigurationError(
    `"${workflow.name}" runs "${name}", which is not among its uses. Add it there.`,
  );
}
