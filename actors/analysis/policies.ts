import { RANGES } from "../../core/config/ranges.ts";
import type { Link } from "../../core/contracts/pattern.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import type { ApprovalPolicy, CallPolicy, Definition, ReachPolicy } from "../../core/team/definition.ts";
import { ACCEPT_NAMES, POLICY_NAMES } from "../../core/team/expression.ts";
import {
  FLOW_POLICY_KEYS,
  MARK_POLICY_KEYS,
  REACH_POLICY_KEYS,
  TOOL_POLICY_KEYS,
} from "../../core/team/keys.ts";
import { grantsOf, overlaps, reachable, toolName } from "../../core/team/links.ts";
import { type FlowPolicy, isCallPolicy, isMarkPolicy, type MarkPolicy } from "../../core/team/rules.ts";
import { HANDOFF_PREFIX, START_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { append, trail } from "../../core/util/walk.ts";
import { Flows } from "./flows.ts";
import type { Inspector } from "./inspector.ts";
import type { Path } from "./links.ts";

type Tools = readonly (string | Tool)[];
/** For each definition, the workflows that have it as a step. */
type Parents = Map<Definition, { parent: Definition; link: Link }[]>;

export function inspectPolicies(inspector: Inspector, definitions: Definition[]): void {
  const { team } = inspector;
  const { policies = [] } = team.settings;
  if (!policies.length) return;
  const named = Map.groupBy(definitions, ({ name }) => name);
  const parents = parentsOf(team, definitions);

  for (const [index, policy] of policies.entries()) {
    const at = ["policies", index];
    if (isMarkPolicy(policy)) inspectMarkPolicy(inspector, policy, at);
    else if ("tool" in policy) inspectToolPolicy(inspector, policy, at);
    else if ("neverFlowsTo" in policy) inspectFlowPolicy(inspector, policy, at, definitions);
    else {
      inspector.keys(at, policy, REACH_POLICY_KEYS);
      for (const start of named.get(policy.from) ?? []) {
        const breach = inheritedBreach(team, policy, start, parents) ??
          onwardBreach(team, policy, start, parents);
        if (breach) {
          inspector.report(at, `"${policy.from}" must never reach "${policy.neverReaches}", but ${breach}.`);
        }
      }
    }
  }
}

function inspectMarkPolicy(inspector: Inspector, policy: MarkPolicy, at: Path): void {
  inspector.keys(at, policy, MARK_POLICY_KEYS);
  for (const key of ["untrusted", "private", "sends"] as const) {
    if (typeof (policy[key] ?? false) !== "boolean") {
      inspector.report([...at, key], "Expected true or false.");
    }
  }
  const { acceptsUntrusted = false } = policy;
  inspector.expression([...at, "accepts_untrusted"], acceptsUntrusted, ACCEPT_NAMES);
  if (typeof acceptsUntrusted !== "string" && typeof acceptsUntrusted !== "boolean") {
    inspector.report([...at, "accepts_untrusted"], "Expected true, false or a CEL condition.");
  }
}

/** Text can come through the memory of an agent that a run never reaches, so the whole team is looked at. */
function inspectFlowPolicy(inspector: Inspector, policy: FlowPolicy, at: Path, reached: Definition[]): void {
  const { team } = inspector;
  inspector.keys(at, policy, FLOW_POLICY_KEYS);
  if (inspector.problems.length || typeof policy.from !== "string") return;
  const path = new Flows(team, reachable(team, [...reached, ...team.definitions()])).breachOf(policy);
  if (!path) return;
  const { from, neverFlowsTo } = policy;
  inspector.report(
    at,
    `Text from "${from}" must never flow to "${neverFlowsTo}", but it can: ${trail(path)}.`,
  );
}

function inspectToolPolicy(inspector: Inspector, policy: ApprovalPolicy | CallPolicy, at: Path): void {
  inspector.keys(at, policy, TOOL_POLICY_KEYS);
  inspector.expression([...at, "when"], policy.when, POLICY_NAMES);
  if (typeof (policy.when ?? "") !== "string") inspector.report([...at, "when"], "Expected a CEL condition.");
  if (!isCallPolicy(policy)) {
    if (policy.requires !== "approval") inspector.report([...at, "requires"], 'Expected "approval".');
    return;
  }
  const { tool, after, atMost, requires, when } = policy;
  inspector.numbers(at, policy, { atMost: RANGES.countOrZero });
  if (after === tool) {
    inspector.report([...at, "after"], `"${tool}" could never run, as it would come after itself.`);
  }
  if (after === undefined && atMost === undefined) inspector.report(at, 'Give "after" or "at_most" a value.');
  if (requires) inspector.report(at, 'Put "requires" in a policy of its own.');
  else if (when) inspector.report([...at, "when"], 'Only a policy with "requires" takes a condition.');
}

export function toolNames(team: Team, definitions: Definition[]): Set<string> {
  return new Set([
    ...[...team.tools.list(), ...team.toolsets.list()].map(({ name }) => name),
    ...definitions.flatMap((each) => grantsOf(team, each).map(toolName)),
    ...definitions.flatMap((
      { name },
    ) => [HANDOFF_PREFIX + name, TRANSFER_PREFIX + name, START_PREFIX + name]),
  ]);
}

function parentsOf(team: Team, definitions: Definition[]): Parents {
  const parents: Parents = new Map();
  for (const parent of definitions.filter(({ type }) => type !== "agent")) {
    for (const link of team.linksOf(parent)) append(parents, team.find(link.step), { parent, link });
  }
  return parents;
}

function forbidden(team: Team, { neverReaches }: ReachPolicy, tools: Tools = []): string | undefined {
  return tools.map(toolName).find((tool) => overlaps(team, tool, neverReaches));
}

/** Looks outwards, for a workflow around `start` that hands it the tool. */
function inheritedBreach(
  team: Team,
  policy: ReachPolicy,
  start: Definition,
  parents: Parents,
): string | undefined {
  const inner = new Map<Definition, Definition | undefined>([[start, undefined]]);
  for (const child of inner.keys()) {
    for (const { parent, link } of parents.get(child) ?? []) {
      const tool = forbidden(team, policy, link.tools) ??
        forbidden(team, policy, (parent as { tools?: Tools }).tools);
      if (tool) {
        return `"${parent.name}" gives it that tool: ${trail([parent.name, ...follow(inner, child), tool])}`;
      }
      if (!inner.has(parent)) inner.set(parent, child);
    }
  }
}

/** Looks onwards, breadth first, so that the path shown is a shortest one. */
function onwardBreach(
  team: Team,
  policy: ReachPolicy,
  start: Definition,
  parents: Parents,
): string | undefined {
  const before = new Map<Definition, Definition | undefined>([[start, undefined]]);
  const pathTo = (last: Definition, ...more: string[]): string =>
    trail([...follow(before, last).reverse(), ...more]);
  const isTarget = ({ name }: Definition, prefix: string): boolean =>
    policy.neverReaches === name || policy.neverReaches === prefix + name;
  // Only `start` can be in a swarm that the walk has not come through: a callee gets no transfer tools.
  const fellows = (parents.get(start) ?? []).filter(({ link }) => link.transfers)
    .flatMap(({ parent }) => team.linksOf(parent)).filter(({ transfers }) => transfers);
  let machine: Definition | undefined;

  for (const current of before.keys()) {
    const tool = forbidden(team, policy, grantsOf(team, current));
    if (tool) return `it can: ${pathTo(current, tool)}`;
    if (current.type === "machine") machine ??= current;
    for (const { step, transfers, path } of [...team.linksOf(current), ...current === start ? fellows : []]) {
      const target = team.find(step);
      if (!target || (transfers && target === start)) continue;
      const prefix = transfers
        ? TRANSFER_PREFIX
        : path[0] === "can_spawn"
        ? START_PREFIX
        : current.type === "agent"
        ? HANDOFF_PREFIX
        : "";
      if (isTarget(target, prefix)) return `it can: ${pathTo(current, target.name)}`;
      if (!before.has(target)) before.set(target, current);
    }
  }
  return machine && `that cannot be proved, since a machine may do anything: ${pathTo(machine)}`;
}

function follow(chain: Map<Definition, Definition | undefined>, first: Definition): string[] {
  const names: string[] = [];
  for (let each: Definition | undefined = first; each; each = chain.get(each)) names.push(each.name);
  return names;
}
