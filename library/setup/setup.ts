import type { CheckReport } from "../../actors/analysis/mod.ts";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError, formatProblem, messageOf, type Problem } from "../../core/data/errors.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import { Team } from "../../core/team/team.ts";
import { openStore } from "../../plugins/stores/open.ts";
import { withPolicy } from "../../providers/policy/mod.ts";
import type { TroupeOptions } from "../api/options.ts";
import { needsPlugin, PluginStore } from "./plugin_store.ts";
import { installPlugins } from "./plugins.ts";
import { RateLimits } from "./rate_limits.ts";
import { BUILTIN_PATTERNS } from "../../actors/patterns/mod.ts";
import { readSettings, type Settings } from "./settings.ts";
import type { ConfigInfo } from "../api/troupe.ts";
import { requireKnownKeys } from "../../core/util/keys.ts";
import { TROUPE_KEYS } from "../api/option_keys.ts";
import { encryptionKeysIn, protect, type ProtectedStore } from "./protected_store.ts";
import { storeProblems } from "./store_check.ts";

/** A team with its plugins installed and its store open, and what went wrong on the way. */
export interface Setup extends ProtectedStore {
  readonly team: Team;
  readonly settings: Settings;
  readonly config: ConfigInfo;
  readonly problems: readonly Problem[];
  /** Places problems in the config, and lists them with its own in the order of the file. */
  locate(problems: readonly Problem[]): Problem[];
  check(): Promise<CheckReport>;
  encryptStore(): Promise<void>;
  dispose(): Promise<void>;
}

export async function setUp(options: TroupeOptions): Promise<Setup> {
  requireKnownKeys(options, TROUPE_KEYS, "options");
  let settings = await readSettings(options);
  const { definition, file, dir, env } = settings;
  const { providers, modelTimeoutMs: timeoutMs, toolSettings, defaultAgent, defaultSession } = definition;
  // A config that will not load must leave no new file behind.
  const hasPlugins = definition.plugins.length > 0 || Boolean(options.plugins?.length);
  const mayBeAPattern = ({ path }: Problem): boolean => hasPlugins && path[0] === "workflows";
  const given = !settings.problems.every(mayBeAPattern) ? "memory" : options.store ?? "memory";
  const wanted = typeof given === "function" ? given({ dir, env }) : given;
  const fromPlugin = typeof wanted === "string" && needsPlugin(wanted) ? new PluginStore(wanted) : undefined;
  const keys = encryptionKeysIn(options, env);
  const isOurs = typeof wanted === "string";
  const secure = (store: Store): Promise<ProtectedStore> =>
    protect(store, keys, { isOurs, warn: (message) => team.warn(message) });
  let { store, encryption }: ProtectedStore = fromPlugin
    ? { store: fromPlugin.proxy }
    : await secure(isOurs ? await openStore(wanted) : wanted);
  const encrypted = keys.length > 0 || encryption?.keyring.hasKeys ? { encrypted: true } as const : {};
  const team: Team = new Team({
    ...definition,
    admitProvider: (provider) =>
      withPolicy(
        provider,
        providers[provider.name.toLowerCase()] ?? { timeoutMs },
        host,
        rateLimits.limiters,
      ),
    onWarning: options.onWarning ?? console.warn,
  });
  const embedder = definition.embeddings?.model;
  const host: PluginHost = {
    dir,
    setupFiles: [...file ? [file] : [], ...definition.plugins],
    embeddingModel: typeof embedder === "object" ? embedder.id : embedder,
    toolSettings,
    store,
    ...encrypted,
    env,
    secret: (value) => team.secrets.add(value),
    warn: (message) => team.warn(message),
  };
  const rateLimits = new RateLimits(team, host, options.rateLimitStore, keys);
  for (const secret of [...settings.secrets, ...keys]) team.secrets.add(secret);
  const { plugins = [], deps } = options;
  const pluginProblems = await installPlugins(
    team,
    host,
    definition,
    deps ? [...plugins, { name: "deps", deps }] : plugins,
  );
  // The config names the plugins, and only they know the keys of their patterns.
  const patterns = team.patterns.list();
  if (patterns.length > BUILTIN_PATTERNS.length) settings = await readSettings(options, patterns);
  const problems = [...settings.problems, ...pluginProblems, ...declareAll(team, settings)];
  if (fromPlugin && problems.length) store = await openStore("memory");
  else if (fromPlugin) ({ store, encryption } = await openFromPlugin(fromPlugin, team, secure));

  if (!problems.length) {
    problems.push(...storeProblems(store, { lists: embedder !== undefined || keys.length > 0 }));
  }

  function locate(found: readonly Problem[]): Problem[] {
    const located = found.map(settings.locate).map((each) => ({
      ...each,
      message: team.secrets.redact(each.message),
    }));
    return [...new Map(located.map((each) => [formatProblem(each), each])).values()]
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  }

  return {
    team,
    settings,
    store,
    encryption,
    config: {
      file,
      dir,
      defaultAgent,
      defaultModel: team.settings.defaultModel,
      defaultSession,
      limits: { ...DEFAULTS.limits, ...definition.limits },
      budgets: definition.budgets,
      ...encrypted,
    },
    problems,
    locate,
    async check(): Promise<CheckReport> {
      const report = await (await import("../../actors/analysis/mod.ts")).check(team, options);
      const errors = locate([...problems, ...report.errors]);
      return { ...report, errors, warnings: locate([...settings.warnings, ...report.warnings]) };
    },
    async encryptStore(): Promise<void> {
      if (!encryption?.keyring.hasKeys) {
        throw new ConfigurationError(
          "There is no key to encrypt the store with. Set TROUPE_ENCRYPTION_KEY to the output of: openssl rand -base64 32",
        );
      }
      await encryption.encryptAll();
      await (await import("../../plugins/vectors/folders.ts")).removeCaches(host);
    },
    async dispose(): Promise<void> {
      await rateLimits.close();
      await disposePlugins(team);
      if (isOurs) await store.close();
    },
  };
}

async function openFromPlugin(
  fromPlugin: PluginStore,
  team: Team,
  secure: (store: Store) => Promise<ProtectedStore>,
): Promise<ProtectedStore> {
  try {
    const secured = await secure(await fromPlugin.open(team.plugins, (text) => team.secrets.redact(text)));
    fromPlugin.use(secured.store);
    return secured;
  } catch (error) {
    await disposePlugins(team);
    throw error;
  }
}

function declareAll(team: Team, { definition: { agents, workflows } }: Settings): Problem[] {
  const problems: Problem[] = [];
  for (const each of [...agents, ...workflows]) {
    const path = [each.type === "agent" ? "agents" : "workflows", each.name, "name"];
    if (!team.find(each.name)) team.declare(each);
    else problems.push({ path, message: `A plugin has the name "${each.name}" too. Choose another.` });
  }
  return problems;
}

async function disposePlugins(team: Team): Promise<void> {
  for (const plugin of team.plugins.toReversed()) {
    try {
      await plugin.dispose?.();
    } catch (error) {
      team.warn(`The plugin "${plugin.name}" failed to close: ${messageOf(error)}`);
    }
  }
}
