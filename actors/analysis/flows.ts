// Where untrusted text can go, found without running anything. The order of a workflow's steps does not matter, as a
// session's next turn brings what the last step read back to the first.

import type { Step } from "../../core/contracts/step.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import type { Definition } from "../../core/team/definition.ts";
import { grantsOf, overlaps, reachable, targetsOf, toolName } from "../../core/team/links.ts";
import { type FlowPolicy, isMarkPolicy } from "../../core/team/rules.ts";
import { flowKeyOf, knownTool, marksOfDefinition, sends } from "../../core/team/sources.ts";
import { HANDOFF_PREFIX, START_PREFIX, TOOLSET_SEPARATOR, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { givesVerdict } from "../../core/team/verdict.ts";
import { append } from "../../core/util/walk.ts";
import { acts, actsUnasked } from "./acting.ts";

/** A way from a source of untrusted text to a call that it would hold, or that accepts it. */
export interface StaticFlow {
  /** A tool, a server, a step, a remote agent, or `input`. */
  readonly from: string;
  /** A tool, a server or a hand-off. */
  readonly to: string;
  /** The source, the agents and workflows that the text passes through, and the call. */
  readonly path: readonly string[];
}

/** Text in one definition. Once it has gone down into a step, it comes back up only to where it already is. */
interface Place {
  readonly definition: Definition;
  readonly mayRise: boolean;
  readonly before: Place | undefined;
  /** Set where it came through a memory. */
  readonly through?: string;
}

/** A team, as the ways that text can take through it. */
export class Flows {
  readonly #team: Team;
  readonly #definitions: readonly Definition[];
  /** Those that get each definition's answer, where that is more than a verdict. */
  readonly #listeners = new Map<Definition, Definition[]>();
  readonly #tools = new Map<Definition, Set<string | Tool>>();
  readonly #sources = new Map<string, Definition[]>();

  constructor(team: Team, definitions: readonly Definition[]) {
    this.#team = team;
    this.#definitions = definitions;
    for (const definition of definitions) {
      for (const inner of this.#inside(definition)) {
        if (!this.#getsVerdict(definition, inner)) append(this.#listeners, inner, definition);
      }
      this.#grant(definition, grantsOf(team, definition));
    }
    for (const definition of definitions) {
      for (const source of this.#sourcesIn(definition)) append(this.#sources, source, definition);
    }
  }

  /** The names of all the sources. */
  get sources(): string[] {
    return [...this.#sources.keys()];
  }

  /** Each pair of a source and a call once, by a shortest path. */
  list(): StaticFlow[] {
    return this.sources.flatMap((from) => this.#from(from, (definition) => this.#heldIn(definition)));
  }

  /** The sources whose text can get to a definition, but for the servers that nothing has marked. */
  reaching(target: Definition): string[] {
    const team = this.#team;
    return this.sources
      .filter((source) => !isServed(team, source) || flowKeyOf(team, { name: source }, "untrusted"))
      .filter((source) => this.#from(source, ({ name }) => name === target.name ? [name] : []).length);
  }

  /** A path that breaks a policy. Here the steps, and the tools of functions, count too. */
  breachOf({ from, neverFlowsTo }: FlowPolicy): readonly string[] | undefined {
    const usedIn = (definition: Definition): string[] =>
      [definition.name, ...this.#toolsOf(definition).map(toolName), ...this.#heldIn(definition)]
        .filter((name) => overlaps(this.#team, name, neverFlowsTo));
    const sources = this.sources.filter((source) => overlaps(this.#team, source, from));
    return sources.flatMap((source) => this.#from(source, usedIn))[0]?.path;
  }

  #from(from: string, targetsIn: (definition: Definition) => string[]): StaticFlow[] {
    const places = this.#sources.get(from)!.map((definition): Place => (
      { definition, mayRise: true, before: undefined }
    ));
    const rises = new Map(places.map(({ definition }) => [definition, true]));
    const flows = new Map<string, StaticFlow>();
    for (const before of places) {
      const goTo = (next: readonly Definition[], mayRise: boolean, through?: string): void => {
        for (const definition of next) {
          if (rises.get(definition) || rises.get(definition) === mayRise) continue;
          rises.set(definition, mayRise);
          places.push({ definition, mayRise, before, through });
        }
      };
      for (const to of targetsIn(before.definition)) {
        if (!flows.has(to)) flows.set(to, { from, to, path: [...new Set([from, ...namesTo(before)]), to] });
      }
      if (before.mayRise) goTo(this.#listeners.get(before.definition) ?? [], true);
      goTo(this.#inside(before.definition), false);
      goTo(this.#sharingMemory(before.definition), true, "memory");
    }
    return [...flows.values()];
  }

  /** A user's machine may invoke any agent or workflow. */
  #inside(definition: Definition): readonly Definition[] {
    return definition.type === "machine" ? this.#definitions : targetsOf(this.#team, definition);
  }

  /** A hand-off also gives back the variables that were set inside it. */
  #getsVerdict(caller: Definition, callee: Definition): boolean {
    if (caller.type === "code") return givesVerdict(callee);
    if (caller.type !== "agent" || !givesVerdict(callee)) return false;
    const setsVariables = (each: Definition): boolean =>
      each.type === "function" || each.type === "machine" ||
      "outputKey" in each && each.outputKey !== undefined;
    return !caller.canSpawn?.some((step) => this.#team.find(step) === callee) &&
      (callee.type === "code" || !reachable(this.#team, callee).slice(1).some(setsVariables));
  }

  /** A workflow's tools go to all the agents inside it, and a hand-off passes none on. */
  #grant(definition: Definition, tools: readonly (string | Tool)[]): void {
    const has = this.#tools.get(definition) ?? new Set();
    const added = tools.filter((tool) => !has.has(tool));
    this.#tools.set(definition, new Set([...has, ...added]));
    const isOwn = (tool: string | Tool): boolean =>
      definition.type === "code" && !!definition.uses?.includes(tool);
    const passed = definition.type === "agent" ? [] : added.filter((tool) => !isOwn(tool));
    if (passed.length) { for (const inner of this.#inside(definition)) this.#grant(inner, passed); }
  }

  #toolsOf(definition: Definition): readonly (string | Tool)[] {
    if (definition.type === "code") return grantsOf(this.#team, definition);
    return definition.type === "agent" ? [...this.#tools.get(definition) ?? []] : [];
  }

  /** Only a running server says which of its tools are untrusted, so here all may be, unless a policy says not. */
  #sourcesIn(definition: Definition): string[] {
    const team = this.#team;
    const isSource = (name: string, tool: string | Tool): boolean => {
      const marked = team.settings.policies?.some((policy) =>
        isMarkPolicy(policy) && policy.untrusted && policy.tool.startsWith(name + TOOLSET_SEPARATOR)
      );
      return marked || (flowKeyOf(team, knownTool(team, tool), "untrusted") ?? isServed(team, tool));
    };
    const tools = this.#toolsOf(definition).filter((tool) => isSource(toolName(tool), tool));
    return [...marksOfDefinition(team, definition).untrusted ?? [], ...tools.map(toolName)];
  }

  /** The calls of an agent that untrusted text holds, unless they accept it. */
  #heldIn(definition: Definition): string[] {
    if (definition.type !== "agent") return [];
    const team = this.#team;
    const tools = this.#toolsOf(definition).map((tool) => knownTool(team, tool));
    const fellows = (this.#listeners.get(definition) ?? []).flatMap((outer) => team.linksOf(outer))
      .filter(({ transfers }) => transfers).map(({ step }) => step);
    const unsafe = (prefix: string, steps: readonly Step[] = []): string[] =>
      steps.flatMap((step) => team.find(step) ?? []).filter((callee) => actsUnasked(team, callee))
        .map(({ name }) => prefix + name);
    return [
      ...tools.filter((tool) => acts(tool) || sends(team, tool)).map(({ name }) => name),
      ...unsafe(HANDOFF_PREFIX, definition.canCall),
      ...unsafe(START_PREFIX, definition.canSpawn),
      ...unsafe(TRANSFER_PREFIX, fellows),
    ];
  }

  #sharingMemory(definition: Definition): Definition[] {
    const namespace = this.#namespaceOf(definition);
    return namespace === undefined
      ? []
      : this.#definitions.filter((each) => this.#namespaceOf(each) === namespace);
  }

  #namespaceOf(definition: Definition): string | undefined {
    if (definition.type !== "agent" && definition.type !== "code") return undefined;
    const remembers = this.#toolsOf(definition).some((tool) => tool === "remember" || tool === "forget");
    return remembers ? Object(Object(definition).memory).namespace ?? definition.name : undefined;
  }
}

function isServed(team: Team, tool: string | Tool): boolean {
  return typeof tool === "string" && team.toolsetOf(tool) !== undefined;
}

function namesTo(last: Place): string[] {
  const names: string[] = [];
  for (let place: Place | undefined = last; place; place = place.before) {
    names.push(place.definition.name, ...place.through ? [place.through] : []);
  }
  return names.reverse();
}
