import { dirname, resolve } from "node:path";
import type { TeamDefinition } from "./declared.ts";
import type { Pattern } from "../contracts/pattern.ts";
import type { Problem } from "../data/errors.ts";
import { isRecord } from "../util/json.ts";
import { Converter } from "./convert.ts";
import { readDialect, type Reading } from "./dialects.ts";
import { readDotenv } from "./dotenv.ts";
import { Report } from "./report.ts";
import { findSecrets } from "./secrets.ts";
import { absolute, readForeignServers, readServerFile, toServers, withEditorVariables } from "./servers.ts";
import { fileSource, objectSource } from "./source.ts";
import type { Env } from "./variables.ts";

export interface LoadOptions {
  /** What a relative file name, and the paths in an object, are relative to. */
  readonly dir: string;
  /** The real environment, which wins over `.env`. */
  readonly env: Env;
  /** The kinds of workflow that it may have. */
  readonly patterns: readonly Pattern[];
}

export interface LoadedConfig {
  /** Where there are problems, this is fit only for finding more of them. */
  readonly definition: TeamDefinition;
  readonly file?: string;
  readonly dir: string;
  readonly dotenv: Record<string, string>;
  /** Values that look like credentials. */
  readonly secrets: string[];
  readonly problems: Problem[];
  readonly warnings: Problem[];
  /** Adds the file, line and column to a problem that was found in the definition. */
  locate(problem: Problem): Problem;
}

/**
 * Reads a config file, or the same data as an object. It throws only where the file cannot be read or parsed.
 * Other mistakes come back as `problems`, so that they can be shown with those that only the plugins reveal.
 */
export async function loadConfig(
  config: string | Record<string, unknown>,
  options: LoadOptions,
): Promise<LoadedConfig> {
  const file = typeof config === "string" ? resolve(options.dir, config) : undefined;
  const dir = file ? dirname(file) : resolve(options.dir);
  const source = file ? await fileSource(file) : objectSource(config);
  const { values: dotenv, warnings } = await readDotenv(dir);
  const variables = new Map(Object.entries(dotenv));
  const used: [string, string][] = [];
  const env = withEditorVariables((name) => {
    const value = options.env(name) ?? variables.get(name);
    if (value) used.push([name, value]);
    return value;
  }, dir);

  const problems: Problem[] = [];
  const report = new Report({ ...source, data: source.data ?? {} }, { problems, warnings });
  const reading = readDialect(report, env, options.patterns);
  if (file && lacksAgents(reading, report)) {
    report.problem([], 'Add the key "agents": a list of agents with names.');
  }
  const definition = new Converter(reading, report, dir).team(await serversOf(reading, report, dir, env));
  problems.sort((a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0));
  const secrets = findSecrets(variables, definition, used);
  return { definition, file, dir, dotenv, secrets, problems, warnings, locate: locator(reading, report) };
}

/** Plugins may bring the whole team. A key that is misspelt or holds the wrong thing has been reported already. */
function lacksAgents({ entries }: Reading, report: Report): boolean {
  const isMisspelt = report.findings.problems.some(({ message }) => message.includes('"agents"'));
  return !entries.agents && !entries.workflows && !entries.plugins?.length && isRecord(report.source.data) &&
    !report.blames(["agents"]) && !isMisspelt;
}

async function serversOf(
  { entries: { mcp_servers = {} }, moreServers }: Reading,
  report: Report,
  dir: string,
  env: Env,
): Promise<TeamDefinition["mcpServers"]> {
  const own = typeof mcp_servers === "string"
    ? await readServerFile(absolute(dir, mcp_servers), report, ["mcp_servers"], env)
    : toServers(mcp_servers, report, ["mcp_servers"], dir);
  if (!moreServers) return own;
  const mcp = report.written(["mcp"]);
  const foreign = typeof mcp === "string"
    ? await readServerFile(absolute(dir, mcp), report, ["mcp"], env)
    : readForeignServers(report, ["mcp"], dir, env);
  return { ...moreServers, ...foreign, ...own };
}

function locator({ entries, original }: Reading, report: Report): LoadedConfig["locate"] {
  // Reversed, so that the first of two entries with one name wins, as it does in the definition.
  const indexes = (list: { name: string }[] = []): Map<unknown, number> =>
    new Map(list.map(({ name }, index) => [name, index] as const).reverse());
  const named = { agents: indexes(entries.agents), workflows: indexes(entries.workflows) };
  return (problem) => {
    const [section, name, ...rest] = problem.path;
    if (problem.file || section === undefined) return problem;
    if (section !== "agents" && section !== "workflows") {
      const written = report.written([section]) !== undefined;
      return written ? { ...problem, ...report.source.placeOf(original(problem.path)) } : problem;
    }
    const index = named[section].get(name);
    if (index === undefined) return problem;
    return { ...problem, ...report.source.placeOf(original([section, index, ...rest])) };
  };
}
