import { BUILTIN_PATTERNS } from "../../actors/patterns/mod.ts";
import type { PluginHost, PluginSource } from "../../core/contracts/plugin.ts";
import type { TeamDefinition } from "../../core/config/declared.ts";
import { ConfigurationError, messageOf, type Problem } from "../../core/data/errors.ts";
import type { Team } from "../../core/team/team.ts";
import { googleAdk } from "../../plugins/adapters/google_adk.ts";
import { askUser } from "../../plugins/ask_user.ts";
import { knowledge } from "../../plugins/knowledge/mod.ts";
import { memory } from "../../plugins/memory/mod.ts";
import { skills } from "../../plugins/skills/mod.ts";
import { builtinTools } from "../../plugins/tools/mod.ts";
import { builtinProviders } from "../../providers/mod.ts";
import { webSearch } from "../../providers/web_search.ts";
import { checkPlugin } from "./plugin_check.ts";
import { toolSettingProblems } from "./tool_settings.ts";

/** Installs the built-in plugins, the config's and those given, in that order. One that fails is a problem. */
export async function installPlugins(
  team: Team,
  host: PluginHost,
  { providers, mcpServers, plugins: paths }: TeamDefinition,
  given: readonly PluginSource[],
): Promise<Problem[]> {
  const problems: Problem[] = [];

  async function install(source: PluginSource, what: string, path: Problem["path"]): Promise<void> {
    try {
      team.use(checkPlugin(typeof source === "function" ? await source(host) : source));
    } catch (cause) {
      const own = cause instanceof ConfigurationError ? cause.problems : [];
      if (own.some((problem) => problem.path.length)) problems.push(...own);
      else problems.push({ path, message: `Cannot load ${what}: ${messageOf(cause)}` });
    }
  }

  team.use({ name: "patterns", patterns: BUILTIN_PATTERNS });
  team.use({ name: "questions", defaultTools: [askUser] });
  team.use({ name: "providers", providers: builtinProviders(providers, host) });
  for (const source of [builtinTools, skills, memory, knowledge, webSearch]) {
    await install(source, "the built-in tools", ["tool_settings"]);
  }
  team.use(googleAdk(host, providers));
  if (Object.keys(mcpServers).length) {
    const { mcpClient } = await import("../../plugins/mcp/mod.ts");
    await install(() => mcpClient(mcpServers, host), "the MCP servers", ["mcp_servers"]);
  }
  const builtIn = [...team.plugins];
  for (const [index, path] of paths.entries()) {
    const { pluginsAt } = await import("./plugin_files.ts");
    for (const { file, source } of await pluginsAt(path)) {
      await install(source, `the plugin ${file}`, ["plugins", index]);
    }
  }
  for (const source of given) {
    await install(source, source?.name ? `the plugin "${source.name}"` : "a plugin", []);
  }
  // The settings of a plugin that did not load would be blamed too.
  if (problems.length) return problems;
  return toolSettingProblems(host.toolSettings, builtIn, team.plugins.slice(builtIn.length));
}
