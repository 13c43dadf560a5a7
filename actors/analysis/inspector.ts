import { describeRange, inRange, type Range } from "../../core/config/ranges.ts";
import type { PatternChecker } from "../../core/contracts/pattern.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { messageOf, type Problem } from "../../core/data/errors.ts";
import type { Definition } from "../../core/team/definition.ts";
import { parseExpression } from "../../core/team/expression.ts";
import { TOOL_KEYS } from "../../core/team/keys.ts";
import type { Team } from "../../core/team/team.ts";
import { parseTemplate } from "../../core/team/template.ts";
import { type KnownKeys, unknownKeys } from "../../core/util/keys.ts";
import { suggest } from "../../core/util/suggest.ts";
import { snakeCase } from "../../core/util/wire.ts";
import type { Path } from "./links.ts";

/** A hint reads every known name, so only the first problems get one. */
const MOST_HINTS = 100;

/** Collects problems, and holds the checks that agents, workflows and policies share. */
export class Inspector {
  readonly team: Team;
  readonly problems: Problem[] = [];
  readonly warnings: Problem[] = [];
  /** The definitions that no other check can read. */
  readonly misshapen: Set<Definition> = new Set();

  constructor(team: Team) {
    this.team = team;
  }

  report(path: Path, message: string | undefined): void {
    if (message) this.problems.push({ message, path });
  }

  /** Where a pattern reports on the definition at `at`. */
  checkerAt(at: Path): PatternChecker {
    return {
      error: (path, message) => this.report([...at, ...path], message),
      warning: (path, message) => void this.warnings.push({ message, path: [...at, ...path] }),
      find: (step) => this.team.find(step),
    };
  }

  hint(name: string, known: () => Iterable<string | { readonly name: string }>): string {
    if (this.problems.length >= MOST_HINTS) return "";
    return suggest(name, Array.from(known(), (each) => typeof each === "string" ? each : each.name));
  }

  unknown(
    path: Path,
    kind: string,
    name: string,
    known: Parameters<Inspector["hint"]>[1],
    mend: string,
  ): void {
    this.report(path, `There is no ${kind} ${JSON.stringify(name)}.${this.hint(name, known) || ` ${mend}`}`);
  }

  keys(path: Path, value: unknown, known: KnownKeys): void {
    this.problems.push(...unknownKeys(value, known, path));
  }

  /** Checks the numbers of `settings` that `ranges` lists, and reports them as a file spells their keys. */
  numbers<T extends object>(path: Path, settings: T | undefined, ranges: { [K in keyof T]?: Range }): void {
    for (const key in ranges) {
      const [value, range] = [settings?.[key], ranges[key]!];
      if (value === undefined || value === null || inRange(value, range)) continue;
      this.outOfRange([...path, snakeCase(key)], value, range);
    }
  }

  outOfRange(path: Path, value: unknown, range: Range): void {
    const found = typeof value === "string" ? JSON.stringify(value) : String(value);
    this.report(path, `Expected ${describeRange(range)}, but found ${found}.`);
  }

  tools(path: Path, tools: readonly (string | Tool)[] = []): void {
    const { team } = this;
    for (const [index, tool] of tools.entries()) {
      if (typeof tool !== "string") {
        this.keys([...path, index], tool, TOOL_KEYS);
        if (typeof tool?.name === "string" && typeof tool.run === "function") continue;
        this.report([...path, index], "Expected a tool's name, or a tool with a name and a run function.");
      } else if (!team.tools.has(tool) && !team.toolsetOf(tool)) {
        const known = (): { name: string }[] => [...team.tools.list(), ...team.toolsets.list()];
        const mend = team.find(tool)
          ? "To call an agent or a workflow, list it under can_call."
          : "Load the plugin that has it, or declare and enable its server in mcp_servers.";
        this.unknown([...path, index], "tool or MCP server", tool, known, mend);
      }
    }
  }

  /** A function in the place of an expression or a template needs no check. */
  expression(path: Path, source: unknown, names?: readonly string[]): void {
    if (typeof source !== "string") return;
    this.attempt(path, () => parseExpression(source, names), "This is not valid CEL: ");
  }

  template(path: Path, source: unknown): void {
    if (typeof source !== "string") return;
    this.attempt(path, () => parseTemplate(source), "A placeholder is not valid CEL: ");
  }

  /** Reports what `action` throws. */
  attempt(path: Path, action: () => unknown, preface = ""): void {
    try {
      action();
    } catch (error) {
      this.report(path, preface + messageOf(error));
    }
  }
}
