import type { Part } from "../data/message.ts";
import type { Answer } from "../data/result.ts";
import type { Limits } from "../team/rules.ts";
import type { Json, JsonObject } from "../util/json.ts";

/** Something that is asked of a run, from any process. A run takes each id once, so sending one twice counts once. */
export type Command = CommandBody & { readonly origin?: CommandOrigin };

/** What a command keeps of a request that had an idempotency key, for a sender who asks again. */
export interface CommandOrigin {
  /** The key. */
  readonly key: string;
  /** The length of the journal then, so the later events are news to the sender. */
  readonly seq: number;
}

/** What a command asks. */
export type CommandBody =
  | AnswerCommand
  /** It has the id of its wait, as an answer does, so only one of the two gets in. */
  | { readonly type: "expiry"; readonly id: string }
  | SignalCommand
  | MessageCommand
  | { readonly type: "cancel"; readonly id: string }
  | ResumeCommand;

/** What came with a message besides its text. */
export interface Enclosures {
  /** Images, PDFs and texts. */
  readonly attachments?: readonly Part[];
  /** They join the run's. */
  readonly variables?: JsonObject;
}

/** An answer to a wait. */
export interface AnswerCommand extends Answer, Enclosures {
  /** Marks an answer. */
  readonly type: "answer";
  /** The wait's id. */
  readonly id: string;
}

/** A message for an agent to read before its next reply. */
export interface MessageCommand extends Enclosures {
  /** Marks a message. */
  readonly type: "message";
  /** Unique among the run's commands. */
  readonly id: string;
  /** Its text. */
  readonly message: string;
}

/** A signal, which is kept until a wait uses it. */
export interface SignalCommand {
  /** Marks a signal. */
  readonly type: "signal";
  /** Unique among the run's commands. */
  readonly id: string;
  /** The signal's name. */
  readonly name: string;
  /** What came with it. */
  readonly payload: Json;
  /** When it was sent, in epoch milliseconds. */
  readonly sentAt: number;
  /** Only a wait with this key may use it. */
  readonly key?: string;
  /** The only wait that may use it. */
  readonly waitId?: string;
}

/** Takes a run up again, to go on or to take back what it did. */
export interface ResumeCommand {
  /** Which of the two. */
  readonly type: "resume" | "undo";
  /** Unique among the run's commands. */
  readonly id: string;
  /** The length of the journal that it was allowed for. It lapses once a process has taken the run up. */
  readonly seq: number;
  /** New limits. */
  readonly limits?: Limits;
}
