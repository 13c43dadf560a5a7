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
  run_command: { root: undefined, allow: [], max_bytes: 40_000, timeout_ms: undefined },
  web_fetch: { allow_hosts: [], max_bytes: 2_000_000, timeout_ms: undefined },
  weather: WEATHER,
  get_weather: WEATHER,
};

/** Throws for a value of the wrong kind, and warns of a key that its tool does not have. */
export function readSettings(host: PluginHost, tools: readonly string[]): Settings {
  const given = host.toolSettings;
  const settings: Record<string, Record<string, unknown>> = {};
  const problems: Problem[] = [];
  for (const tool of [...tools, ...Object.keys(DEFAULTS)]) {
    const defaults = DEFAULTS[tool as keyof Settings] ?? {};
    // The two names of the weather tool share whatever only one of them sets.
    const shared = defaults === WEATHER ? { ...given.weather, ...given.get_weather } : {};
    settings[tool] = { ...defaults, ...shared, ...given[tool] };
    for (const [key, value] of Object.entries(given[tool] ?? {})) {
      const known = Object.keys(defaults);
      const wanted = known.includes(key) && unmetBy(key, value);
      if (wanted) {
        problems.push({ path: ["tool_settings", tool, key], message: `Expected ${wanted}.` });
      }
      if (known.includes(key)) continue;
      host.warn(
        `tool_settings.${tool}.${key} is ignored: ${tool} takes ${known.join(", ") || "no settings"}.`,
      );
    }
  }
  if (problems.length) throw new ConfigurationError(problems);
  return settings as unknown as Settings;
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
