import type { PluginHost } from "../core/contracts/plugin.ts";
import type { ModelRequest, Provider, ProviderSettings } from "../core/contracts/provider.ts";
import { LLMProviderError } from "../core/data/errors.ts";
import { describer } from "./catalogue.ts";
import { type Endpoint, findEndpoint, missingSetup, type Source } from "./endpoint.ts";
import { ALIASES, type Api, HOSTS } from "./hosts.ts";
import { localProvider } from "./local/mod.ts";
import { bindSettings } from "./policy/mod.ts";
import type { Embed } from "./wire/embeddings.ts";
import type { Connect } from "./wire/protocol.ts";

const PROTOCOLS: Record<Api, () => Promise<{ connect: Connect }>> = {
  chat: () => import("./openai/chat.ts"),
  responses: () => import("./openai/responses.ts"),
  anthropic: () => import("./anthropic/messages.ts"),
  gemini: () => import("./google/gemini.ts"),
};

/** A key for each user would otherwise keep a client for each, for ever. */
const MOST_CONNECTIONS = 64;

/** A provider for each built-in prefix and each declared host. A Troupe adds retries and limits to them. */
export function builtinProviders(
  settings: Record<string, ProviderSettings>,
  host: Pick<PluginHost, "env" | "secret" | "warn">,
): Provider[] {
  const entries = new Map<string, ProviderSettings>();
  for (const [written, entry] of Object.entries(settings)) {
    const name = canonical(written.toLowerCase());
    entries.set(name, { ...entries.get(name), ...entry });
  }
  // An entry with nothing but limits or prices adjusts a plugin's provider.
  const declared = [...entries].filter(([, { baseUrl, api, apiKeyEnv }]) => baseUrl ?? api ?? apiKeyEnv);
  const names = new Set(["local", ...HOSTS.keys(), ...ALIASES.keys(), ...declared.map(([name]) => name)]);

  return [...names].map((prefix) => {
    const name = canonical(prefix);
    const entry = entries.get(name);
    const provider = name === "local" && !entry?.baseUrl ? localProvider() : remoteProvider(prefix, {
      name,
      host: HOSTS.get(name) ?? {},
      settings: entry ?? {},
      environment: host,
    });
    if (entry) bindSettings(provider, entry);
    return provider;
  });
}

function canonical(prefix: string): string {
  return ALIASES.get(prefix) ?? prefix;
}

function remoteProvider(prefix: string, source: Source): Provider {
  const makesEmbeddings = (source.settings.api ?? source.host.api) !== "anthropic";
  return {
    name: prefix,
    defaultModel: source.host.defaultModel,
    describe: describer(source.host.catalogue),
    missingSetup: () => missingSetup(source),
    stream: connected(source, async (endpoint) => (await PROTOCOLS[endpoint.api]()).connect(endpoint)),
    ...makesEmbeddings && { embed: connected(source, connectEmbeddings) },
  };
}

async function connectEmbeddings(endpoint: Endpoint): Promise<Embed> {
  const protocol = endpoint.api === "gemini"
    ? import("./google/embeddings.ts")
    : import("./openai/embeddings.ts");
  return (await protocol).connect(endpoint);
}

type Method<Request, Watcher, Reply> = (request: Request, watcher: Watcher) => Promise<Reply>;

/** A provider's method, which keeps a connection for each model, address and key. */
function connected<Request extends Pick<ModelRequest, "model" | "settings">, Watcher, Reply>(
  source: Source,
  open: (endpoint: Endpoint) => Promise<Method<Request, Watcher, Reply>>,
): Method<Request, Watcher, Reply> {
  type Connection = { readonly endpoint: Endpoint; readonly ask: Method<Request, Watcher, Reply> };
  const connections = new Map<string, Connection>();

  async function connect(key: string, { model, settings }: Request): Promise<Connection> {
    const endpoint = findEndpoint(source, model, settings);
    const ask = await open(endpoint);
    // Calls that started together all settle on the first connection.
    const connection = connections.get(key) ?? { endpoint, ask };
    connections.set(key, connection);
    if (connections.size > MOST_CONNECTIONS) connections.delete(connections.keys().next().value!);
    return connection;
  }

  return async (request, watcher) => {
    const { model, settings } = request;
    const key = `${model}\n${settings.baseUrl}\n${settings.apiKey}`;
    const { endpoint, ask } = connections.get(key) ?? await connect(key, request);
    try {
      return await ask(request, watcher);
    } catch (error) {
      // A short-lived key may have been replaced in the environment since it was read.
      const denied = error instanceof LLMProviderError && error.code === "provider_auth";
      if (!denied || credentialsOf(findEndpoint(source, model, settings)) === credentialsOf(endpoint)) {
        throw error;
      }
      connections.delete(key);
      return await (await connect(key, request)).ask(request, watcher);
    }
  };
}

function credentialsOf({ apiKey, aws }: Endpoint): string {
  return JSON.stringify([apiKey, aws]);
}
