// The shapes that the stream and the history share.
import { type Content, type Json, toWire } from "../../../mod.ts";
import type { Asked, Call, Reply } from "../entries.ts";
import type { Turn } from "../turn.ts";

/** A part of a message of the AI SDK, or a chunk of its stream. */
export interface UIPart {
  /** Such as `text`, or `tool-` and a tool's name. */
  readonly type: string;
  /** The fields of that type. */
  readonly [field: string]: unknown;
}

/** A message in the form that `useChat` takes. */
export interface UIMessage {
  /** Unique in its chat. */
  readonly id: string;
  /** Who it is from. */
  readonly role: "system" | "user" | "assistant";
  /** What it holds. */
  readonly parts: readonly UIPart[];
  /** An assistant's message has the `run_id`, `status` and `error` of its run, and the last `seq` that it shows. */
  readonly metadata?: unknown;
}

export function metadataOf({ runId, seq, result }: Turn): unknown {
  return toWire({ runId, seq, status: result?.status ?? "running", error: result?.error ?? null });
}

export function authorOf({ agent }: Reply): object {
  return agent ? { providerMetadata: { troupe: { agent } } } : {};
}

export function partsOf(content: Content): UIPart[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return content.map((part) =>
    part.type === "text" ? { type: "text", text: part.text } : {
      type: "file",
      mediaType: part.mediaType,
      filename: part.name,
      url: `data:${part.mediaType};base64,${part.data}`,
    }
  );
}

export function sourcesOf({ id, citations }: Reply): UIPart[] {
  return citations.map(({ url, title }, index) => ({
    type: "source-url",
    sourceId: `${id}:${index}`,
    url,
    title,
  }));
}

export function questionOf(call: Call, { wait: { id, question, choices, schema }, answer }: Asked): UIPart {
  const data = { tool_call_id: call.id, question, choices, schema, answered: answer !== undefined };
  return { type: "data-question", id, data };
}

/** A model is given a tool's object as JSON text, and a page wants the object. */
export function outputOf(content: Content): Json | UIPart[] {
  if (typeof content !== "string") return partsOf(content);
  try {
    return /^[{[]/.test(content) ? JSON.parse(content) : content;
  } catch {
    return content;
  }
}

export function isDenied({ approval }: Call): boolean {
  return approval?.wait.kind === "approval" && approval.answer?.approved === false;
}
