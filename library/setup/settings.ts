import { resolve } from "node:path";
import process from "node:process";
import { BUILTIN_PATTERNS } from "../../actors/patterns/mod.ts";
import type { TeamDefinition } from "../../core/config/declared.ts";
import type { LoadedConfig } from "../../core/config/mod.ts";
import { findSecrets } from "../../core/config/secrets.ts";
import { serverMistake } from "../../core/config/server_mistake.ts";
import type { Env } from "../../core/config/variables.ts";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import { type Duration, parseDuration } from "../../core/util/duration.ts";
import { deepFreeze } from "../../core/util/json.ts";
import type { TroupeOptions } from "../api/options.ts";
import { definedLimits } from "../driver/create_run.ts";

/** The config and the options, as one. */
export interface Settings extends Omit<LoadedConfig, "dotenv"> {
  readonly env: Env;
  /** How many of the policies are the config's. They come first. */
  readonly configPolicies: number;
  readonly configSchedules: number;
}

const NO_TEAM: TeamDefinition = {
  providers: {},
  plugins: [],
  mcpServers: {},
  toolSettings: {},
  limits: {},
  agents: [],
  workflows: [],
  policies: [],
};

/** A team that is built in code never loads the config's parsers. */
export async function readSettings(options: TroupeOptions, patterns = BUILTIN_PATTERNS): Promise<Settings> {
  const dir = resolve(options.dir ?? ".");
  const outer: Env = (name) => (options.env ?? process.env)[name];
  const { dotenv, ...config }: LoadedConfig = options.config === undefined
    ? {
      definition: NO_TEAM,
      dir,
      dotenv: {},
      secrets: [],
      problems: [],
      warnings: [],
      locate: (each) => each,
    }
    : await (await import("../../core/config/mod.ts")).loadConfig(options.config, {
      dir,
      env: outer,
      patterns,
    });
  const definition = merge(config.definition, options);
  const serverProblems = Object.entries(options.mcpServers ?? {}).flatMap(([name, server]) => {
    const message = serverMistake(server);
    return message ? [{ path: ["mcpServers", name], message }] : [];
  });
  return {
    ...config,
    definition,
    problems: [...config.problems, ...serverProblems],
    secrets: [...config.secrets, ...findSecrets([], definition)],
    env: (name) => outer(name) ?? (Object.hasOwn(dotenv, name) ? dotenv[name] : undefined),
    configPolicies: config.definition.policies.length,
    configSchedules: config.definition.schedules?.length ?? 0,
  };
}

function merge(config: TeamDefinition, options: TroupeOptions): TeamDefinition {
  const names = Object.keys({ ...config.providers, ...options.providers });
  const timeoutMs = config.modelTimeoutMs;
  return {
    ...config,
    defaultModel: options.defaultModel ?? config.defaultModel,
    providers: Object.fromEntries(names.map((name) => [
      name.toLowerCase(),
      { ...timeoutMs && { timeoutMs }, ...config.providers[name], ...options.providers?.[name] },
    ])),
    mcpServers: { ...config.mcpServers, ...options.mcpServers },
    toolSettings: { ...config.toolSettings, ...options.toolSettings },
    limits: { ...config.limits, ...definedLimits(options.limits) },
    // What a policy claims is proved once, so it must not change.
    policies: [...config.policies, ...deepFreeze(options.policies) ?? []],
    budgets: [...config.budgets ?? [], ...options.budgets ?? []],
    concurrency: [...config.concurrency ?? [], ...options.concurrency ?? []],
    retentionMs: options.retention === undefined ? config.retentionMs : retentionIn(options.retention),
    embeddings: options.embeddings ?? config.embeddings,
    schedules: [...config.schedules ?? [], ...options.schedules ?? []],
  };
}

function retentionIn(retention: Duration): number {
  try {
    return parseDuration(retention);
  } catch (error) {
    throw new ConfigurationError([{ path: ["retention"], message: messageOf(error) }]);
  }
}
