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

import "./core/util/bundled_require.ts";

export { checkConfig, createTroupe } from "./library/setup/create.ts";
export { agent } from "./library/api/agent.ts";
export { readAttachment } from "./core/rows/attachment.ts";
export { effect, type EffectOptions } from "./actors/steps/effect.ts";
export { signal } from "./actors/steps/signal.ts";
export { step } from "./core/team/steps.ts";
export { isExposed } from "./core/team/exposure.ts";
export { decodeText } from "./core/util/text.ts";
export { workflow } from "./core/contracts/code.ts";
export type * from "./core/contracts/code.ts";
export { tool } from "./core/contracts/tool.ts";
export { InputRequired, OutcomeUnknownError } from "./core/contracts/outcome.ts";
export { END } from "./core/team/defaults.ts";
export { textOf } from "./core/data/message.ts";
export { Budget } from "./core/engine/budget.ts";
export { State } from "./core/data/state.ts";
export { VERSION } from "./core/util/version.ts";
export { type KeysOf, type KnownKeys, requireKnownKeys } from "./core/util/keys.ts";
export { toWire } from "./core/util/wire.ts";
export {
  AdapterLoadError,
  AgentExecutionError,
  ConfigurationError,
  formatProblem,
  FrameworkEngineError,
  LLMProviderError,
  NotDoneError,
  ReplayDivergenceError,
  StateValidationError,
  StoreError,
  ToolError,
  ToolInvocationError,
  TroupeError,
  WorkflowExecutionError,
} from "./core/data/errors.ts";

export type * from "./library/api/batch.ts";
export type * from "./library/api/inference.ts";
export type { Builders, NamedRunnable, TakesVariables, WorkflowOptions } from "./library/api/builders.ts";
export type { BareModel, CompleteOptions } from "./library/api/model.ts";
export type {
  DriveOptions,
  ForkOptions,
  KeyOptions,
  PublishOptions,
  ResumeOptions,
  RunOptions,
  SendOptions,
  Sent,
  SignalOptions,
  StartOptions,
  SubmitOptions,
  TroupeOptions,
} from "./library/api/options.ts";
export type { AgentProfile, ModelProfile, Profile, WorkflowProfile } from "./library/api/profile.ts";
export type * from "./library/api/queue.ts";
export type {
  AnswerEvent,
  Runnable,
  RunnableInput,
  RunnableSnapshot,
  WaitingEvent,
} from "./library/api/runnable.ts";
export type * from "./library/api/protection.ts";
export type * from "./library/api/run.ts";
export type * from "./library/api/runs.ts";
export type { RecordedRequest } from "./actors/agent/model/request_log.ts";
export type { Session, SessionAction, SessionOptions, Sessions } from "./library/api/sessions.ts";
export type { UserFilter } from "./library/api/user_filter.ts";
export type { LanguageModel } from "./core/contracts/language_model.ts";
export type { ConfigInfo, ScheduleInfo, Troupe } from "./library/api/troupe.ts";

export type { Bound, Chart, ChartEdge, ChartNode, CheckReport, StaticFlow } from "./actors/analysis/mod.ts";

export type * from "./core/contracts/adapter.ts";
export type * from "./core/contracts/mcp.ts";
export type * from "./core/contracts/pattern.ts";
export type * from "./core/contracts/command.ts";
export type * from "./core/contracts/plugin.ts";
export type * from "./core/contracts/provider.ts";
export type * from "./core/contracts/store.ts";
export type * from "./core/data/queue.ts";
export type {
  Embed,
  HostedTool,
  InputOf,
  KnownText,
  Marking,
  NullWith,
  Origin,
  Question,
  RunSubject,
  Safety,
  Schema,
  StandardResult,
  StandardSchema,
  Tool,
  ToolContext,
  ToolOutput,
  Toolset,
  ToolSpec,
  Typed,
  UndoContext,
  Untyped,
  WithDeps,
} from "./core/contracts/tool.ts";
export type * from "./core/team/definition.ts";
export type {
  ErrorCode,
  Failure,
  Problem,
  ProviderErrorOptions,
  TroupeErrorOptions,
} from "./core/data/errors.ts";
export type * from "./core/data/events.ts";
export type { Flow, Marks } from "./core/data/marks.ts";
export type { AsJson, Json, JsonInput, JsonObject } from "./core/util/json.ts";
export type { Duration } from "./core/util/duration.ts";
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
} from "./core/data/message.ts";
export type { ProviderRegistry } from "./core/team/models.ts";
export type { Registry, RegistryOptions } from "./core/team/registry.ts";
export type * from "./core/data/result.ts";
export type { Settlement, Spend } from "./core/engine/budget.ts";
export type { Compaction, Labels, StateFields } from "./core/data/state.ts";
