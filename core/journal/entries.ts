import type { Enclosures, MessageCommand } from "../contracts/command.ts";
import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry } from "../contracts/store.ts";
import type { ToolSpec } from "../contracts/tool_spec.ts";
import type { Failure } from "../data/errors.ts";
import type { RecordedEvents } from "../data/events.ts";
import type { Marks } from "../data/marks.ts";
import type { Content, Message, MessageInit, Native } from "../data/message.ts";
import type { OpenedWait, TokenUsage } from "../data/result.ts";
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
  /** It began before marks were recorded. */
  readonly unmarked?: true;
  /** The conversation before the message. */
  readonly messages?: readonly Message[];
  readonly variables: JsonObject;
  readonly labels?: Labels;
  /** Where the text that it was given has come from. */
  readonly marks?: Marks;
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly string[];
  /** The id of the run whose turn in the session it takes the place of, with all the later ones. */
  readonly replaces?: string;
  /** The tools that its user's own page runs. */
  readonly clientTools?: readonly ToolSpec[];
  /** The names of the tools that were given as objects. The run goes on only where they are given again. */
  readonly ownTools?: readonly string[];
  /** Its model came with a key of its own. The same holds for that. */
  readonly ownKey?: true;
  /** The names of the steps that `provide` replaced. The same holds for them. */
  readonly provided?: readonly string[];
  /** The names of the bare functions that it can reach, in order, which a bundler may change. */
  readonly functions?: readonly string[];
  /** Names the definitions that it began on, which the store keeps. */
  readonly route?: string;
  /** Set where another run has started it. */
  readonly parent?: Parentage;
  /** The agent stops after one reply, and runs none of its calls. */
  readonly oneReply?: boolean;
  /** The agent only summarises its session. */
  readonly summaryOnly?: boolean;
}

/** What a child run takes from the run that starts it. */
export interface Parentage {
  readonly runId: string;
  /** The length of that run's journal at the start. */
  readonly seq: number;
  /** The first of its ancestors, whose limits on tokens and dollars they all share. */
  readonly rootId: string;
  /** When that run was made, which tells it from a later one with its id. */
  readonly rootCreatedAt: string;
  /** The agents and workflows around the place where it was started, for which policies hold. */
  readonly callers: readonly string[];
  /** The hand-offs and starts that led to it. */
  readonly depth: number;
}

/** Why a process took a run up, where that changes what the record before means. */
export interface Resumption {
  readonly limits?: Limits;
  /** The keys of the failed effects that are tried again. */
  readonly retried?: readonly string[];
  /** The entries before this one are those of the run with this id. */
  readonly source?: string;
  /** What that run did after them, which a fork asks about before it does the same. */
  readonly later?: readonly LaterAction[];
  /** The doubts that later turns have left in its session. */
  readonly doubts?: readonly JsonObject[];
  /** The run goes no further, and takes back what it did. */
  readonly undo?: true;
}

/** Work that touches the world: a tool's call, a user's function or effect, an undo, or another framework's agent. */
export interface ActionName {
  readonly kind: "tool" | "step" | "undo" | "adapter";
  readonly name: string;
  /** The id of the model's call. */
  readonly callId?: string;
  /** No model made this call of a tool, so its failure is thrown, as a step's is. */
  readonly throws?: true;
}

/** What tells a call from others of its tool. */
export interface ActionInput {
  /** What it got, once its schema had parsed them. */
  readonly arguments?: JsonObject;
  /** What the model wrote, where that differs. */
  readonly asked?: { readonly arguments: JsonObject };
  /** What the model wrote, where a person changed it. */
  readonly unedited?: JsonObject;
  /** A digest of the map's element that it was made for. */
  readonly element?: string;
}

/** What an action says about being run again. */
export type SafetyLevel = "unsafe" | "idempotent" | "readOnly";

/** How an attempt ended that did not succeed. One that threw may have acted, and an undo passes it over. */
export type Outcome = "not_done" | "threw" | "unknown";

/** What an entry says about an earlier attempt that may have acted. */
export interface Repeat {
  /** The key of that attempt, where an equal action made it. */
  readonly repeats?: string;
  /** A person has said what became of it. */
  readonly settled?: true;
}

/** An action that a fork's source took after the cut, or one of a turn that is replaced. */
export interface LaterAction extends Pick<ActionName, "kind" | "name">, ActionInput {
  readonly key: string;
  /** What it gave. */
  readonly value: Json;
  /** What it did inside is not known, so any call of that tool may repeat it. */
  readonly opaque?: true;
  /** It was in a turn that the run's own user has replaced. */
  readonly replaced?: true;
}

/** What a tool's call leaves, whether or not it succeeds. */
export interface CallChanges extends VariableChanges {
  /** What a person changed, for the model to be told: its arguments, or those of the calls that it made. */
  readonly edits?: readonly { readonly tool?: string; readonly arguments: JsonObject }[];
}

/** The result of a tool's call. */
export interface CallResult extends CallChanges {
  /** What the model is shown. */
  readonly content: Content;
  /** What a long result has past `max_tool_output`, from `offset` on. */
  readonly rest?: { readonly offset: number; readonly text: string };
  /** The result stays in view for the whole task. */
  readonly pinned?: true;
  /** What an undo or a script needs: the tool's own result, and what it saved. */
  readonly value?: { readonly result?: Json; readonly saved?: Json };
}

/** A message that a run was sent, as an agent reads it. */
export type Steering = Omit<MessageCommand, "type">;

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
    /** Those that it reads straight after it. */
    messages?: readonly Steering[];
  };
  /** With `reports`, the caller is told where the callee stopped short, and what it had done. */
  "handoff.started": { reports?: true; edited?: string };
  "undo.started": { actions: readonly { key: string; name: string }[] };
}

/** The entries that have no event of the same name. `toEvent` says which events they stand for. */
interface Internal {
  /** An attempt is about to begin. A read-only one is recorded only where it is a tool's. */
  "action.started": ActionName & ActionInput & Repeat & {
    readonly safety: SafetyLevel;
    /** Left out where it comes from the entry's own key. */
    readonly idempotencyKey?: string;
    readonly fingerprint?: string;
    /** The name under which the store holds its `once` key. */
    readonly once?: string;
    /** The tools that it may call. */
    readonly tools?: readonly string[];
  };
  "action.completed": ActionName & Repeat & {
    readonly result: unknown;
    /** This run changed nothing by it: it is read-only, or it stands for what another run did. */
    readonly passive?: true;
    readonly durationMs?: number;
  };
  "action.failed": ActionName & Repeat & {
    readonly error: Failure;
    readonly outcome: Outcome;
    /** A digest of a step's input. */
    readonly fingerprint?: string;
    /** Only an attempt has failed. Another follows, or a wait. */
    readonly goesOn?: true;
    /** Its event has no `inDoubt`, whatever its outcome. */
    readonly unflagged?: true;
    readonly result?: CallChanges;
    readonly durationMs?: number;
  };
  /** The run, or the actor that asked for it, was stopped first. It has no outcome unless it had begun. */
  "action.stopped": ActionName & {
    readonly error: Failure;
    readonly outcome?: Outcome;
    readonly fingerprint?: string;
  };
  /** `value` is for the effect that waits, once it is answered. */
  "wait.opened": OpenedWait & { readonly detail?: { readonly value?: Json } };
  /** `command` is the id of the signal that was used. */
  "wait.ended": RecordedEvents["approval.resolved"] & {
    readonly detail?: Enclosures & { readonly command?: string; readonly published?: true };
  };
  /** The outcome of an effect of Troupe's own, such as a decision. `commands` are the messages that it used. */
  "effect.completed": { readonly result: unknown; readonly commands?: readonly string[] };
  "effect.failed": { readonly error: Failure };
  /** Its actor was stopped first. */
  "effect.withdrawn": Record<never, never>;
  /** The most that a model call may use, which it is charged if its process dies. */
  "effect.reserved": Spent;
  /** What a model call used that gave no reply, as where its stream broke off. */
  "effect.spent": Spent;
  /** Prompts, and tools and settings as JSON, each with its id. A run records each once. */
  "effect.prompt": { readonly texts: readonly (readonly [id: string, text: string])[] };
  /** A request that got no reply. */
  "effect.asked": { readonly request: PackedRequest };
  /** Where the text of the outcome that follows has come from, as far as a later team could not tell. */
  "effect.marked": Marks;
  /** A child run is about to be started. */
  "effect.spawned": { readonly runId: string };
  /** The children that the run's cancel has reached. */
  "effect.cancelled": { readonly runIds: readonly string[] };
  /** A function came to a `patched` line. */
  "effect.patched": Record<never, never>;
  /** The owner handed the run back to the workers. */
  "effect.released": Record<never, never>;
}

export interface Spent {
  readonly model: string;
  readonly usage: TokenUsage;
  readonly costUsd: number | null;
}

/** The events that are a view of the entries of actions and waits. */
type Viewed = `tool.${"started" | "completed" | "failed"}` | `approval.${string}` | "undo.completed";

type Fields =
  & {
    [Type in Exclude<keyof RecordedEvents, Viewed>]: RecordedEvents[Type] & {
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

/** The error in an entry that makes its step fail. A tool's is no such error, but a result for its model. */
export function failureIn({ type, data }: EntryData): Failure | undefined {
  const fails = type === "effect.failed" ||
    (type === "action.failed" && !isModelsCall(data) && !data.goesOn);
  return fails ? data.error : undefined;
}

export function isModelsCall({ kind, throws }: ActionName): boolean {
  return kind === "tool" && !throws;
}
