// Tools that a user's own page offers and runs.

import { InputRequired } from "../../../core/contracts/outcome.ts";
import type { Tool } from "../../../core/contracts/tool.ts";
import type { ToolSpec } from "../../../core/contracts/tool_spec.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import type { Definition } from "../../../core/team/definition.ts";
import { reachable, toolName } from "../../../core/team/links.ts";
import type { Team } from "../../../core/team/team.ts";
import { toolNames } from "../../analysis/policies.ts";
import { READ_RESULT } from "../window/read_result.ts";
import { FIND_TOOLS } from "./find_tools.ts";

const MOST_TOOLS = 128;

/** Those that have no name of the team's, as a policy could otherwise take one for the tool that it means. */
export function usableClientTools(
  team: Team,
  root: Definition,
  { clientTools = [], tools = [] }: { clientTools?: readonly ToolSpec[]; tools?: readonly (string | Tool)[] },
): ToolSpec[] | undefined {
  if (!clientTools.length) return undefined;
  if (clientTools.length > MOST_TOOLS) {
    throw new ConfigurationError(
      `A run takes at most ${MOST_TOOLS} client tools, not ${clientTools.length}.`,
    );
  }
  const own = toolNames(team, reachable(team, [root, ...team.definitions()]));
  const taken = new Set([...own, ...tools.map(toolName), READ_RESULT.name, FIND_TOOLS.name, "wait_for_runs"]);
  return clientTools.filter(({ name }) => !taken.has(name) && !team.toolsetOf(name))
    .map(({ name, description, parameters }) => ({ name, description, parameters }));
}

/** The page checks the arguments, as a user's schema could take any time to apply. */
export function clientTool({ name, description }: ToolSpec): Tool {
  return {
    name,
    description,
    parameters: {},
    idempotent: true,
    run(_args, { answer }): unknown {
      if (answer) return answer.value;
      throw new InputRequired({ question: `What does ${name} give?` });
    },
  };
}
