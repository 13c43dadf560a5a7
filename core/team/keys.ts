// The keys of what code declares. A config file's are in core/config/schema/.
import type { Adapter } from "../contracts/adapter.ts";
import type { McpOAuthSettings, McpServerSettings } from "../contracts/mcp.ts";
import type { Pattern } from "../contracts/pattern.ts";
import type { Capability, Middleware, Plugin } from "../contracts/plugin.ts";
import type { ModelPrices, ModelSpec, Provider, ProviderSettings } from "../contracts/provider.ts";
import type { Tool, Toolset } from "../contracts/tool.ts";
import type { KeysOf } from "../util/keys.ts";
import type {
  AgentDefinition,
  CallPolicy,
  ContextSettings,
  DeclaredStep,
  FlowPolicy,
  Limits,
  MarkPolicy,
  MemorySettings,
  PlanningSettings,
  ReachPolicy,
  Schedule,
  StoredBudget,
} from "./definition.ts";

export const MODEL_KEYS: KeysOf<Exclude<ModelSpec, string>> = {
  id: true,
  temperature: true,
  topP: true,
  topK: true,
  maxTokens: true,
  reasoningEffort: true,
  toolChoice: true,
  extraParams: true,
  apiKey: true,
  baseUrl: true,
};

export const TOOL_KEYS: KeysOf<Tool> = {
  name: true,
  description: true,
  parameters: true,
  run: true,
  readOnly: true,
  idempotent: true,
  approval: true,
  untrusted: true,
  private: true,
  sends: true,
  acceptsUntrusted: true,
  expose: true,
  timeoutMs: true,
  once: true,
  enabled: true,
  undo: true,
  preview: true,
  pinned: true,
  hosted: true,
  callsTools: true,
  describeWith: true,
};

export const STEP_KEYS: KeysOf<DeclaredStep> = {
  name: true,
  description: true,
  input: true,
  output: true,
  run: true,
  undo: true,
  readOnly: true,
  idempotent: true,
  timeoutMs: true,
  retries: true,
  once: true,
  untrusted: true,
  private: true,
};

const CONTEXT_KEYS: KeysOf<ContextSettings> = { maxTurns: true, keepTurns: true, maxTokens: true };

const MEMORY_KEYS: KeysOf<MemorySettings> = { namespace: true, maxResults: true };

const PLANNING_KEYS: KeysOf<PlanningSettings> = { type: true, breadth: true, depth: true, model: true };

/** Its models and tools are checked with their values. */
export const AGENT_KEYS: KeysOf<AgentDefinition> = {
  type: true,
  name: true,
  description: true,
  role: true,
  expose: true,
  exposeTools: true,
  systemPrompt: true,
  identity: true,
  model: true,
  fallback: true,
  tools: true,
  approval: true,
  approvalTimeout: true,
  maxIterations: true,
  allowIncomplete: true,
  canCall: true,
  canSpawn: true,
  inputSchema: true,
  untrustedInput: true,
  toolSearch: true,
  outputSchema: true,
  outputKey: true,
  context: CONTEXT_KEYS,
  skills: true,
  memory: MEMORY_KEYS,
  knowledge: true,
  planning: PLANNING_KEYS,
  adapter: true,
  a2a: { url: true, headers: true },
};

export const LIMIT_KEYS: KeysOf<Limits> = {
  maxSteps: true,
  maxDepth: true,
  cycleDetection: true,
  toolTimeoutMs: true,
  maxToolOutput: true,
  timeoutMs: true,
  tokens: true,
  costUsd: true,
};

export const TOOL_POLICY_KEYS: KeysOf<CallPolicy> = {
  tool: true,
  requires: true,
  when: true,
  after: true,
  atMost: true,
};

export const REACH_POLICY_KEYS: KeysOf<ReachPolicy> = { from: true, neverReaches: true };

export const MARK_POLICY_KEYS: KeysOf<MarkPolicy> = {
  tool: true,
  untrusted: true,
  private: true,
  sends: true,
  acceptsUntrusted: true,
};

export const FLOW_POLICY_KEYS: KeysOf<FlowPolicy> = { from: true, neverFlowsTo: true };

export const SCHEDULE_KEYS: KeysOf<Schedule> = {
  name: true,
  cron: true,
  timezone: true,
  run: true,
  message: true,
  variables: true,
  priority: true,
};

export const BUDGET_KEYS: KeysOf<StoredBudget> = {
  name: true,
  per: true,
  period: true,
  costUsd: true,
  tokens: true,
};

const PRICE_KEYS: KeysOf<ModelPrices> = {
  input: true,
  output: true,
  cachedInput: true,
  cacheWrite: true,
  webSearch: true,
};

export const PROVIDER_SETTING_KEYS: KeysOf<ProviderSettings> = {
  baseUrl: true,
  headers: true,
  apiKeyEnv: true,
  getToken: true,
  fetch: true,
  api: true,
  timeoutMs: true,
  idleTimeoutMs: true,
  maxRetries: true,
  outageTimeout: true,
  maxConcurrency: true,
  requestsPerMinute: true,
  tokensPerMinute: true,
  prices: { "*": PRICE_KEYS },
  windows: true,
};

const OAUTH_KEYS: KeysOf<McpOAuthSettings> = {
  clientId: true,
  clientSecret: true,
  grant: true,
  scope: true,
  issuer: true,
  callbackPort: true,
};

export const MCP_SERVER_KEYS: KeysOf<McpServerSettings> = {
  command: true,
  args: true,
  env: true,
  cwd: true,
  url: true,
  transport: true,
  headers: true,
  oauth: OAUTH_KEYS,
  protocol: true,
  timeoutMs: true,
  optional: true,
};

export const TOOLSET_KEYS: KeysOf<Toolset> = { name: true, list: true, instructions: true, optional: true };

export const PROVIDER_KEYS: KeysOf<Provider> = {
  name: true,
  defaultModel: true,
  outageTimeout: true,
  stream: true,
  embed: true,
  describe: true,
  missingSetup: true,
};

export const ADAPTER_KEYS: KeysOf<Adapter> = { name: true, idempotent: true, run: true };

export const PATTERN_KEYS: KeysOf<Pattern> = {
  name: true,
  description: true,
  schema: true,
  links: true,
  bound: true,
  chart: true,
  check: true,
  machine: true,
};

const CAPABILITY_KEYS: KeysOf<Capability> = { appliesTo: true, tools: true, instructions: true };

const MIDDLEWARE_KEYS: KeysOf<Middleware> = { model: true, tool: true };

/** What goes into a registry is checked on its way in. */
export const PLUGIN_KEYS: KeysOf<Plugin> = {
  name: true,
  tools: true,
  defaultTools: true,
  toolsets: true,
  capabilities: CAPABILITY_KEYS,
  steps: true,
  functions: true,
  providers: true,
  adapters: true,
  workflows: true,
  patterns: true,
  stores: true,
  scorers: true,
  middleware: MIDDLEWARE_KEYS,
  onEvent: true,
  onWaiting: true,
  onErase: true,
  deps: true,
  authenticate: true,
  dispose: true,
};
