/** Why something failed. Releases only ever add codes. */
export type ErrorCode =
  | "config_invalid"
  | "adapter_load"
  | "adapter_failed"
  | "provider_auth"
  | "provider_quota"
  | "provider_rate_limit"
  | "provider_timeout"
  | "provider_rejected"
  | "provider_unavailable"
  | "stream_interrupted"
  | "output_invalid"
  | "incomplete"
  | "tool_failed"
  | "tool_unavailable"
  | "step_failed"
  | "state_invalid"
  | "max_steps"
  | "budget_exceeded"
  | "timeout"
  | "wait_timeout"
  | "undo_failed"
  | "cancelled"
  | "worker_lost"
  | "replay_divergence"
  | "not_deterministic"
  | "store_failed"
  | "not_found"
  | "conflict"
  | "internal";

/** An error as results, events and the store hold it. */
export interface Failure {
  /** The kind of failure. */
  readonly code: ErrorCode;
  /** What failed, and what to do about it. */
  readonly message: string;
  /** For `budget_exceeded`: the limit that was reached. */
  readonly limit?: "tokens" | "cost_usd";
}

/** What every error class takes besides its message. */
export interface TroupeErrorOptions extends ErrorOptions, Pick<Failure, "limit"> {
  /** Replaces the class's usual code. */
  readonly code?: ErrorCode;
}

/** The base of every error that Troupe throws. */
export class TroupeError extends Error implements Failure {
  /** The code of an error that is given none. */
  protected static readonly usualCode: ErrorCode = "internal";
  /** The kind of failure. */
  readonly code: ErrorCode;

  /** For `budget_exceeded`: the limit that was reached. */
  declare readonly limit?: Failure["limit"];

  /** Makes an error whose message says what failed and what to do. */
  constructor(message: string, options: TroupeErrorOptions = {}) {
    super(message, options);
    this.name = new.target.name;
    this.code = options.code ?? new.target.usualCode;
    if (options.limit) this.limit = options.limit;
  }
}

/** One mistake in a config or a definition. */
export interface Problem {
  /** What is wrong, and the mend. */
  readonly message: string;
  /** The key at fault, as a config file spells it. Agents and workflows go by name: `agents.clerk.tools.0`. */
  readonly path: readonly (string | number)[];
  /** The file, where the definition came from one. */
  readonly file?: string;
  /** Counted from 1. */
  readonly line?: number;
  /** Counted from 1. */
  readonly column?: number;
}

/** Writes a problem as `file:line:column: path: message`, without the parts that it lacks. */
export function formatProblem({ file, line, column, path, message }: Problem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  return [place, path.join("."), message].filter(Boolean).join(": ");
}

/** A config, a definition or a run's options are wrong. */
export class ConfigurationError extends TroupeError {
  /** `config_invalid` */
  protected static override readonly usualCode: ErrorCode = "config_invalid";
  /** Every mistake that was found. */
  readonly problems: readonly Problem[];

  /** Takes one message, or the problems to list. */
  constructor(problems: string | readonly Problem[], options?: TroupeErrorOptions) {
    const all = typeof problems === "string" ? [{ message: problems, path: [] }] : problems;
    super(all.map(formatProblem).join("\n"), options);
    this.problems = all;
  }
}

/** An adapter, or the package behind it, cannot be loaded. */
export class AdapterLoadError extends TroupeError {
  /** `adapter_load` */
  protected static override readonly usualCode: ErrorCode = "adapter_load";
}

/** An agent could not produce its answer. */
export class AgentExecutionError extends TroupeError {
  /** `step_failed` */
  protected static override readonly usualCode: ErrorCode = "step_failed";
}

/** A tool could not be called, or failed. */
export class ToolInvocationError extends TroupeError {
  /** `tool_failed` */
  protected static override readonly usualCode: ErrorCode = "tool_failed";
}

/**
 * Thrown by a tool or a step to say that nothing happened, so that the work may be tried again with nobody asked.
 * Any error whose `name` is `NotDoneError` says the same.
 */
export class NotDoneError extends ToolInvocationError {
  /** Set by hand, as a bundler may rename the class. */
  override readonly name = "NotDoneError";
}

/** Thrown by a tool whose failure is the other side's own answer, such as a declined card. It leaves no doubt. */
export class ToolError extends ToolInvocationError {}

/** A workflow's step, condition or limit ended the run. */
export class WorkflowExecutionError extends TroupeError {
  /** `step_failed` */
  protected static override readonly usualCode: ErrorCode = "step_failed";
}

/** A State was given something that it cannot hold. */
export class StateValidationError extends TroupeError {
  /** `state_invalid` */
  protected static override readonly usualCode: ErrorCode = "state_invalid";
}

/** What a provider knows about its failure. */
export interface ProviderErrorOptions extends TroupeErrorOptions {
  /** The HTTP status. */
  readonly status?: number;
  /** Whether the same request may succeed later. */
  readonly retryable?: boolean;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs?: number;
  /** The prompt is over the model's window, so a shorter history may succeed. */
  readonly overflow?: boolean;
}

/** A model call failed. */
export class LLMProviderError extends TroupeError {
  /** `provider_unavailable` */
  protected static override readonly usualCode: ErrorCode = "provider_unavailable";
  /** The HTTP status. */
  readonly status: number | undefined;
  /** Whether the same request may succeed later. */
  readonly retryable: boolean;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs: number | undefined;
  /** The prompt is over the model's window. */
  readonly overflow: boolean;

  /** Makes an error that is not retried unless it says so. */
  constructor(message: string, options: ProviderErrorOptions = {}) {
    super(message, options);
    this.status = options.status;
    this.retryable = options.retryable ?? false;
    this.retryAfterMs = options.retryAfterMs;
    this.overflow = options.overflow ?? false;
  }
}

/** The engine ended the run: it was cancelled, or met a fault of Troupe's own. */
export class FrameworkEngineError extends TroupeError {}

/** The team no longer does what a run's record says it did. */
export class ReplayDivergenceError extends TroupeError {
  /** `replay_divergence` */
  protected static override readonly usualCode: ErrorCode = "replay_divergence";
}

/** The store failed (`store_failed`), lacks the run (`not_found`) or refuses the change (`conflict`). */
export class StoreError extends TroupeError {
  /** `store_failed` */
  protected static override readonly usualCode: ErrorCode = "store_failed";
}

export function failureOf({ code, message, limit }: Failure): Failure {
  return limit ? { code, message, limit } : { code, message };
}

export function conflict(message: string): StoreError {
  return new StoreError(message, { code: "conflict" });
}

export function isConflict(error: unknown): boolean {
  return error instanceof StoreError && error.code === "conflict";
}

/** Whether the database itself has failed, which passes. Damage and refusals have no cause. */
export function isStoreAway(error: unknown): boolean {
  return error instanceof StoreError && error.code === "store_failed" && error.cause !== undefined;
}

/** What stops a whole run until someone resumes it. Nothing inside the run can work around it. */
export const STOPS_THE_RUN: readonly ErrorCode[] = [
  "cancelled",
  "timeout",
  "max_steps",
  "budget_exceeded",
  "config_invalid",
  "store_failed",
  "conflict",
  "worker_lost",
  "replay_divergence",
  "not_deterministic",
  "undo_failed",
  "tool_unavailable",
];

/** A provider is down or busy, so the same request may well succeed later. */
export const OUTAGES: readonly ErrorCode[] = [
  "provider_rate_limit",
  "provider_timeout",
  "provider_unavailable",
  "stream_interrupted",
];

/** Whether a failure is mended by a resume, so that it takes no error edge and undoes nothing. */
export function isResumable({ code }: Failure): boolean {
  return [...STOPS_THE_RUN, ...OUTAGES, "provider_auth", "provider_quota"].includes(code);
}

export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  const { message, cause } = error as { message?: unknown; cause?: unknown };
  // Node's `fetch` says only "fetch failed" or "terminated". Where it tried several addresses, each has an error.
  if (error instanceof TypeError && cause instanceof Error && !String(message).includes(messageOf(cause))) {
    return `${message} (${messageOf(cause)})`;
  }
  if (error instanceof AggregateError && !message) return error.errors.map(messageOf).join(", ");
  return typeof message === "string" && message ? message : String(error);
}

const classes: Partial<Record<ErrorCode, new (message: string, options: TroupeErrorOptions) => TroupeError>> =
  {
    config_invalid: ConfigurationError,
    adapter_load: AdapterLoadError,
    adapter_failed: AgentExecutionError,
    output_invalid: AgentExecutionError,
    provider_auth: LLMProviderError,
    provider_quota: LLMProviderError,
    provider_rate_limit: LLMProviderError,
    provider_timeout: LLMProviderError,
    provider_rejected: LLMProviderError,
    provider_unavailable: LLMProviderError,
    stream_interrupted: LLMProviderError,
    incomplete: AgentExecutionError,
    tool_failed: ToolInvocationError,
    tool_unavailable: ToolInvocationError,
    state_invalid: StateValidationError,
    replay_divergence: ReplayDivergenceError,
    store_failed: StoreError,
    not_found: StoreError,
    conflict: StoreError,
    cancelled: FrameworkEngineError,
    worker_lost: FrameworkEngineError,
    internal: FrameworkEngineError,
  };

/**
 * Turns a recorded failure back into an error of its class. The error that was `thrown` has its cause too, but only
 * the recorded one is sure to hold no credential.
 */
export function errorFrom(failure: Failure, thrown?: TroupeError | null): TroupeError {
  if (failure instanceof TroupeError) return failure;
  if (thrown?.message === failure.message) return thrown;
  return new (classes[failure.code] ?? WorkflowExecutionError)(failure.message, failure);
}

/** Keeps one of our errors as it is, and blames any other on `subject`. */
export function blame(subject: string, cause: unknown): TroupeError {
  if (cause instanceof TroupeError) return cause;
  return new WorkflowExecutionError(`${subject} failed: ${messageOf(cause)}`, { cause });
}
