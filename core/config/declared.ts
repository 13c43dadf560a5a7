import type { McpServerSettings } from "../contracts/mcp.ts";
import type { ModelSpec, ProviderSettings } from "../contracts/provider.ts";
import type { ConcurrencyLimit } from "../contracts/store.ts";
import type {
  AgentDefinition,
  Limits,
  Policy,
  Schedule,
  StoredBudget,
  WorkflowDefinition,
} from "../team/definition.ts";
import type { JsonObject } from "../util/json.ts";

/** Everything that a config file declares. Its paths are absolute. */
export interface TeamDefinition {
  readonly defaultModel?: ModelSpec;
  /** The agent that `chat` opens, where the config names one. */
  readonly defaultAgent?: string;
  /** The session that `chat` continues, where the config names one. */
  readonly defaultSession?: string;
  /** Replaces every provider's `timeoutMs` default. */
  readonly modelTimeoutMs?: number;
  readonly providers: Readonly<Record<string, ProviderSettings>>;
  readonly plugins: readonly string[];
  readonly mcpServers: Readonly<Record<string, McpServerSettings>>;
  /** By tool, with the keys as the file spells them. */
  readonly toolSettings: Readonly<Record<string, JsonObject>>;
  readonly limits: Limits;
  readonly agents: readonly AgentDefinition[];
  readonly workflows: readonly WorkflowDefinition[];
  readonly policies: readonly Policy[];
  readonly schedules?: readonly Schedule[];
  readonly budgets?: readonly StoredBudget[];
  readonly concurrency?: readonly ConcurrencyLimit[];
  readonly retentionMs?: number;
  readonly embeddings?: { readonly model: ModelSpec };
}
