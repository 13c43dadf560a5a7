// How a message that is too long, or too old, is shown to a model. The message itself stays whole in the State.
import { type Message, partsOf, textOf, type ToolCall } from "../../../core/data/message.ts";
import type { Compaction } from "../../../core/data/state.ts";
import { estimateMessageTokens, estimateTextTokens } from "../../../core/team/models.ts";
import { cached } from "../../../core/util/cached.ts";
import type { JsonObject } from "../../../core/util/json.ts";

/** The metadata key that marks a message of which a part is left out. */
export const CUT_KEY = "cut";
/** The metadata key that marks a result which stays in view for the whole task. */
export const PINNED_KEY = "pinned";

/** A shorter result, or shorter arguments, would save next to nothing as a stub. */
const FEWEST_TOKENS_STUBBED = 75;
const LONGEST_KEPT_ARGUMENT = 80;

export const tokensOf: (message: Message) => number = cached(estimateMessageTokens);

/** The message at `index`, as far as a compaction leaves it in view. */
export function shown(
  message: Message,
  index: number,
  { stubbedBefore, pinned, clipped }: Compaction,
): Message {
  if (index < stubbedBefore && !pinned?.includes(index)) return stub(message);
  const tokens = clipped?.[index];
  return tokens === undefined ? message : clip(message, tokens);
}

export const stub: (message: Message) => Message = cached((message: Message) => clip(message, 0));

/** Keeps about so many tokens of a result, or of a reply's arguments, and says how to read the rest. */
export function clip(message: Message, tokens: number): Message {
  const { role, toolCalls, toolCallId, content } = message;
  if (tokensOf(message) <= tokens + FEWEST_TOKENS_STUBBED) return message;
  const metadata = { ...message.metadata, [CUT_KEY]: true };
  if (role === "assistant" && toolCalls) {
    const calls = toolCalls.map((call) => clipCall(call, tokens / toolCalls.length));
    if (calls.every((call, index) => call === toolCalls[index])) return message;
    // The vendor's own record of the turn has the whole arguments.
    return { ...message, toolCalls: calls, native: undefined, metadata };
  }
  if (role !== "tool") return message;
  const start = startOf(textOf(content), tokens);
  const hasMedia = partsOf(content).some(({ type }) => type !== "text");
  const note = start || (tokens && !hasMedia)
    ? handleFor(toolCallId, start.length)
    : `[This result was removed to save room. read_result with call_id ${
      JSON.stringify(toolCallId)
    } reads it.]`;
  return { ...message, content: start ? `${start}\n${note}` : note, metadata };
}

export function handleFor(callId: string | undefined, offset: number): string {
  return `[Cut. read_result with call_id ${
    JSON.stringify(callId)
  } reads on from offset ${offset}, or finds a pattern.]`;
}

/** The longest start of a text that takes no more than so many tokens. */
export function startOf(text: string, tokens: number): string {
  let start = text.slice(0, Math.floor(tokens) * 4);
  for (let size = estimateTextTokens(start); size > tokens; size = estimateTextTokens(start)) {
    start = start.slice(0, Math.floor(start.length * tokens / size));
  }
  return start.isWellFormed() ? start : start.slice(0, -1);
}

/** Short arguments, such as a path, stay, so that the call can still be told from others. */
function clipCall(call: ToolCall, tokens: number): ToolCall {
  const room = Math.max(tokens, FEWEST_TOKENS_STUBBED);
  const fits = (args: JsonObject): boolean => estimateTextTokens(JSON.stringify(args)) <= room;
  if (fits(call.arguments) && (call.malformed?.length ?? 0) <= room) return call;
  const note = "[Left out here. read_result with arguments: true reads it.]";
  const shortened = Object.fromEntries(
    Object.entries(call.arguments).map((
      [name, value],
    ) => [name, JSON.stringify(value).length > LONGEST_KEPT_ARGUMENT ? note : value]),
  );
  const malformed = call.malformed !== undefined &&
    { malformed: startOf(call.malformed, FEWEST_TOKENS_STUBBED) };
  return { ...call, arguments: fits(shortened) ? shortened : { arguments: note }, ...malformed };
}
