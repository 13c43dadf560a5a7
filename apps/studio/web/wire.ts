import type {
  Content,
  Json,
  Message,
  RecordedEvents,
  RunEvent,
  RunInfo,
  RunResult,
  Wait,
} from "../../../mod.ts";

type SnakeCase<Key> = Key extends `${infer First}${infer Rest}`
  ? `${First extends Lowercase<First> ? First : `_${Lowercase<First>}`}${SnakeCase<Rest>}`
  : Key;

/** A type as the server spells it. Maps with users' own keys keep theirs. */
export type Wire<Value> = Json extends Value ? Value
  : Value extends readonly (infer Item)[] ? readonly Wire<Item>[]
  : Value extends object
    ? string extends keyof Value ? Value : { [Key in keyof Value as SnakeCase<Key>]: Wire<Value[Key]> }
  : Value;

export type WireEvent = Wire<RunEvent>;
export type WireResult = Wire<RunResult>;
export type WireRun = Wire<RunInfo>;
export type WireWait = Wire<Wait>;
export type WireAnswer = Wire<RecordedEvents["approval.resolved"]>;
export type WireMessage = Wire<Message>;
export type WireContent = Wire<Content>;

export interface RunPage {
  readonly runs: readonly WireRun[];
  /** The `after` of the next page. */
  readonly next: string | null;
}

/** An agent or a workflow. */
export interface Member {
  readonly name: string;
  /** Where the server describes it, such as `agents/writer`. */
  readonly path: string;
  readonly description?: string;
  readonly provider?: string | null;
  readonly model_name?: string | null;
}

export interface Team {
  readonly agents: readonly Member[];
  readonly workflows: readonly Member[];
}

export interface SessionSummary {
  readonly id: string;
  readonly user_id: string | null;
  readonly tenant: string | null;
  readonly last_run_id: string;
  readonly updated_at: string;
}
