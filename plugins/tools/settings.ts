import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Problem } from "../../core/data/errors.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { suggest } from "../../core/util/suggest.ts";

/** The built-in tools' part of `tool_settings`, spelled as in the file, with the defaults filled in. */
export interface Settings {
  readonly file_reader: { readonly root?: string; readonly max_bytes: number };
  readonly write_file: Settings["file_reader"] & { readonly approval: boolean };
  readonly edit_file: Settings["write_file"];
  readonly list_files: { readonly root?: string; readonly max_results: number };
  readonly grep: Settings["file_reader"] & Settings["list_files"] & {
    readonly match_timeout_ms: number;
  };
  readonly run_command: Settings["file_reader"] & {
    readonly allow: readonly string[];
    readonly sandbox: boolean;
    readonly timeout_ms?: number;
  };
  readonly run_code: Readonly<
    Record<"max_steps" | "cpu_ms" | "memory_mb" | "max_bytes" | "max_calls" | "max_concurrency", number>
  >;
  readonly web_fetch: {
    readonly allow_hosts: readonly string[];
    readonly max_bytes: number;
    readonly timeout_ms?: number;
  };
  readonly weather: { readonly base_url: string; readonly timeout_ms?: number };
  readonly get_weather: Settings["weather"];
}

const WEATHER = { base_url: "https://wttr.in", timeout_ms: undefined };
const WRITER = { root: undefined, approval: true, max_bytes: 1_000_000 };
const DEFAULTS: Settings = {
  file_reader: { root: undefined, max_bytes: 90_000 },
  write_file: WRITER,
  edit_file: WRITER,
  list_files: { root: undefined, max_results: 1_000 },
  grep: { root: undefined, max_bytes: 5_000_000, max_results: 200, match_timeout_ms: 2_000 },
  run_command: { root: undefined, allow: [], sandbox: false, max_bytes: 40_000, timeout_ms: undefined },
  run_code: {
    max_steps: 10_000_000,
    cpu_ms: 2_000,
    memory_mb: 64,
    max_bytes: 40_000,
    max_calls: 1_000,
    max_concurrency: 8,
  },
  web_fetch: { allow_hosts: [], max_bytes: 2_000_000, timeout_ms: undefined },
  weather: WEATHER,
  get_weather: WEATHER,
};

/** A built-in tool's settings. They were checked by `settingProblems` when the team was set up. */
export function settingsOf<Name extends keyof Settings>(
  { toolSettings: given }: Pick<PluginHost, "toolSettings">,
  tool: Name,
): Settings[Name] {
  const defaults: object = DEFAULTS[tool];
  // The two names of the weather tool share whatever only one of them sets.
  const shared = defaults === WEATHER && { ...given.weather, ...given.get_weather };
  const inherited = defaults === WRITER && { root: given.file_reader?.root };
  return { ...defaults, ...shared, ...inherited, ...given[tool] } as Settings[Name];
}

/** The keys that a built-in tool does not have, and the values of the wrong kind. */
export function settingProblems(tool: string, given: JsonObject): Problem[] {
  const known = Object.keys(DEFAULTS[tool as keyof Settings] ?? {});
  return Object.entries(given).flatMap(([key, value]) => {
    const path = ["tool_settings", tool, key];
    if (!known.includes(key)) {
      const hint = suggest(key, known) || ` ${tool} takes ${known.join(", ") || "no settings"}.`;
      return [{ path, message: `Unknown key.${hint}` }];
    }
    const wanted = unmetBy(key, value);
    return wanted ? [{ path, message: `Expected ${wanted}.` }] : [];
  });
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
