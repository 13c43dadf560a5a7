import type { Json, JsonObject } from "../util/json.ts";

/** Who a message is from. */
export type Role = "system" | "user" | "assistant" | "tool";

/** Text inside a message of several parts. */
export interface TextPart {
  /** Marks the part as text. */
  readonly type: "text";
  /** The text. */
  readonly text: string;
  /** Set on a file's text, so that it is not taken for what the user wrote. */
  readonly attached?: true;
}

/** An image or a PDF inside a message. */
export interface MediaPart {
  /** What the part holds. */
  readonly type: "image" | "pdf";
  /** Such as `image/png`. */
  readonly mediaType: string;
  /** The bytes, in base64. */
  readonly data: string;
  /** The file's name. */
  readonly name?: string;
}

/** One piece of a message. */
export type Part = TextPart | MediaPart;

/** What a message says. */
export type Content = string | readonly Part[];

/** A model's request to run a tool. */
export interface ToolCall {
  /** Pairs the call with its result. Unique in any conversation that a provider is sent. */
  readonly id: string;
  /** The tool's name. */
  readonly name: string;
  /** The parsed arguments, which are empty where they were malformed. */
  readonly arguments: JsonObject;
  /** What the model wrote instead, where that was not a JSON object. */
  readonly malformed?: string;
}

/** Signatures and reasoning in a vendor's own form, which go back to that provider only. */
export interface Native {
  /** The provider's name. */
  readonly provider: string;
  /** The model's name. */
  readonly model: string;
  /** Whatever the provider kept. */
  readonly payload: Json;
}

/** One turn of a conversation. Messages never change, so anything derived from one can be cached on it. */
export interface Message {
  /** Unique in its conversation. */
  readonly id: string;
  /** In ISO 8601. */
  readonly timestamp: string;
  /** Who it is from. */
  readonly role: Role;
  /** What it says. */
  readonly content: Content;
  /** Your own keys, and a model's `thinking` text. */
  readonly metadata: JsonObject;
  /** The agent that wrote it, or whose call it answers. */
  readonly agent?: string;
  /** The calls of an assistant's turn. Never empty. */
  readonly toolCalls?: readonly ToolCall[];
  /** The call that a tool's result answers. */
  readonly toolCallId?: string;
  /** The tool that a result came from. */
  readonly toolName?: string;
  /** Whether a tool's result reports a failure. */
  readonly isError?: boolean;
  /** The vendor's own record of an assistant's turn. */
  readonly native?: Native;
}

/** A message whose id, timestamp and metadata may be left to Troupe. */
export type MessageInit = Pick<Message, "role" | "content"> & Partial<Message>;

const NO_METADATA: JsonObject = Object.freeze({});

export function createMessage(init: MessageInit): Message {
  return Object.freeze({
    ...init,
    id: init.id ?? crypto.randomUUID(),
    timestamp: init.timestamp ?? new Date().toISOString(),
    metadata: init.metadata ?? NO_METADATA,
  });
}

/** The text of a message's content, without its images and PDFs. */
export function textOf(content: Content): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => part.type === "text" ? [part.text] : []).join("\n");
}

export function partsOf(content: Content): readonly Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

export function isPart(value: unknown): value is Part {
  const { type, text, data, mediaType } = Object(value);
  if (type === "text") return typeof text === "string";
  return (type === "image" || type === "pdf") && typeof data === "string" && typeof mediaType === "string";
}

/** A message with its attachments. */
export function contentOf(
  { message, attachments = [] }: { message: Content; attachments?: readonly Part[] },
): Content {
  if (!attachments.length) return message;
  if (message.length) return [...partsOf(message), ...attachments];
  return attachments.map((part) => part.type === "text" ? { ...part, attached: true } : part);
}
