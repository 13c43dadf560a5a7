import type { PluginHost } from "../core/contracts/plugin.ts";
import type { ModelSettings, ProviderSettings } from "../core/contracts/provider.ts";
import { ConfigurationError, LLMProviderError, messageOf } from "../core/data/errors.ts";
import type { Api, Host } from "./hosts.ts";
import { type Fetch, runtimeFetch } from "../core/util/network.ts";
import { routeOf } from "./routes.ts";

export type Environment = Pick<PluginHost, "env" | "secret" | "warn">;

/** All that is said about a provider: by the table of hosts, by the config and by variables. */
export interface Source {
  readonly name: string;
  readonly host: Host;
  readonly settings: ProviderSettings;
  readonly environment: Environment;
}

export interface AwsAccount {
  readonly region: string;
  readonly accessKey?: string;
  readonly secretKey?: string;
  readonly sessionToken?: string;
}

export interface GcpAccount {
  readonly project: string;
  readonly location: string;
}

/** Where and how one model is called. An SDK is told all of it, so that it looks nothing up by itself. */
export interface Endpoint {
  readonly provider: string;
  readonly model: string;
  readonly api: Api;
  /** Only a cloud may lack one. */
  readonly baseUrl?: string;
  readonly apiKey?: string;
  /** Takes the place of a key, for credentials that expire. */
  readonly getToken?: () => Promise<string>;
  readonly fetch: Fetch;
  readonly headers: Readonly<Record<string, string>>;
  readonly aws?: AwsAccount;
  readonly gcp?: GcpAccount;
  warn(message: string): void;
}

const SECRET_HEADER = /auth|key|token|secret|cookie|password|credential|signature/i;

/** Says what a provider lacks, and registers the credentials that it has. */
export function missingSetup(source: Source): string | undefined {
  try {
    findEndpoint(source, "", {});
  } catch (error) {
    return messageOf(error);
  }
}

export function findEndpoint(source: Source, model: string, own: ModelSettings): Endpoint {
  const { name, host, settings, environment } = source;
  // A model that brings its own address gets none of the credentials that were meant for the provider's.
  const elsewhere = Boolean(own.baseUrl);
  const ownKey = own.apiKey?.trim();
  const getToken = elsewhere || ownKey ? undefined : tokenGetter(source);
  const apiKey = checkedKey(source, ownKey || (elsewhere || getToken ? undefined : keyOf(source)));
  const moved = own.baseUrl || settings.baseUrl || addressFromVariables(source);
  const baseUrl = moved ?? host.url;
  if (baseUrl) checkAddress(name, baseUrl);
  else if (!host.cloud) throw lacks(name, "an address", host.urlEnv ?? [`providers.${name}.base_url`]);
  if (host.cloud && elsewhere && !apiKey) throw lacks(name, "a key for the model's baseUrl", ["its apiKey"]);

  const aws = host.cloud === "aws" ? awsAccount(source) : undefined;
  return {
    provider: name,
    model,
    ...routeOf({ name, host, model, api: settings.api, moved, region: aws?.region }),
    apiKey,
    getToken,
    fetch: settings.fetch ?? runtimeFetch,
    headers: elsewhere ? {} : headersOf(source),
    aws,
    gcp: host.cloud === "gcp" ? gcpAccount(source) : undefined,
    warn: (message) => environment.warn(message),
  };
}

export function lacks(provider: string, what: string, mends: readonly string[]): LLMProviderError {
  return new LLMProviderError(`${provider} needs ${what}: set ${mends.join(" or ")}.`, {
    code: "provider_auth",
  });
}

function read({ environment }: Source, ...names: readonly string[]): string | undefined {
  return names.map((name) => environment.env(name)?.trim()).find(Boolean);
}

function readSecret(source: Source, name: string): string | undefined {
  const value = read(source, name);
  if (value) source.environment.secret(value);
  return value;
}

function need(source: Source, what: string, names: readonly string[]): string {
  const value = read(source, ...names);
  if (!value) throw lacks(source.name, what, names);
  return value;
}

function keyOf(source: Source): string | undefined {
  const { host, settings } = source;
  if (settings.apiKeyEnv) return need(source, "a key", [settings.apiKeyEnv]);
  const names = host.keyEnv ?? [];
  return host.keyOptional || !names.length ? read(source, ...names) : need(source, "a key", names);
}

function tokenGetter(source: Source): Endpoint["getToken"] {
  const { name, settings: { getToken } } = source;
  if (!getToken) return undefined;
  return async () => {
    try {
      const token = await getToken();
      if (typeof token !== "string" || !token.trim()) throw new Error("it gave no token");
      return checkedKey(source, token.trim())!;
    } catch (error) {
      throw new LLMProviderError(`The getToken of ${name} failed: ${messageOf(error)}`, {
        code: "provider_auth",
      });
    }
  };
}

function checkedKey({ name, environment }: Source, key: string | undefined): string | undefined {
  if (!key) return undefined;
  environment.secret(key);
  if (/^[ -~]+$/.test(key)) return key;
  const message = `The key for ${name} holds a line break or a character that is not ASCII: copy it again.`;
  throw new LLMProviderError(message, { code: "provider_auth" });
}

function addressFromVariables(source: Source): string | undefined {
  const { urlEnv = [], urlSuffix = "" } = source.host;
  const address = read(source, ...urlEnv)?.replace(/\/+$/, "");
  return !address || address.endsWith(urlSuffix) ? address : address + urlSuffix;
}

function checkAddress(provider: string, address: string): void {
  const url = URL.parse(address);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return;
  // The address is not quoted, as it may hold a password.
  throw new ConfigurationError(
    `The address of ${provider} must start with http:// or https://, and hold no user name or password.`,
  );
}

function headersOf(source: Source): Record<string, string> {
  const openai = source.name === "openai";
  const written = {
    "openai-organization": openai ? read(source, "OPENAI_ORG_ID") : undefined,
    "openai-project": openai ? read(source, "OPENAI_PROJECT_ID") : undefined,
    ...source.settings.headers,
  };
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(written)) {
    if (value === undefined) continue;
    if (SECRET_HEADER.test(name) || /^(bearer|basic) /i.test(value)) {
      // An error may quote the credential without its scheme.
      source.environment.secret(value.replace(/^(bearer|basic|token) +/i, "").trim());
    }
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value)) {
      throw new ConfigurationError(`The header "${name}" of ${source.name} must be one line of ASCII.`);
    }
    headers[name.toLowerCase()] = value;
  }
  return headers;
}

function awsAccount(source: Source): AwsAccount {
  return {
    accessKey: readSecret(source, "AWS_ACCESS_KEY_ID"),
    secretKey: readSecret(source, "AWS_SECRET_ACCESS_KEY"),
    sessionToken: readSecret(source, "AWS_SESSION_TOKEN"),
    region: need(source, "a region", ["AWS_REGION", "AWS_REGION_NAME", "AWS_DEFAULT_REGION"]),
  };
}

function gcpAccount(source: Source): GcpAccount {
  return {
    project: need(source, "a project", ["VERTEXAI_PROJECT", "GOOGLE_CLOUD_PROJECT"]),
    location: read(source, "VERTEXAI_LOCATION", "GOOGLE_CLOUD_LOCATION") ?? "global",
  };
}
