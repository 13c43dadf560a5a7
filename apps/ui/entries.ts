// What a chat shows of a run, in no protocol's words.
import type { Citation, Content, Json, JsonObject, RecordedEvents, RunResult, Wait } from "../../mod.ts";

/** What a person said. */
export interface Said {
  readonly kind: "message" | "steering" | "answer";
  readonly id: string;
  readonly content: Content;
}

/** What an agent said and asked for in one go. */
export interface Reply {
  readonly kind: "reply";
  readonly id: string;
  readonly agent: string;
  thinking: string;
  text: string;
  citations: readonly Citation[];
  calls: Call[];
}

/** A tool's call, as far as it has come. */
export interface Call {
  /** Unique in its session, which a model's own ids are not. */
  readonly id: string;
  readonly replyId: string;
  readonly tool: string;
  arguments: JsonObject;
  approval?: Asked;
  question?: Asked;
  progress?: Json;
  outcome?: { readonly content: Content } | { readonly error: string };
}

/** A wait for a person, and their answer. */
export interface Asked {
  readonly wait: Wait;
  answer?: RecordedEvents["approval.resolved"];
  /** Its run was cancelled before anyone answered. */
  isDropped?: boolean;
}

export type Entry = Said | Reply;

/** What a stream has to tell. */
export type Change =
  | { readonly type: "thinking" | "text"; readonly reply: Reply; readonly piece: string }
  | { readonly type: "reply.void" | "reply.ended"; readonly reply: Reply }
  | {
    readonly type: "call.waits" | "call.answered" | "question.dropped";
    readonly call: Call;
    readonly asked: Asked;
  }
  | { readonly type: "call.changed" | "call.progress" | "call.ended"; readonly call: Call }
  | { readonly type: "steered"; readonly said: Said }
  | { readonly type: "run.ended"; readonly result: RunResult };

export function newReply(id: string, agent: string): Reply {
  return { kind: "reply", id, agent, thinking: "", text: "", citations: [], calls: [] };
}
