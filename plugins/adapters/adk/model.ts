import type { AdapterTask } from "../../../core/contracts/adapter.ts";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import type { ProviderSettings } from "../../../core/contracts/provider.ts";
import { ConfigurationError, LLMProviderError } from "../../../core/data/errors.ts";
import { outputAllowance } from "../../../core/team/models.ts";
import type { Adk } from "./package.ts";

const GOOGLE = /^(?:google|gemini)$/i;
const DEFAULT_MODEL = "gemini-flash-latest";
const VERSION_AT_END = /\/(v\d+(?:(?:alpha|beta)\d*)?)\/*$/;

/** ADK's Gemini, with the key and the address that Troupe's own `google` provider would use. */
export function geminiFor(
  adk: Adk,
  { agent, model }: AdapterTask,
  host: PluginHost,
  providers: Readonly<Record<string, ProviderSettings>>,
): object {
  if (model && !GOOGLE.test(model.provider)) {
    throw new ConfigurationError(
      `"${agent.name}" runs through google-adk, which takes a google/ model, not ${model.provider}/${model.name}.`,
    );
  }
  const provider = Object.entries(providers).find(([name]) => GOOGLE.test(name))?.[1] ?? {};
  const read = (names: string[]): string | undefined =>
    names.map((name) => host.env(name)?.trim()).find(Boolean);
  const keyNames = provider.apiKeyEnv ? [provider.apiKeyEnv] : ["GOOGLE_API_KEY", "GEMINI_API_KEY"];
  // A model that brings its own address gets none of the credentials that were meant for the provider's.
  const elsewhere = model?.settings.baseUrl;
  const apiKey = model?.settings.apiKey ||
    (elsewhere ? "none" : read(keyNames));
  if (!apiKey) {
    throw new LLMProviderError(
      `google-adk needs a key: set ${keyNames.join(" or ")}.`,
      { code: "provider_auth" },
    );
  }
  host.secret(apiKey);
  const address = elsewhere || provider.baseUrl ||
    read(["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"]);
  const headers = elsewhere ? undefined : provider.headers;

  const gemini = new adk.Gemini({ model: model?.name ?? DEFAULT_MODEL, apiKey, headers, vertexai: false });
  const httpOptions = {
    ...gemini.getHttpOptions(),
    baseUrl: address?.replace(VERSION_AT_END, "") ??
      "https://generativelanguage.googleapis.com",
    apiVersion: VERSION_AT_END.exec(address ?? "")?.[1] ?? "v1beta",
    // A redirect would take the key along.
    fetch: (url: string, init: RequestInit): Promise<Response> => fetch(url, { ...init, redirect: "manual" }),
  };
  // Its constructor takes no address.
  gemini.getHttpOptions = () => httpOptions;
  return gemini;
}

export function generationConfig({ model }: AdapterTask): object {
  const { temperature, topP, topK, extraParams } = model?.settings ?? {};
  const maxOutputTokens = outputAllowance(model?.settings ?? {});
  return {
    temperature,
    topP,
    topK: topK ?? undefined,
    maxOutputTokens,
    stopSequences: extraParams?.stop_sequences,
  };
}
