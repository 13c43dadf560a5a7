import type { Safety, StepContext } from "../contracts/action.ts";
import { OutcomeUnknownError } from "../contracts/outcome.ts";
import { ConfigurationError, ToolError, type TroupeError } from "../data/errors.ts";
import type { Flow, Marks } from "../data/marks.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { State } from "../data/state.ts";
import type { ActionName, CallChanges, EntryData, Outcome, SafetyLevel } from "../journal/entries.ts";
import { digest } from "../util/digest.ts";
import type { Duration } from "../util/duration.ts";
import { type Json, type JsonObject, sortedJson } from "../util/json.ts";
import type { Abort } from "./request.ts";

/** Work that touches the world. Tools, steps, undos and adapters each describe theirs so, for the one executor. */
export interface Action<Result> extends ActionName {
  /** What its idempotency key comes from. Default: its own key. */
  readonly keyOf?: string;
  /** How long its approvals and questions stay open. */
  readonly approvalTimeout?: Duration;
  /** The arguments as they were asked for, where it has any. */
  readonly asked?: JsonObject;
  /** A digest of the map's element that it is for. */
  readonly element?: string;
  /** The model's arguments, where a person has put others in their place. */
  readonly unedited?: JsonObject;
  /** What a step works on: an input of its own, whatever its closure holds, or by default the whole State. */
  readonly takes?: "input" | "closure";
  /** It has read nothing but its arguments, so its fingerprint says nothing of it. */
  readonly isSelfContained?: boolean;
  /** A digest of what it is given besides arguments. */
  fingerprint?(): string;
  /** Where its result's text comes from. */
  marks?(): Marks;
  /** Checks it against today's team, and throws to refuse it. `bound` are the arguments that it had before. */
  prepare(abort: Abort, bound?: JsonObject): Work | Promise<Work>;
  /** Throws where a yes to an approval or a doubt does not fit it. */
  check?(wait: Wait, answer: Answer): unknown;
  /** What to record, given what it returned, or what a person says that it did. */
  resultOf(value: unknown): Result | Promise<Result>;
  /** What to record where its `once` key is done. `first` is that action's result, where this run may know it. */
  repeatOf?(first: Result | undefined): Result;
  /** The error to record for what was thrown, and what it had changed by then. */
  failureOf(cause: unknown, outcome: Outcome): { readonly error: TroupeError; readonly result?: CallChanges };
}

/** An action that has been checked. */
export interface Work {
  readonly safety: Safety;
  /** What policies, the approver, the call and its undo all see. A step has only what its schema has added. */
  readonly arguments?: JsonObject;
  readonly timeoutMs?: number;
  /** Further attempts after a throw. */
  readonly retries?: number;
  /** Set where all that it does is to call these tools. */
  readonly tools?: readonly string[];
  /** The thing that it does at most once, in any run, and the input that a repeat must have too. */
  readonly once?: { readonly key: string; readonly input: Json };
  /** It is Troupe's own, and touches nothing that a test must stand in for. */
  readonly isOwn?: boolean;
  /** What to record in place of running anything. */
  readonly instead?: EntryData<"handoff.started">;
  needsApproval?(): Promise<boolean>;
  /** The untrusted text that holds it, if any. */
  flow?(): Flow | undefined;
  preview?(): string | undefined | Promise<string | undefined>;
  /** Called with nothing awaited between it and the start. It throws to refuse. */
  admit?(): void;
  run(context: StepContext, attempt: Attempt): unknown;
}

/** One attempt, as the work sees it. */
export interface Attempt {
  /** Whether it has timed out or been stopped. */
  readonly over: boolean;
  /** Work that begins later than `run`, as behind middleware, says here whether it has. Default: true. */
  hasBegun: boolean;
}

/** An action that has succeeded. */
export interface ActionCompleted<Result> {
  readonly type: "action.completed";
  readonly data: EntryData<"action.completed">["data"] & { readonly result: Result };
}

/** What a connection that broke or stalled after a request was sent is called, on Node and by `fetch`. */
const NO_REPLY: readonly unknown[] = [
  "ECONNRESET",
  "EPIPE",
  "UND_ERR_SOCKET",
  "UND_ERR_HEADERS_TIMEOUT",
  "UND_ERR_BODY_TIMEOUT",
  "TimeoutError",
];

export function levelOf({ idempotent, readOnly }: Safety): SafetyLevel {
  return readOnly ? "readOnly" : idempotent ? "idempotent" : "unsafe";
}

/** What an error says of work that had begun. Only the work's own word shows that nothing happened. */
export function outcomeOf(error: unknown): Outcome {
  const { name, code, cause } = Object(error);
  if (name === "NotDoneError" || error instanceof ToolError) return "not_done";
  const gotNoReply = [name, code, cause?.code].some((each) => NO_REPLY.includes(each));
  return error instanceof OutcomeUnknownError || gotNoReply ? "unknown" : "threw";
}

/** The same for any two equal inputs, whatever the order of their keys. */
export function fingerprintOf(name: string, input: unknown): string {
  return digest(name + sortedJson(input));
}

/** A digest of the map's element that a State is for. */
export function elementOf({ variables: { item } }: State): string | undefined {
  return item === undefined ? undefined : fingerprintOf("item", item);
}

/** An undo that got no result would take back nothing, or the wrong thing. */
export function resultNeeded(name: string): ConfigurationError {
  return new ConfigurationError(
    `"${name}" has an undo, which needs its result. Give that as the value, and not null.`,
  );
}
