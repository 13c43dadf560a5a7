import { nameMistake } from "../../core/config/ranges.ts";
import { END } from "../../core/team/defaults.ts";
import type { Definition, WorkflowDefinition } from "../../core/team/definition.ts";
import type { Problem } from "../../core/data/errors.ts";
import { loadCel } from "../../core/team/expression.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { inspectAgent, inspectModel } from "./agent_errors.ts";
import { Inspector } from "./inspector.ts";
import { linksOf, pathOf, reachable, targetsOf } from "./links.ts";
import { inspectLimits } from "./option_errors.ts";
import { inspectPolicies } from "./policies.ts";
import { shapeMistake } from "./shape.ts";
import { trail, walk } from "./walk.ts";
import { inspectNamesakes, inspectWorkflow } from "./workflow_errors.ts";

export { reachable };

/** Workflows start one another in one call stack, which must not overflow on any runtime. */
const DEEPEST_NESTING = 200;

/** Every mistake in `roots` and in all that they reach. Without `roots`, every mistake in the team. */
export async function findErrors(team: Team, roots?: readonly Definition[]): Promise<Problem[]> {
  const inspector = new Inspector(team);
  const definitions = reachable(team, roots ?? team.definitions());
  if (team.settings.policies?.length || definitions.some(mayUseCel)) await loadCel();
  inspectSettings(inspector);
  for (const definition of definitions) inspectDefinition(inspector, definition);
  inspectNesting(inspector, definitions);
  inspectPolicies(inspector, definitions, roots === undefined);
  return inspector.problems;
}

/** CEL takes a twentieth of a start to load, which agents with plain prompts are spared. */
function mayUseCel(definition: Definition): boolean {
  return definition.type !== "agent" || String(definition.systemPrompt).includes("{{");
}

function inspectSettings(inspector: Inspector): void {
  const { defaultModel, limits } = inspector.team.settings;
  if (defaultModel !== undefined) inspectModel(inspector, defaultModel, ["defaults", "model"]);
  inspectLimits(inspector, limits);
}

function inspectDefinition(inspector: Inspector, definition: Definition): void {
  const { team } = inspector;
  const at = pathOf(definition);
  const mistake = nameMistake(definition.name);
  if (mistake) inspector.report([...at, "name"], mistake);
  const misshapen = shapeMistake(definition);
  if (misshapen) return inspector.report([...at, ...misshapen.path], misshapen.message);
  const links = linksOf(definition);
  for (const { step, path } of links) {
    if (team.find(step)) continue;
    const meantEnd = definition.type === "graph" && /^_*end_*$/i.test(nameOf(step));
    const known = (): Definition[] => meantEnd ? [] : team.definitions();
    const mend = meantEnd ? `Did you mean "${END}"?` : "Declare it, or load the plugin that has it.";
    inspector.unknown([...at, ...path], "agent, workflow or function", nameOf(step), known, mend);
  }
  if (definition.type === "agent") {
    inspectNamesakes(inspector, links, at);
    inspectAgent(inspector, definition, at);
  } else if (isWorkflow(definition)) {
    inspectWorkflow(inspector, definition, at);
  }
}

/** A workflow inside itself would never end. A cycle of hand-offs is fine: `maxDepth` ends it. */
function inspectNesting(inspector: Inspector, definitions: Definition[]): void {
  const { team } = inspector;
  const inside = (each: Definition): Definition[] => targetsOf(team, each).filter(isWorkflow);
  const { order, cycles } = walk<Definition>(definitions.filter(isWorkflow), inside);
  if (!cycles.length && order.length > DEEPEST_NESTING) inspectDepth(inspector, order, inside);
  for (const cycle of cycles) {
    const [first, second = first] = cycle;
    const { path } = linksOf(first).find(({ step }) => team.find(step) === second)!;
    const names = trail([...cycle, first].map(({ name }) => name));
    const mend = "To repeat steps, use a loop or a graph.";
    inspector.report(
      [...pathOf(first), ...path],
      `This workflow contains itself, in a cycle: ${names}. ${mend}`,
    );
  }
}

/** `order` has each workflow after those inside it. Only the first that is too deep is reported. */
function inspectDepth(
  inspector: Inspector,
  order: readonly Definition[],
  inside: (workflow: Definition) => Definition[],
): void {
  const depths = new Map<Definition, number>();
  for (const workflow of order) {
    const depth = 1 + inside(workflow).reduce((most, each) => Math.max(most, depths.get(each)!), 0);
    depths.set(workflow, depth);
    if (depth <= DEEPEST_NESTING) continue;
    const message = `Workflows nest over ${DEEPEST_NESTING} levels deep in this one. Flatten some of them.`;
    return inspector.report(pathOf(workflow), message);
  }
}

function isWorkflow(definition: Definition): definition is WorkflowDefinition {
  return definition.type !== "agent" && definition.type !== "function" && definition.type !== "machine";
}
