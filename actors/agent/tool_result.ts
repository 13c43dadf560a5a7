import { messageOf } from "../../core/data/errors.ts";
import { type Content, isPart, type Part } from "../../core/data/message.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { isRecord, type Json } from "../../core/util/json.ts";

/** What a tool returned, as a model is shown it. */
export function toContent(value: unknown, scope: Scope): Content {
  const parts = Array.isArray(value) ? value.map(toPart) : [];
  if (parts.every(isPart) && parts.some(({ type }) => type !== "text")) {
    return parts.map((part): Part =>
      part.type === "text" ? { type: "text", text: cut(part.text, scope) } : { ...part }
    );
  }
  if (isRecord(value) && value.type === "image" && isPart(toPart(value))) return toContent([value], scope);
  if (value === undefined) return "Done.";
  return cut(typeof value === "string" ? value : asJson(value), scope);
}

/** What a tool returned, as JSON, where it is that. */
export function toValue(value: unknown): Json | undefined {
  try {
    return JSON.parse(JSON.stringify(value ?? null, plainly));
  } catch {
    return undefined;
  }
}

/** MCP spells an image's `mediaType` as `mimeType`. */
function toPart(value: unknown): unknown {
  if (!isRecord(value) || value.type !== "image" || "mediaType" in value) return value;
  return { type: "image", mediaType: value.mimeType, data: value.data };
}

/** A tool that has acted must not look failed because of what it returned, or the model would call it again. */
function asJson(value: unknown): string {
  try {
    return JSON.stringify(value, plainly) ?? String(value);
  } catch (error) {
    return `The tool ran, but its result cannot be shown, as it is not JSON: ${messageOf(error)}`;
  }
}

function plainly(_key: string, value: unknown): unknown {
  if (typeof value === "bigint") return String(value);
  return value instanceof Map ? Object.fromEntries(value) : value instanceof Set ? [...value] : value;
}

export function cut(whole: string, { run: { limits: { maxToolOutput }, secrets } }: Scope): string {
  if (whole.length <= maxToolOutput) return whole;
  // Hidden first, as half a credential would no longer be recognised.
  const kept = secrets.redact(whole).slice(0, maxToolOutput).toWellFormed();
  return `${kept}\n[Cut: ${whole.length - maxToolOutput} more characters were left out.]`;
}
