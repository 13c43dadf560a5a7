/**
 * Teams of AI agents as XState actors. A run survives any crash, and can be checked before and replayed after.
 *
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 *
 * await using troupe = await createTroupe();
 * const assistant = troupe.agent({ name: "assistant", model: "local/rules", tools: ["calculator"] });
 * console.log(await troupe.run(assistant, "What is (17 + 4) * 3?").text());
 * ```
 *
 * @module
 */

export { checkConfig, createTroupe } from "./library/create.ts";
export { readAttachment } from "./library/attachment.ts";
export { effect } from "./actors/user_effect.ts";
export { decodeText } from "./core/config/text.ts";
export { tool } from "./core/contracts/tool.ts";
export { END } from "./core/defaults.ts";
export { textOf } from "./core/message.ts";
export { Budget } from "./core/run/budget.ts";
export { State } from "./core/state.ts";
export { VERSION } from "./core/version.ts";
export { toWire } from "./core/wire.ts";
export {
  AdapterLoadError,
  AgentExecutionError,
  ConfigurationError,
  formatProblem,
  FrameworkEngineError,
  LLMProviderError,
  ReplayDivergenceError,
  StateValidationError,
  StoreError,
  ToolInvocationError,
  TroupeError,
  WorkflowExecutionError,
} from "./core/errors.ts";

export type * from "./library/batch/types.ts";
export type { Builders, WorkflowOptions } from "./library/builders.ts";
export type { BareModel, CompleteOptions } from "./library/model.ts";
export type {
  CarryOptions,
  ForkOptions,
  RunOptions,
  StartOptions,
  SubmitOptions,
  TroupeOptions,
} from "./library/options.ts";
export type { AgentProfile, ModelProfile, Profile, WorkflowProfile } from "./library/profile.ts";
export type { Queue } from "./library/queue/mod.ts";
export type { WorkOptions } from "./library/queue/worker.ts";
export type * from "./library/runnable/types.ts";
export type { FollowOptions } from "./library/runs/follow.ts";
export type { Run } from "./library/runs/handle.ts";
export type { RunInfo, Runs } from "./library/runs/records.ts";
export type { Session, SessionAction, SessionOptions, Sessions } from "./library/sessions.ts";
export type { ConfigInfo, Troupe } from "./library/troupe.ts";

export type { Bound, Chart, ChartEdge, ChartNode, CheckReport } from "./actors/analysis/mod.ts";

export type * from "./core/contracts/adapter.ts";
export type * from "./core/contracts/plugin.ts";
export type * from "./core/contracts/provider.ts";
export type * from "./core/contracts/store.ts";
export type {
  Schema,
  StandardResult,
  StandardSchema,
  Tool,
  ToolContext,
  Toolset,
  ToolSpec,
} from "./core/contracts/tool.ts";
export type * from "./core/definition.ts";
export type { ErrorCode, Failure, Problem, ProviderErrorOptions, TroupeErrorOptions } from "./core/errors.ts";
export type * from "./core/events.ts";
export type { Json, JsonObject } from "./core/json.ts";
export type {
  Content,
  MediaPart,
  Message,
  MessageInit,
  Native,
  Part,
  Role,
  TextPart,
  ToolCall,
} from "./core/message.ts";
export type { ProviderRegistry } from "./core/model.ts";
export type { Registry, RegistryOptions } from "./core/registry.ts";
export type * from "./core/result.ts";
export type { Spend } from "./core/run/budget.ts";
export type { Compaction, StateFields } from "./core/state.ts";
