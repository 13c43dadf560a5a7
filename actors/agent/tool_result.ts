import { messageOf } from "../../core/data/errors.ts";
import { type Content, isPart, type Part } from "../../core/data/message.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { isRecord, type Json } from "../../core/util/json.ts";
import { handleFor } from "./shorten.ts";

/** Characters of one result that are stored. */
const LONGEST_RESULT = 10_000_000;

/** What a tool returned, as a model is shown it, and what is left of a long text. */
export function toResult(
  value: unknown,
  callId: string,
  scope: Scope,
): { content: Content; rest?: { offset: number; text: string } } {
  const { limits: { maxToolOutput }, secrets } = scope.run;
  const content = toContent(value, scope);
  if (typeof content !== "string" || content.length <= maxToolOutput) return { content };
  // Hidden first, as half a credential would no longer be recognised.
  const whole = secrets.redact(content);
  const start = whole.slice(0, maxToolOutput).replace(/[\ud800-\udbff]$/, "");
  const lost = whole.length > LONGEST_RESULT
    ? `\n[${whole.length - LONGEST_RESULT} more characters were not kept.]`
    : "";
  const text = whole.slice(start.length, LONGEST_RESULT).toWellFormed() + lost;
  const told = `[Cut: ${content.length - maxToolOutput} more characters were left out.]\n${
    handleFor(callId, start.length)
  }`;
  return { content: `${start}\n${told}`, rest: { offset: start.length, text } };
}

function toContent(value: unknown, scope: Scope): Content {
  const parts = Array.isArray(value) ? value.map(toPart) : [];
  if (parts.every(isPart) && parts.some(({ type }) => type !== "text")) {
    return parts.map((part): Part =>
      part.type === "text" ? { type: "text", text: cut(part.text, scope) } : { ...part }
    );
  }
  if (isRecord(value) && value.type === "image" && isPart(toPart(value))) return toContent([value], scope);
  if (value === undefined) return "Done.";
  return typeof value === "string" ? value : asJson(value);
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
