import type { Plugin } from "../../core/contracts/plugin.ts";
import { PLUGIN_KEYS } from "../../core/team/keys.ts";
import { isRecord } from "../../core/util/json.ts";
import { requireKnownKeys } from "../../core/util/keys.ts";

/** Each list of a plugin, with the method that its items need. */
const LISTS = {
  tools: "run",
  defaultTools: "run",
  toolsets: "list",
  capabilities: "appliesTo",
  providers: "stream",
  adapters: "run",
  steps: "run",
  patterns: "machine",
  workflows: undefined,
};
/** Each object of functions, with what its keys are. */
const MAPS = { functions: "name", stores: "URL scheme", scorers: "name" };
const HOOKS = ["onEvent", "onWaiting", "onErase", "deps", "authenticate", "dispose"];

/** Plugins are often plain JavaScript, where nothing else would catch a slip before a run meets it. */
export function checkPlugin(plugin: Plugin): Plugin {
  if (!isRecord(plugin) || typeof plugin.name !== "string") {
    throw new TypeError("a plugin is an object with a name, or a function that returns one.");
  }
  for (const [key, method] of Object.entries(LISTS)) checkList(key, plugin[key] ?? [], method);
  for (const [key, by] of Object.entries(MAPS)) {
    const { [key]: members = {} } = plugin;
    if (!isRecord(members)) throw new TypeError(`its ${key} must be an object of functions, by ${by}.`);
    for (const [name, member] of Object.entries(members)) checkFunction(`${key}.${name}`, member);
  }
  for (const hook of HOOKS) if (plugin[hook] !== undefined) checkFunction(hook, plugin[hook]);
  for (const layer of [plugin.middleware ?? []].flat()) {
    const wrappers = [layer?.model, layer?.tool].filter((wrapper) => wrapper !== undefined);
    if (!wrappers.length || wrappers.some((wrapper) => typeof wrapper !== "function")) {
      throw new TypeError("its middleware must be an object with a model function, a tool function or both.");
    }
  }
  requireKnownKeys(plugin, PLUGIN_KEYS, plugin.name);
  return plugin;
}

function checkList(key: string, list: unknown, method: string | undefined): void {
  if (!Array.isArray(list)) throw new TypeError(`its ${key} must be a list.`);
  for (const [index, item] of list.entries()) {
    if (!method || typeof item?.[method] === "function") continue;
    const which = item?.name ? `"${item.name}"` : `item ${index + 1}`;
    throw new TypeError(`${which} of its ${key} has no ${method} function.`);
  }
}

function checkFunction(key: string, value: unknown): void {
  if (typeof value !== "function") throw new TypeError(`its ${key} must be a function.`);
}
