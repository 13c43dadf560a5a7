import { messageOf } from "../../../core/data/errors.ts";
import { type Content, isPart, type Part, type ToolCall } from "../../../core/data/message.ts";
import type { Attempt } from "../../../core/engine/action.ts";
import { plainly } from "../../../core/engine/parsed_values.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { isRecord, toJson } from "../../../core/util/json.ts";
import { yieldToEventLoop } from "../../../core/util/time.ts";
import { handleFor } from "../window/shorten.ts";

/** Characters of one result that are stored. */
const LONGEST_RESULT = 10_000_000;
const MOST_PROGRESS_EVENTS = 1000;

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

export function cut(whole: string, { run: { limits: { maxToolOutput }, secrets } }: Scope): string {
  if (whole.length <= maxToolOutput) return whole;
  // Hidden first, as half a credential would no longer be recognised.
  const kept = secrets.redact(whole).slice(0, maxToolOutput).toWellFormed();
  return `${kept}\n[Cut: ${whole.length - maxToolOutput} more characters were left out.]`;
}

/** A generator's yields are progress, and its result is what it returns, or else its yields joined. */
export async function drain(
  value: unknown,
  scope: Scope,
  call: ToolCall,
  attempt: Attempt,
): Promise<unknown> {
  if (typeof Object(value).next !== "function" || typeof Object(value).throw !== "function") return value;
  const generator = value as AsyncGenerator<unknown, unknown>;
  let joined = "";
  for (let count = 0; !attempt.over; count++) {
    const step = await generator.next();
    if (step.done) return step.value === undefined ? joined : step.value;
    const piece = toJson(step.value, "the tool's progress");
    if (joined.length <= scope.run.limits.maxToolOutput) {
      joined += typeof piece === "string" ? piece : `${JSON.stringify(piece)}\n`;
      const data = {
        tool: call.name,
        callId: call.id,
        value: typeof piece === "string" ? cut(piece, scope) : piece,
      };
      if (count < MOST_PROGRESS_EVENTS && !attempt.over) scope.note({ type: "tool.progress", data });
    }
    await yieldToEventLoop();
  }
  await generator.return(undefined);
}
