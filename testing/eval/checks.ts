import { toolNames } from "../../actors/analysis/policies.ts";
import type { Path } from "../../core/config/document.ts";
import type { Report } from "../../core/config/report.ts";
import { sameWord } from "../../core/config/scalars.ts";
import type { Scorer } from "../../core/contracts/plugin.ts";
import { messageOf } from "../../core/data/errors.ts";
import { parseExpression } from "../../core/team/expression.ts";
import { reachable } from "../../core/team/links.ts";
import type { Team } from "../../core/team/team.ts";
import { suggest } from "../../core/util/suggest.ts";
import { EXPECTATION_NAMES } from "./expectations.ts";
import type { CaseEntry, FileEntry } from "./schema.ts";

/** The built-in tools that would write to the team's own memory. */
const NEVER_ALLOWED = ["remember", "forget"];

/** Finds what an eval names that the team does not have. A misspelt name would quietly test something else. */
export class EvalChecks {
  readonly #team: Team;
  readonly #hasJudge: boolean;
  readonly #scorers: Readonly<Record<string, Scorer>>;
  readonly #names: Set<string>;
  readonly #signals: Set<string>;
  /** The steps and signals inside users' machines and functions show only as they run. */
  readonly #hasCode: boolean;

  constructor(team: Team, hasJudge: boolean, scorers: Readonly<Record<string, Scorer>>) {
    const definitions = [...new Set(team.definitions().flatMap((each) => reachable(team, each)))];
    const steps = definitions.filter(({ type }) => type === "function").map(({ name }) => name);
    this.#team = team;
    this.#hasJudge = hasJudge;
    this.#scorers = scorers;
    this.#names = new Set([...toolNames(team, definitions), ...steps]);
    this.#signals = new Set(definitions.flatMap((each) => each.type === "wait" ? each.signal ?? [] : []));
    this.#hasCode = definitions.some(({ type }) => type === "machine" || type === "code");
  }

  /** Checks the keys that the file and its cases share, and those of either. */
  check(entry: CaseEntry & Pick<FileEntry, "allow">, report: Report, at: Path): void {
    const problem = (path: Path, message: string | undefined): void => {
      if (message) report.problem(report.original([...at, ...path]), message);
    };
    if (entry.run !== undefined) problem(["run"], mistakeOf(() => this.#team.resolve(entry.run!)));
    for (const name of Object.keys(entry.tools ?? {})) problem(["tools", name], this.#unknown(name));
    for (const name of Object.keys(entry.signals ?? {})) {
      problem(["signals", name], this.#misspeltSignal(name));
    }
    for (const [index, name] of entry.deny?.entries() ?? []) {
      problem(["deny", index], this.#unknown(name, false));
    }
    for (const [index, name] of entry.allow?.entries() ?? []) {
      const writes = NEVER_ALLOWED.includes(name) &&
        "An eval never changes the team's memory. Give a result under tools.";
      problem(["allow", index], writes || (this.#team.adapters.has(name) ? undefined : this.#unknown(name)));
    }
    for (const [index, expectation] of entry.expect?.entries() ?? []) {
      problem(["expect", index], this.#mistakeIn(expectation));
    }
  }

  #unknown(given: string, mayBeAnEffect = true): string | undefined {
    const name = given.replace(/^undo /, "");
    if (this.#names.has(name) || this.#team.toolsetOf(name) || (mayBeAnEffect && this.#hasCode)) {
      return undefined;
    }
    return `There is no tool or step "${name}".${suggest(name, this.#names)}`;
  }

  /** A plugin's workflow can wait for a signal that it does not declare, so only a near miss is a mistake. */
  #misspeltSignal(name: string): string | undefined {
    const hint = this.#signals.has(name) || this.#hasCode ? "" : suggest(name, this.#signals);
    return hint && `No wait has the signal "${name}".${hint}`;
  }

  #mistakeIn(expectation: NonNullable<CaseEntry["expect"]>[number]): string | undefined {
    if (typeof expectation === "string") {
      return mistakeOf(() => parseExpression(expectation, EXPECTATION_NAMES));
    }
    if ("judge" in expectation) {
      if (!expectation.judge.trim()) return "The rubric is empty.";
      return this.#hasJudge ? undefined : 'A rubric needs a model. Add the key "judge" at the top.';
    }
    const { scorer } = expectation;
    if (Object.hasOwn(this.#scorers, scorer)) return undefined;
    return `No plugin has the scorer "${scorer}".${suggest(scorer, Object.keys(this.#scorers))}`;
  }
}

/** Another framework's own tools cannot be held back, so an adapter that may have some must be allowed. */
export function refuseAdapters(team: Team, run: string, allow: readonly string[] = []): void {
  for (const agent of reachable(team, team.resolve(run))) {
    if (agent.type === "agent" && agent.a2a && !allow.includes(agent.name)) {
      throw new Error(`"${agent.name}" lives elsewhere, and would really be asked. List it under allow.`);
    }
    const adapter = agent.type === "agent" ? team.adapterOf(agent) : undefined;
    if (!adapter || adapter.idempotent || allow.some((name) => sameWord(name, adapter.name))) continue;
    throw new Error(
      `"${agent.name}" runs through the adapter "${adapter.name}", whose own tools would really run. ` +
        "List the adapter under allow.",
    );
  }
}

function mistakeOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
  } catch (error) {
    return messageOf(error);
  }
}
