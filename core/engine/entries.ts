import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry } from "../contracts/store.ts";
import type { Failure } from "../data/errors.ts";
import type { RecordedEvent, RecordedEvents } from "../data/events.ts";
import type { Content, Message, MessageInit, Native } from "../data/message.ts";
import type { TokenUsage } from "../data/result.ts";
import type { Labels } from "../data/state.ts";
import type { Limits } from "../team/definition.ts";
import type { Json, JsonObject } from "../util/json.ts";
import type { VariableChanges } from "./variable_changes.ts";

/** A step or an effect, as entries and events name it. */
export interface Site {
  readonly key: string;
  readonly path: readonly string[];
}

/** The site of the run itself. */
export const ROOT: Site = { key: "", path: [] };

/** What a run was started with. With the team, this is all that it takes to run it again. */
export interface RunInput {
  readonly message: Content;
  /** The conversation before the message. */
  readonly messages?: readonly Message[];
  readonly variables: JsonObject;
  readonly labels?: Labels;
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly string[];
  /** The names of the tools that were given as objects. The run goes on only where they are given again. */
  readonly ownTools?: readonly string[];
  /** The names of the steps that `provide` replaced. The same holds for them. */
  readonly provided?: readonly string[];
  /** The names of the bare functions that it can reach, in order, which a bundler may change. */
  readonly functions?: readonly string[];
  /** The agent stops after one reply, and runs none of its calls. */
  readonly oneReply?: boolean;
  /** The agent only summarises its session. */
  readonly summaryOnly?: boolean;
}

/** Why a process took a run up, where that changes what the record before means. */
export interface Resumption {
  readonly limits?: Limits;
  /** The keys of the failed effects that are tried again. */
  readonly retried?: readonly string[];
  /** The entries before this one are another run's. */
  readonly fork?: true;
  /** That run's id. */
  readonly source?: string;
  /** The run goes no further, and takes back what it did. */
  readonly undo?: true;
}

/** What a call or a step declared as it started. One that is neither unsafe nor read-only is idempotent. */
export interface Declared {
  readonly unsafe?: boolean;
  readonly readOnly?: boolean;
  /** The key of the earlier call whose idempotency key it keeps. */
  readonly keyOf?: string;
}

interface ToolDetail extends VariableChanges {
  /** The call's fingerprint, where the same call again must reuse its idempotency key, or has done so. */
  readonly doubt?: string;
  /** The arguments that a person put in place of the model's. */
  readonly arguments?: JsonObject;
  /** What a long result has past `max_tool_output`, from `offset` on. */
  readonly rest?: { readonly offset: number; readonly text: string };
  /** The result stays in view for the whole task. */
  readonly pinned?: true;
  /** What an undo needs: the tool's own result, and what it saved. */
  readonly value?: { readonly result?: Json; readonly saved?: Json };
}

/** A message in a request: the `seq` of the entry that holds it, that and its index there, or else itself. */
export type MessageRef = number | readonly [seq: number, index: number] | MessageInit;

/** What a model was asked, as a change to an earlier request. What is left out is as it was there. */
export interface PackedRequest {
  /** The `seq` of the earlier request's reply. */
  readonly after?: number;
  /** How many of its messages stay. Default: all. */
  readonly keep?: number;
  readonly add: readonly MessageRef[];
  /** These are the ids of texts in `effect.prompt` entries. */
  readonly system?: string;
  readonly tools?: string;
  readonly settings?: string;
}

/** What the engine records beside an event's own fields, and keeps out of the event. */
interface Details {
  "run.started": RunInput;
  "run.resumed": Resumption;
  "model.completed": {
    request?: PackedRequest;
    native?: Native;
    output?: Json;
    invalid?: string;
    /** The ids of the calls whose arguments held a credential. */
    redacted?: readonly string[];
    /** A message came during the reply, so the agent goes on. */
    steered?: true;
  };
  "tool.started": Declared;
  "tool.completed": ToolDetail;
  "tool.failed": ToolDetail;
  /** With `reports`, the caller is told where the callee stopped short, and what it had done. */
  "handoff.started": { reports?: true; edited?: string };
  /** `value` is for the effect that waits, once it is answered. */
  "approval.requested": { value?: Json };
  /** `letter` is the id of the signal that was used. */
  "approval.resolved": { letter?: string };
  "undo.started": { acts: readonly { key: string; name: string; value?: Json }[] };
}

/** The entries that are no event. */
interface Internal {
  /** A step, a user's effect or an undo that is not read-only is about to run. */
  "effect.started": Declared & { readonly name: string };
  "effect.completed": {
    readonly result: unknown;
    /** The name of the user's code that ran, unless that is read-only. */
    readonly act?: string;
    /** Its fingerprint, where it took the place of one in doubt. */
    readonly doubt?: string;
    /** The ids of the messages that it used. */
    readonly letters?: readonly string[];
  };
  "effect.failed": { readonly error: Failure; readonly inDoubt?: true };
  /** An attempt failed, and another follows. */
  "effect.retrying": { readonly error: Failure; readonly inDoubt?: true };
  /** Its actor was stopped first. `doubt` is its fingerprint. */
  "effect.withdrawn": { readonly doubt?: string };
  /** What a model call used that gave no reply, as where its stream broke off. */
  "effect.spent": { readonly model: string; readonly usage: TokenUsage; readonly costUsd: number | null };
  /** Prompts, and tools and settings as JSON, each with its id. A run records each once. */
  "effect.prompt": { readonly texts: readonly (readonly [id: string, text: string])[] };
  /** A request that got no reply. */
  "effect.asked": { readonly request: PackedRequest };
  /** The owner handed the run back to the workers. */
  "effect.released": Record<never, never>;
}

type Fields =
  & {
    [Type in keyof RecordedEvents]: RecordedEvents[Type] & {
      readonly detail?: Type extends keyof Details ? Details[Type] : never;
    };
  }
  & Internal;

/** Something to record. */
export type EntryData<Type extends keyof Fields = keyof Fields> = {
  [Each in Type]: { readonly type: Each; readonly data: Fields[Each] };
}[Type];

/** The outcome of an effect that has no event of its own. */
export interface Completed<Result> {
  readonly type: "effect.completed";
  readonly data: Fields["effect.completed"] & { readonly result: Result };
}

/** An entry as the journal holds it. */
export type Recorded<Data extends EntryData = EntryData> = Data & Omit<Entry, "type" | "data">;

export function completed<Result>(result: Result): Completed<Result> {
  return { type: "effect.completed", data: { result } };
}

/** The types of entry after which no process holds the run. */
export const ENDINGS: readonly string[] = ["run.completed", "run.failed", "run.cancelled", "run.waiting"];

const STEP_NAME = /\/([^#]+)#/g;

export function pathOf(key: string): string[] {
  return Array.from(key.matchAll(STEP_NAME), (match) => match[1]);
}

/** The key of the step that an effect belongs to. */
export function stepKeyOf(key: string): string {
  return key.replace(/:[^/]*$/, "");
}

export function isInHandoff(key: string): boolean {
  return /:call#\d+\//.test(key);
}

export function isInside(key: string, outer: string): boolean {
  return key.startsWith(outer) && (key.length === outer.length || "/:".includes(key[outer.length]));
}

export function toEvent(runId: string, entry: Entry, path?: readonly string[]): RecordedEvent | undefined {
  const { type, seq, time, key } = entry;
  if (type.startsWith("effect.")) return undefined;
  const event: Record<string, unknown> = { type, runId, seq, time, key, path: path ?? pathOf(key) };
  for (const field in entry.data) if (field !== "detail") event[field] = Reflect.get(entry.data, field);
  return event as unknown as RecordedEvent;
}
