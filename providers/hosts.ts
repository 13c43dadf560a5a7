import type { ProviderSettings } from "../core/contracts/provider.ts";

export type Api = NonNullable<ProviderSettings["api"]>;

/** Where a prefix's models are served, and the variables that say more. Of several, the first set wins. */
export interface Host {
  /** Default: `chat`. */
  readonly api?: Api;
  readonly url?: string;
  readonly urlEnv?: readonly string[];
  /** Added to an address from `urlEnv` that lacks it. */
  readonly urlSuffix?: string;
  readonly keyEnv?: readonly string[];
  readonly keyOptional?: boolean;
  /** A cloud works out its address from a region, and has credentials other than a key. */
  readonly cloud?: "aws" | "gcp";
  readonly defaultModel?: string;
  /** Its id in the price catalogue. */
  readonly catalogue?: string;
}

/** Prefixes that are another's second name, and share its settings and limits. */
export const ALIASES: ReadonlyMap<string, string> = new Map([["gemini", "google"], [
  "ollama_chat",
  "ollama",
]]);

const VENDORS: Record<string, Host> = {
  openai: {
    api: "responses",
    url: "https://api.openai.com/v1",
    urlEnv: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    keyEnv: ["OPENAI_API_KEY"],
    defaultModel: "gpt-6-luna",
    catalogue: "openai",
  },
  anthropic: {
    api: "anthropic",
    url: "https://api.anthropic.com",
    urlEnv: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"],
    keyEnv: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    defaultModel: "claude-sonnet-5-6",
    catalogue: "anthropic",
  },
  google: {
    api: "gemini",
    url: "https://generativelanguage.googleapis.com",
    urlEnv: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    keyEnv: ["GOOGLE_API_KEY", "GEMINI_API_KEY"],
    defaultModel: "gemini-flash-latest",
    catalogue: "google",
  },
  azure: {
    api: "responses",
    urlEnv: ["AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"],
    urlSuffix: "/openai/v1",
    keyEnv: ["AZURE_API_KEY", "AZURE_OPENAI_API_KEY"],
    catalogue: "azure",
  },
  bedrock: { cloud: "aws", keyEnv: ["AWS_BEARER_TOKEN_BEDROCK"], keyOptional: true, catalogue: "aws" },
  vertex_ai: {
    api: "gemini",
    cloud: "gcp",
    urlEnv: ["VERTEXAI_API_BASE"],
    keyEnv: ["VERTEXAI_ACCESS_TOKEN"],
    keyOptional: true,
    catalogue: "google",
  },
};

const COMPATIBLE: Record<string, Host> = {
  groq: { url: "https://api.groq.com/openai/v1", catalogue: "groq" },
  deepseek: { url: "https://api.deepseek.com", catalogue: "deepseek" },
  openrouter: { url: "https://openrouter.ai/api/v1", catalogue: "openrouter" },
  mistral: { url: "https://api.mistral.ai/v1", catalogue: "mistral" },
  xai: { url: "https://api.x.ai/v1", catalogue: "x-ai" },
  together_ai: {
    url: "https://api.together.xyz/v1",
    keyEnv: ["TOGETHERAI_API_KEY", "TOGETHER_API_KEY", "TOGETHER_AI_API_KEY"],
    catalogue: "together",
  },
  fireworks_ai: {
    url: "https://api.fireworks.ai/inference/v1",
    keyEnv: ["FIREWORKS_AI_API_KEY", "FIREWORKS_API_KEY"],
    catalogue: "fireworks",
  },
  cerebras: { url: "https://api.cerebras.ai/v1", catalogue: "cerebras" },
  sambanova: { url: "https://api.sambanova.ai/v1" },
  deepinfra: { url: "https://api.deepinfra.com/v1/openai" },
  perplexity: {
    api: "responses",
    url: "https://api.perplexity.ai/v1",
    urlSuffix: "/v1",
    keyEnv: ["PERPLEXITYAI_API_KEY", "PERPLEXITY_API_KEY"],
    catalogue: "perplexity",
  },
  nvidia_nim: { url: "https://integrate.api.nvidia.com/v1" },
  moonshot: { url: "https://api.moonshot.ai/v1", catalogue: "moonshotai" },
  dashscope: { url: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1" },
  zai: { url: "https://api.z.ai/api/paas/v4", catalogue: "zai" },
  minimax: { url: "https://api.minimax.io/v1", catalogue: "minimax" },
  nebius: { url: "https://api.tokenfactory.nebius.com/v1" },
  huggingface: { url: "https://router.huggingface.co/v1", keyEnv: ["HF_TOKEN", "HUGGINGFACE_API_KEY"] },
  vercel_ai_gateway: { url: "https://ai-gateway.vercel.sh/v1" },
  ollama: { url: "http://localhost:11434/v1", urlSuffix: "/v1", keyEnv: [] },
  lm_studio: { url: "http://127.0.0.1:1234/v1", keyOptional: true },
  llamafile: { url: "http://localhost:8080/v1", keyEnv: [] },
  hosted_vllm: { keyOptional: true },
  litellm_proxy: { keyOptional: true },
};

/** Every built-in host, by prefix. Its variables are `PREFIX_API_KEY` and `PREFIX_API_BASE` unless shown. */
export const HOSTS: ReadonlyMap<string, Host> = new Map(
  Object.entries({ ...VENDORS, ...COMPATIBLE }).map(([name, host]) => {
    const prefix = name.toUpperCase();
    return [name, { keyEnv: [`${prefix}_API_KEY`], urlEnv: [`${prefix}_API_BASE`], ...host }];
  }),
);
