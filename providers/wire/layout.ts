import type { JsonObject } from "../../core/util/json.ts";
import { type Message, textOf, type ToolCall } from "../../core/data/message.ts";
import { ALIASES } from "../hosts.ts";

/**
 * One piece of a reply as it arrived. The text and the calls live on the message, where the agent and
 * middleware may change them, so a slot keeps only their place and what the vendor attached.
 */
export interface Slot {
  readonly kind: "text" | "call" | "opaque";
  /** Of a text. */
  length?: number;
  /** Signatures and the like. For an opaque slot, such as reasoning, all of it. */
  vendor?: JsonObject;
}

/** A message's `native.payload`. */
export interface Layout {
  readonly api: string;
  readonly slots: readonly Slot[];
  /** Stands for the request that was answered, where signatures are bound to it. */
  readonly seal?: string;
}

export type Piece =
  | { readonly kind: "text"; readonly text: string; readonly vendor?: JsonObject }
  | { readonly kind: "call"; readonly call: ToolCall; readonly vendor?: JsonObject }
  | { readonly kind: "opaque"; readonly vendor: JsonObject };

/** Whom a turn is sent to. */
interface Reader {
  readonly provider: string;
  readonly model: string;
  readonly api: string;
}

/** A turn's layout, where this same endpoint wrote it. */
export function layoutOf({ native }: Message, { provider, model, api }: Reader): Layout | undefined {
  if (!native || (ALIASES.get(native.provider) ?? native.provider) !== provider) return undefined;
  const layout = native.payload as unknown as Layout | null;
  // Chat hosts want their plain reasoning back whichever model wrote it. A signature is one model's.
  return layout?.api === api && (api === "chat" || native.model === model) ? layout : undefined;
}

/** Puts an assistant's text and calls back among the vendor's own pieces. */
export function piecesOf(message: Message, endpoint: Reader): Piece[] {
  const slots = layoutOf(message, endpoint)?.slots ?? [];
  const calls = [...message.toolCalls ?? []];
  const lastText = slots.findLast(({ kind }) => kind === "text");
  let rest = textOf(message.content);
  const pieces: Piece[] = [];
  const addText = (length: number, vendor?: JsonObject): void => {
    if (rest) pieces.push({ kind: "text", text: rest.slice(0, length), vendor });
    rest = rest.slice(length);
  };

  for (const slot of slots) {
    const { kind, length = 0, vendor } = slot;
    if (kind === "opaque") pieces.push({ kind, vendor: vendor! });
    else if (kind === "text") addText(slot === lastText ? Infinity : length, vendor);
    else if (calls.length) pieces.push({ kind, call: calls.shift()!, vendor });
  }
  addText(Infinity);
  for (const call of calls) pieces.push({ kind: "call", call });
  // Reasoning that led to nothing is refused.
  while (pieces.at(-1)?.kind === "opaque") pieces.pop();
  return pieces;
}
