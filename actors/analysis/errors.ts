import { nameMistake, RANGES } from "../../core/config/ranges.ts";
import type { Problem } from "../../core/data/errors.ts";
import { END } from "../../core/team/defaults.ts";
import type { Definition, FunctionDefinition, WorkflowDefinition } from "../../core/team/definition.ts";
import { EXPOSE_NAMES } from "../../core/team/exposure.ts";
import { loadCel } from "../../core/team/expression.ts";
import { STEP_KEYS } from "../../core/team/keys.ts";
import { reachable, targetsOf } from "../../core/team/links.ts";
import { isWorkflow, nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { isRecord } from "../../core/util/json.ts";
import { trail, walk } from "../../core/util/walk.ts";
import { inspectAgent, inspectModel, shapeMistake } from "./agent_errors.ts";
import { Inspector } from "./inspector.ts";
import { type Path, pathOf } from "./links.ts";
import { inspectBudgets, inspectConcurrency, inspectEmbeddings, inspectLimits } from "./option_errors.ts";
import { inspectPolicies } from "./policies.ts";
import { inspectTargets } from "./policy_targets.ts";

/** Workflows start one another in one call stack, which must not overflow on any runtime. */
const DEEPEST_NESTING = 200;

/** Every mistake in `roots` and in all that they reach. Without `roots`, every mistake in the team. */
export async function findErrors(team: Team, roots?: readonly Definition[]): Promise<Problem[]> {
  return (await inspect(team, roots)).problems;
}

export async function inspect(team: Team, roots?: readonly Definition[]): Promise<Inspector> {
  const inspector = new Inspector(team);
  const definitions = reachable(team, roots ?? team.definitions());
  if (team.settings.policies?.length || definitions.some(mayUseCel)) await loadCel();
  inspectSettings(inspector);
  for (const definition of definitions) {
    const at = pathOf(definition);
    inspector.report([...at, "name"], nameMistake(definition.name));
    if ("expose" in definition) inspectExposure(inspector, definition.expose, [...at, "expose"]);
    const inspectRest = isWorkflow(definition)
      ? await readWorkflow(inspector, definition, at)
      : readLeaf(inspector, definition, at);
    if (inspectRest) inspectLinks(inspector, definition, at);
    else inspector.misshapen.add(definition);
    inspectRest?.();
  }
  inspectNesting(inspector, definitions);
  inspectPolicies(inspector, definitions.filter((each) => !inspector.misshapen.has(each)));
  // A run may bring tools of its own, so what its policies are about is checked with its options.
  if (!roots) inspectTargets(inspector);
  if (!roots && team.settings.schedules?.length) {
    await (await import("./schedules.ts")).inspectSchedules(inspector);
  }
  return inspector;
}

/** CEL takes a twentieth of a start to load, which agents with plain prompts are spared. */
function mayUseCel(definition: Definition): boolean {
  return definition.type !== "agent" || typeof definition.expose === "string" ||
    String(definition.systemPrompt).includes("{{");
}

function inspectExposure(inspector: Inspector, expose: unknown, at: Path): void {
  if (typeof expose === "string") inspector.expression(at, expose, EXPOSE_NAMES);
  else if (typeof (expose ?? false) !== "boolean") {
    inspector.report(at, "Expected true, false or a CEL condition over labels.");
  }
}

function inspectSettings(inspector: Inspector): void {
  const { defaultModel, limits, embeddings } = inspector.team.settings;
  if (embeddings) inspectEmbeddings(inspector, embeddings.model);
  inspectBudgets(inspector);
  inspectConcurrency(inspector);
  if (defaultModel !== undefined) inspectModel(inspector, defaultModel, ["defaults", "model"]);
  inspectLimits(inspector, limits);
}

/** This and the next check a definition's shape. Where that is right, they give the function that checks the rest. */
async function readWorkflow(
  inspector: Inspector,
  workflow: WorkflowDefinition,
  at: Path,
): Promise<(() => void) | void> {
  const { patterns } = inspector.team;
  if (!patterns.has(workflow.type)) {
    const types = ["agent", ...patterns.list().map(({ name }) => name), "function", "machine"];
    return inspector.report([...at, "type"], `Expected one of ${types.join(", ")}.`);
  }
  const pattern = patterns.get(workflow.type);
  // A lone agent is spared the time that zod takes to load.
  const { readKeys } = await import("./keys.ts");
  const inspectValues = readKeys(inspector, workflow, pattern, at);
  const count = inspector.problems.length;
  if (inspectValues) inspector.attempt(at, () => pattern.links(workflow), "Its steps cannot be read: ");
  if (!inspectValues || inspector.problems.length > count) return;
  return () => {
    pattern.check?.(workflow, inspector.checkerAt(at));
    inspectValues();
  };
}

function readLeaf(
  inspector: Inspector,
  definition: Exclude<Definition, WorkflowDefinition>,
  at: Path,
): (() => void) | void {
  if (definition.type === "function") return () => inspectFunction(inspector, definition, at);
  if (definition.type === "machine") {
    return () =>
      isRecord(definition.logic) || inspector.report([...at, "logic"], "Expected XState actor logic.");
  }
  const mistake = shapeMistake(definition);
  return mistake
    ? inspector.report([...at, ...mistake.path], mistake.message)
    : () => inspectAgent(inspector, definition, at);
}

function inspectFunction(inspector: Inspector, { run, declared }: FunctionDefinition, at: Path): void {
  if (typeof run !== "function") inspector.report([...at, "run"], "Expected a function.");
  inspector.keys(at, declared, STEP_KEYS);
  inspector.numbers(at, declared, { retries: RANGES.countOrZero, timeoutMs: RANGES.milliseconds });
}

function inspectLinks(inspector: Inspector, definition: Definition, at: Path): void {
  const { team } = inspector;
  for (const { step, path } of team.linksOf(definition)) {
    if (team.find(step)) continue;
    const meantEnd = path[0] === "edges" && /^_*end_*$/i.test(nameOf(step));
    const known = (): Definition[] => meantEnd ? [] : team.definitions();
    const mend = meantEnd ? `Did you mean "${END}"?` : "Declare it, or load the plugin that has it.";
    inspector.unknown([...at, ...path], "agent, workflow or function", nameOf(step), known, mend);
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
    const { path } = team.linksOf(first).find(({ step }) => team.find(step) === second)!;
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
