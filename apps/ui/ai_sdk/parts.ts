// The shapes that the stream and the history share.
import { type Content, type Json, toWire } from "../../../mod.ts";
import type { Asked, Call, Reply } from "../entries.ts";
import type { Turn } from "../turn.ts";
import type { UIAuthor, UIContentPart, UIPart } from "./types.ts";

export function metadataOf({ runId, seq, result }: Turn): unknown {
  return toWire({ runId, seq, status: result?.status ?? "running", error: result?.error ?? null });
}

export function authorOf({ agent }: Reply): { providerMetadata?: UIAuthor } {
  return agent ? { providerMetadata: { troupe: { agent } } } : {};
}

export function partsOf(content: Content): UIContentPart[] {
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

export function questionOf(
  call: Call,
  { wait: { id, question, choices, schema }, answer, isDropped = false }: Asked,
): UIPart {
  const answered = answer !== undefined || isDropped;
  const data = { tool_call_id: call.id, question, choices, schema, answered };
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
