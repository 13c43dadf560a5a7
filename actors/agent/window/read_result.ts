import type { Tool, ToolSpec } from "../../../core/contracts/tool.ts";
import { type Content, type Message, partsOf, textOf } from "../../../core/data/message.ts";
import type { State } from "../../../core/data/state.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import type { RunContext } from "../../../core/engine/scope.ts";
import type { CallResult, Recorded } from "../../../core/journal/entries.ts";
import { CUT_KEY, startOf } from "./shorten.ts";

export const READ_RESULT: ToolSpec = {
  name: "read_result",
  description:
    "Read an earlier call's result that was cut or removed, from an offset or where it has a pattern.",
  parameters: {
    type: "object",
    properties: {
      call_id: { type: "string" },
      offset: { type: "integer", minimum: 0, description: "In characters" },
      pattern: {
        type: "string",
        minLength: 1,
        maxLength: 200,
        description: "Plain text in any case, or several parted by |",
      },
      arguments: { type: "boolean", description: "Read the call's arguments instead" },
    },
    required: ["call_id"],
  },
};

interface Query {
  readonly call_id: string;
  readonly offset?: number;
  readonly pattern?: string;
  readonly arguments?: boolean;
}

const LONGEST_PAGE_TOKENS = 4000;
const CHARACTERS_AROUND = 120;
const MOST_IDS_LISTED = 30;

/** `pageTokens` is what a result can take without being cut itself. */
export function readResult(run: RunContext, state: State, pageTokens: number): Tool<Query> {
  const tokens = Math.max(50, Math.min(pageTokens, LONGEST_PAGE_TOKENS, run.limits.maxToolOutput / 8));
  return {
    ...READ_RESULT,
    readOnly: true,
    async run({ call_id: id, offset = 0, pattern, arguments: wantsArguments }): Promise<Content> {
      const content = await (wantsArguments ? argumentsOf(run, state, id) : resultOf(run, state, id));
      const text = textOf(content);
      if (pattern !== undefined) return matches(text, pattern, offset, tokens);
      const page = startOf(text.slice(offset), tokens);
      const end = offset + page.length;
      const told = end < text.length
        ? `${page}\n[The next offset is ${end}, of ${text.length}.]`
        : page || `[It ends at ${text.length}.]`;
      const media = offset ? [] : partsOf(content).filter(({ type }) => type !== "text");
      return media.length ? [{ type: "text", text: told }, ...media] : told;
    },
  };
}

/** A session's context has only what its earlier turns left in view. Its transcript has the rest. */
async function find(
  run: RunContext,
  { messages }: State,
  id: string,
  is: (message: Message) => unknown,
): Promise<Message> {
  const found = messages.findLast(is);
  const isOwn = found?.id.startsWith(run.id) || (found && !found.metadata[CUT_KEY]);
  const earlier = !isOwn && run.sessionId !== null &&
    await run.store.sessions.transcript({
      id: run.sessionId,
      userId: run.userId,
      tenant: tenantOf(run.subject),
    });
  const message = (earlier && earlier.findLast((each) => found ? each.id === found.id : is(each))) || found;
  if (message) return message;
  const ids = messages.filter(({ role }) => role === "tool").slice(-MOST_IDS_LISTED).map((each) =>
    `${each.toolCallId} (${each.toolName})`
  );
  throw new Error(`There is no call ${JSON.stringify(id)}. The latest are: ${ids.join(", ")}.`);
}

async function argumentsOf(run: RunContext, state: State, id: string): Promise<string> {
  const isIt = (call: { id: string }): boolean => call.id === id;
  const call = (await find(run, state, id, ({ toolCalls }) => toolCalls?.some(isIt))).toolCalls!.find(isIt)!;
  return call.malformed ?? JSON.stringify(call.arguments);
}

/** What is past `max_tool_output` is in the journal alone, of the run that made the call. */
async function resultOf(run: RunContext, state: State, id: string): Promise<Content> {
  const { content, metadata, id: messageId } = await find(
    run,
    state,
    id,
    ({ toolCallId }) => toolCallId === id,
  );
  const runId = metadata[CUT_KEY];
  if (typeof runId !== "string" || typeof content !== "string") return content;
  const isOwn = runId === run.id;
  // A message that a caller gave could name anyone's run.
  const record = isOwn ? undefined : await run.store.get(runId);
  const isSameSession = record && record.sessionId !== null && record.sessionId === run.sessionId &&
    record.userId === run.userId && tenantOf(record) === tenantOf(run.subject);
  const entries =
    (isOwn ? run.journal.entries : isSameSession ? await run.store.entries(runId) : []) as Recorded[];
  const entry = entries.findLast(({ type, key }) => type === "action.completed" && runId + key === messageId);
  const rest = entry?.type === "action.completed" ? (entry.data.result as CallResult).rest : undefined;
  return rest ? content.slice(0, rest.offset) + rest.text : content;
}

/** The pattern is no regular expression, as one that a model writes could take for ever. */
function matches(text: string, pattern: string, from: number, tokens: number): string {
  const words = pattern.split("|").filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}]/g, "\\$&"));
  const finder = new RegExp(words.join("|") || "\\|", "gi");
  let found = "";
  finder.lastIndex = from;
  for (let match = finder.exec(text); match; match = finder.exec(text)) {
    const start = Math.max(0, match.index - CHARACTERS_AROUND);
    const end = match.index + match[0].length + CHARACTERS_AROUND;
    const next = `${found}[At offset ${start}]\n${text.slice(start, end).toWellFormed()}\n`;
    if (found && startOf(next, tokens) !== next) {
      return `${found}[There are more, from offset ${match.index}.]`;
    }
    found = next;
    finder.lastIndex = end;
  }
  return found || `[It is not there. The pattern is plain text, and not a regular expression.]`;
}
