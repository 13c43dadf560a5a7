import type { PluginHost } from "../../core/contracts/plugin.ts";
import { ConfigurationError, type Problem } from "../../core/data/errors.ts";

/** The built-in tools' part of `tool_settings`, spelled as in the file, with the defaults filled in. */
export interface Settings {
  readonly file_reader: { readonly root?: string; readonly max_bytes: number };
  readonly list_files: { readonly root?: string; readonly max_results: number };
  readonly grep: Settings["file_reader"] & Settings["list_files"] & {
    readonly match_timeout_ms: number;
  };
  readonly run_command: Settings["file_reader"] & {
    readonly allow: readonly string[];
    readonly sandbox: boolean;
    readonly timeout_ms?: number;
  };
  readonly web_fetch: {
    readonly allow_hosts: readonly string[];
    readonly max_bytes: number;
    readonly timeout_ms?: number;
  };
  readonly weather: { readonly base_url: string; readonly timeout_ms?: number };
  readonly get_weather: Settings["weather"];
}

const WEATHER = { base_url: "https://wttr.in", timeout_ms: undefined };
const DEFAULTS: Settings = {
  file_reader: { root: undefined, max_bytes: 90_000 },
  list_files: { root: undefined, max_results: 1_000 },
  grep: { root: undefined, max_bytes: 5_000_000, max_results: 200, match_timeout_ms: 2_000 },
  run_command: { root: undefined, allow: [], sandbox: false, max_bytes: 40_000, timeout_ms: undefined },
  web_fetch: { allow_hosts: [], max_bytes: 2_000_000, timeout_ms: undefined },
  weather: WEATHER,
  get_weather: WEATHER,
};

/** Throws for a value of the wrong kind, and warns of a key that its tool does not have. */
export function readSettings(host: PluginHost, tools: readonly string[]): Settings {
  const given = host.toolSettings;
  const settings: Record<string, object> = {};
  const problems: Problem[] = [];
  for (const tool of [...tools, ...Object.keys(DEFAULTS)]) {
    const defaults = DEFAULTS[tool as keyof Settings] ?? {};
    // The two names of the weather tool share whatever only one of them sets.
    const shared = defaults === WEATHER ? { ...given.weather, ...given.get_weather } : {};
    settings[tool] = { ...defaults, ...shared, ...given[tool] };
    problems.push(...check(host, tool, Object.keys(defaults)));
  }
  if (problems.length) throw new ConfigurationError(problems);
  return settings as unknown as Settings;
}

/** A default tool reads its settings when it is called, as they may be meant for a user's tool of its name. */
export function settingsOf<T extends object>(host: PluginHost, tool: string, defaults: T): T {
  const problems = check(host, tool, Object.keys(defaults));
  if (problems.length) throw new ConfigurationError(problems);
  return { ...defaults, ...host.toolSettings[tool] };
}

function check(host: PluginHost, tool: string, known: readonly string[]): Problem[] {
  const problems: Problem[] = [];
  for (const [key, value] of Object.entries(host.toolSettings[tool] ?? {})) {
    if (!known.includes(key)) {
      host.warn(
        `tool_settings.${tool}.${key} is ignored: ${tool} takes ${known.join(", ") || "no settings"}.`,
      );
      continue;
    }
    const wanted = unmetBy(key, value);
    if (wanted) problems.push({ path: ["tool_settings", tool, key], message: `Expected ${wanted}.` });
  }
  return problems;
}

/** What the key takes, where the value is something else. */
function unmetBy(key: string, value: unknown): string | false {
  const every = (pattern: RegExp): boolean =>
    Array.isArray(value) &&
    value.every((item) => typeof item === "string" && pattern.test(item));
  switch (key) {
    case "root":
      return !(typeof value === "string" && value) && "the path of a folder";
    case "base_url":
      return !(/^https?:\/\//.test(String(value)) &&
        URL.canParse(String(value))) &&
        "an http or https address";
    case "approval":
    case "sandbox":
      return typeof value !== "boolean" && "true or false";
    case "allow":
      return !every(/\S/) && "a list of commands, such as [ls, git status]";
    case "allow_hosts":
      return !every(/^[^\s/*@]+$/) &&
        "a list of exact hosts, such as [localhost, wiki.internal:8080]";
    default:
      return !(Number.isInteger(value) && Number(value) > 0 &&
        Number(value) < 2 ** 31) &&
        "a whole number above 0";
  }
}
