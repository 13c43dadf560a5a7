import { LLMProviderError } from "../core/data/errors.ts";
import type { Api, Host } from "./hosts.ts";

interface Destination {
  readonly name: string;
  readonly host: Host;
  readonly model: string;
  /** The protocol, where the user wrote one. */
  readonly api?: Api;
  /** The address, where the user gave one. */
  readonly moved?: string;
  /** Set on Bedrock. */
  readonly region?: string;
}

interface Route {
  readonly api: Api;
  readonly baseUrl?: string;
}

const CLAUDE = /claude/i;
/** Such an ARN does not say which model it stands for. */
const OPAQUE_ARN = /^arn:.*:(application-inference-profile|provisioned-model)\//;
const GPT = /openai\.gpt-\d/;
const UNDER_OPENAI_PATH = /openai\.gpt-\d|xai\.|gemma-4/;

/** The protocol and the address for a model. A cloud serves each vendor's models in that vendor's way. */
export function routeOf(destination: Destination): Route {
  const { name, host, model, api, moved, region } = destination;
  if (region) return bedrockRoute(destination);
  if (host.cloud && CLAUDE.test(model)) return { api: "anthropic", baseUrl: moved };
  if (name === "azure" && (api ? api === "anthropic" : CLAUDE.test(model))) {
    return { api: "anthropic", baseUrl: moved?.replace(/(\/anthropic)?\/openai\/v1\/*$/, "/anthropic") };
  }
  const usual = name === "openai" && moved ? "chat" : host.api ?? "chat";
  return { api: api ?? usual, baseUrl: moved ?? host.url };
}

function bedrockRoute({ name, model, api, moved, region }: Destination): Route {
  if (CLAUDE.test(model) || (api ? api === "anthropic" : OPAQUE_ARN.test(model))) {
    return { api: "anthropic", baseUrl: moved };
  }
  if (!moved && /\bamazon\./.test(model)) {
    throw new LLMProviderError(
      `${name}/${model} speaks only Bedrock's Converse API. Use it through @ai-sdk/amazon-bedrock and aiSdkProvider.`,
      { code: "provider_rejected" },
    );
  }
  const path = UNDER_OPENAI_PATH.test(model) ? "openai/v1" : "v1";
  return {
    api: api ?? (GPT.test(model) ? "responses" : "chat"),
    baseUrl: moved ?? `https://bedrock-mantle.${region}.api.aws/${path}`,
  };
}
