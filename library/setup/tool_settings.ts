import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { messageOf, type Problem } from "../../core/data/errors.ts";
import { suggest } from "../../core/util/suggest.ts";
import { settingProblems } from "../../plugins/tools/settings.ts";
import { searchOf } from "../../providers/web_search.ts";

/** A misspelt tool or key would leave a limit unset. What a user's own tool or plugin is given is for it to check. */
export function toolSettingProblems(
  given: PluginHost["toolSettings"],
  builtIn: readonly Plugin[],
  own: readonly Plugin[],
): Problem[] {
  const builtInTools = new Map(builtIn.flatMap(toolsOf).map((tool) => [tool.name, tool]));
  const ownNames = own.flatMap((plugin) => [plugin, ...toolsOf(plugin), ...plugin.toolsets ?? []])
    .map(({ name }) => name);
  return Object.entries(given).flatMap(([name, settings]) => {
    if (ownNames.includes(name)) return [];
    const path = ["tool_settings", name];
    const tool = builtInTools.get(name);
    if (!tool) {
      const hint = suggest(name, [...builtInTools.keys(), ...ownNames]);
      return [{ path, message: `No built-in tool, plugin or plugin's tool has this name.${hint}` }];
    }
    if (!tool.hosted) return settingProblems(name, settings);
    try {
      searchOf([{ ...tool, parameters: {} }]);
      return [];
    } catch (error) {
      return [{ path, message: messageOf(error) }];
    }
  });
}

function toolsOf({ tools = [], defaultTools = [] }: Plugin): Tool[] {
  return [...tools, ...defaultTools];
}
