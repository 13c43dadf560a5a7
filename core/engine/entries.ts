import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry } from "../contracts/store.ts";
import type { Limits } from "../team/definition.ts";
import type { Failure } from "../data/errors.ts";
import type { RecordedEvent, RecordedEvents } from "../data/events.ts";
import type { Json, JsonObject } from "../util/json.ts";
import type { Content, Message, Native } from "../data/message.ts";

/** What a run was started with. With the team, this is all that it takes to run it again. */
export interface RunInput {
  readonly message: Content;
  /** The conversation before the message. */
  readonly messages?: readonly Message[];
  readonly variables: JsonObject;
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly string[];
  /** The agent stops after one reply, and runs none of its calls. */
  readonly oneReply?: boolean;
  /** The agent only summarises its session. */
  readonly summaryOnly?: boolean;
}

/** What the engine records beside an event's own fields, and keeps out of the event. */
interface Details {
  "run.started": RunInput;
  "run.resumed": { limits?: Limits };
  /** `redacted` has the ids of the calls whose arguments held a credential. */
  "model.completed": { native?: Native; output?: Json; invalid?: string; redacted?: readonly string[] };
  "tool.started": { unsafe?: boolean };
  "tool.completed": { variables?: JsonObject; doubt?: string };
  /** `doubt` is the fingerprint of a call whose outcome is unknown. */
  "tool.failed": { variables?: JsonObject; doubt?: string };
}

/** The entries that are no event. */
interface Internal {
  "effect.completed": { readonly result: unknown };
  "effect.failed": { readonly error: Failure };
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
  readonly data: { readonly result: Result };
}

/** A fact as the journal holds it. */
export type Recorded<F extends EntryData = EntryData> = F & Omit<Entry, "type" | "data">;

export function completed<Result>(result: Result): Completed<Result> {
  return { type: "effect.completed", data: { result } };
}

export function failureOf({ code, message }: Failure): Failure {
  return { code, message };
}

/** The types of entry after which no process holds the run. */
export const ENDINGS: readonly string[] = ["run.completed", "run.failed", "run.cancelled", "run.waiting"];

const STEP_NAME = /\/([^#]+)#/g;

export function pathOf(key: string): string[] {
  return Array.from(key.matchAll(STEP_NAME), (match) => match[1]);
}

export function toEvent(runId: string, entry: Entry, path?: readonly string[]): RecordedEvent | undefined {
  const { type, seq, time, key } = entry;
  if (type.startsWith("effect.")) return undefined;
  const { detail: _detail, ...fields } = entry.data as { detail?: unknown };
  return { type, runId, seq, time, key, path: path ?? pathOf(key), ...fields } as RecordedEvent;
}
