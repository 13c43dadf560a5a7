import type { Plugin, PluginHost } from "../core/contracts/plugin.ts";
import type { Tool, ToolSpec } from "../core/contracts/tool.ts";
import { LLMProviderError } from "../core/data/errors.ts";
import { isRecord } from "../core/util/json.ts";
import { suggest } from "../core/util/suggest.ts";

/** The tool's entry under `tool_settings`. */
export interface SearchSettings {
  readonly max_uses?: number;
  readonly allowed_domains?: readonly string[];
  readonly blocked_domains?: readonly string[];
  readonly user_location?: Readonly<Record<string, string>>;
}

const isTexts = (value: unknown): boolean =>
  Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");

const SETTINGS = new Map<string, [expected: string, fits: (value: unknown) => boolean]>([
  ["max_uses", ["a whole number of 1 or more", (value) => Number.isInteger(value) && Number(value) > 0]],
  ["allowed_domains", ["a list of domains", isTexts]],
  ["blocked_domains", ["a list of domains", isTexts]],
  ["user_location", ["a map of texts", (value) => isRecord(value) && isTexts(Object.values(value))]],
]);

/** The vendors' own web search, as a tool that an agent can list. */
export function webSearch({ toolSettings }: Pick<PluginHost, "toolSettings">): Plugin {
  const tool: Tool = {
    name: "web_search",
    description: "Search the web.",
    readOnly: true,
    untrusted: true,
    private: false,
    hosted: { type: "web_search", settings: toolSettings.web_search ?? {} },
    run() {
      throw new Error("Only a model's vendor can run web_search, and this model's does not.");
    },
  };
  return { name: "web_search", defaultTools: [tool] };
}

/**
 * The search's settings, where it is among the tools. They are checked only here, since a user's own tool of the
 * same name has settings of its own.
 */
export function searchOf(tools: readonly ToolSpec[]): SearchSettings | undefined {
  const hosted = tools.find(({ hosted }) => hosted)?.hosted;
  if (!hosted) return undefined;
  for (const [key, value] of Object.entries(hosted.settings ?? {})) {
    const [expected, fits] = SETTINGS.get(key) ?? [];
    if (fits?.(value)) continue;
    const mistake = fits ? `must be ${expected}.` : `is not a setting.${suggest(key, SETTINGS.keys())}`;
    throw new LLMProviderError(`tool_settings.web_search.${key} ${mistake}`, { code: "provider_rejected" });
  }
  const settings: SearchSettings = hosted.settings ?? {};
  const place = settings.user_location;
  return place ? { ...settings, user_location: { type: "approximate", ...place } } : settings;
}

export function cannotSearch(
  { provider, model }: { provider: string; model: string },
  why: string,
): LLMProviderError {
  return new LLMProviderError(`${provider}/${model} cannot run the tool web_search: ${why}.`, {
    code: "provider_rejected",
  });
}
