// An option that is misspelt must not be ignored: with `userId` for `user`, two users would share a session.
import type { AnswerInit } from "../../core/data/result.ts";
import {
  BUDGET_KEYS,
  FLOW_POLICY_KEYS,
  LIMIT_KEYS,
  MARK_POLICY_KEYS,
  MCP_SERVER_KEYS,
  MODEL_KEYS,
  PROVIDER_SETTING_KEYS,
  REACH_POLICY_KEYS,
  SCHEDULE_KEYS,
  TOOL_POLICY_KEYS,
} from "../../core/team/keys.ts";
import type { KeysOf } from "../../core/util/keys.ts";
import type { DriveOptions, RunOptions, StartOptions, SubmitOptions, TroupeOptions } from "./options.ts";
import type { RunFilter, RunSelection } from "./runs.ts";
import type { SessionOptions } from "./sessions.ts";

export const TROUPE_KEYS: KeysOf<TroupeOptions> = {
  config: true,
  plugins: true,
  store: true,
  rateLimitStore: true,
  encryptionKeys: true,
  retention: true,
  model: MODEL_KEYS,
  defaultModel: true,
  providers: { "*": PROVIDER_SETTING_KEYS },
  mcpServers: { "*": MCP_SERVER_KEYS },
  toolSettings: true,
  limits: LIMIT_KEYS,
  policies: { ...TOOL_POLICY_KEYS, ...REACH_POLICY_KEYS, ...MARK_POLICY_KEYS, ...FLOW_POLICY_KEYS },
  schedules: SCHEDULE_KEYS,
  budgets: BUDGET_KEYS,
  concurrency: { per: true, max: true },
  embeddings: { model: MODEL_KEYS },
  deps: true,
  dir: true,
  env: true,
  leaseMs: true,
  onWarning: true,
};

const START_KEYS: KeysOf<StartOptions> = {
  runId: true,
  session: true,
  user: true,
  labels: true,
  variables: true,
  attachments: true,
  messages: true,
  replaces: true,
  clientTools: true,
};

const STORED_KEYS = { ...START_KEYS, limits: true, model: true, tools: true } as const;

export const SUBMIT_KEYS: KeysOf<SubmitOptions> = { ...STORED_KEYS, priority: true };

export const RUN_KEYS: KeysOf<RunOptions> = { ...STORED_KEYS, budget: true, signal: true, onEvent: true };

export const DRIVE_KEYS: KeysOf<DriveOptions> = {
  limits: true,
  model: true,
  tools: true,
  step: true,
  budget: true,
  signal: true,
  onEvent: true,
};

export const ANSWER_KEYS: KeysOf<AnswerInit> = {
  id: true,
  approved: true,
  reason: true,
  by: true,
  arguments: true,
  value: true,
};

export const SESSION_KEYS: KeysOf<SessionOptions> = { user: true, labels: true };

export const RUN_FILTER_KEYS: KeysOf<RunFilter> = {
  status: true,
  name: true,
  user: true,
  tenant: true,
  labels: true,
  session: true,
  idPrefix: true,
  needsPerson: true,
  since: true,
  until: true,
  after: true,
  limit: true,
};

export const SELECTION_KEYS: KeysOf<RunSelection> = { ...RUN_FILTER_KEYS, code: true, dryRun: true };
