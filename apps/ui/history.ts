import {
  type Content,
  type Message,
  type RunRecord,
  type SessionOptions,
  StoreError,
  textOf,
  type Troupe,
} from "../../mod.ts";
import { type Call, type Entry, newReply } from "./entries.ts";
import { readTurn } from "./follow.ts";
import type { Turn } from "./turn.ts";

/** A message and all that came of it. */
export interface Exchange {
  /** The id of the run. */
  readonly id: string;
  readonly entries: Entry[];
  /** Missing where the run has been pruned. */
  readonly turn?: Turn;
}

const PAGE = 500;

/** The run that is under way in a session, or else its last. A session hears of a run only once that stops. */
export async function latestRun(
  { store }: Troupe,
  sessionId: string,
  { user }: SessionOptions,
): Promise<RunRecord | undefined> {
  const userId = user ?? null;
  // In the order in which a run passes through them, so that it cannot slip by.
  for (const status of ["pending", "running"] as const) {
    let page: RunRecord[] = [];
    do {
      page = await store.list({ status, userId, limit: PAGE, after: page.at(-1)?.id });
      const active = page.find((run) => run.sessionId === sessionId && run.userId === userId);
      if (active) return active;
    } while (page.length === PAGE);
  }
  const session = await store.session({ id: sessionId, userId });
  return session && await store.get(session.lastRunId);
}

/** A session from its start. A run that is still stored is read from its events, which know more than the transcript. */
export async function historyOf(
  troupe: Troupe,
  sessionId: string,
  options: SessionOptions,
): Promise<Exchange[]> {
  const userId = options.user ?? null;
  const latest = await latestRun(troupe, sessionId, options);
  const transcript = await troupe.store.transcript({ id: sessionId, userId });
  if (!latest && !transcript.length) {
    throw new StoreError(`There is no session "${sessionId}" for this user.`, { code: "not_found" });
  }
  const exchanges: Exchange[] = [];
  for (const messages of byRun(transcript)) {
    const [{ id }] = messages;
    const run = await troupe.store.get(id);
    const isStored = run?.sessionId === sessionId && run.userId === userId;
    exchanges.push(
      isStored ? await exchangeOf(troupe, await readTurn(troupe, id)) : { id, entries: entriesIn(messages) },
    );
  }
  if (latest && !exchanges.some(({ id }) => id === latest.id)) {
    exchanges.push(await exchangeOf(troupe, await readTurn(troupe, latest.id)));
  }
  return exchanges;
}

export async function exchangeOf({ store }: Troupe, turn: Turn): Promise<Exchange> {
  const { runId: id, entries } = turn;
  const [started] = await (store.page?.(id, 0) ?? store.entries(id));
  const content = (started.data as { detail: { message: Content } }).detail.message;
  return { id, turn, entries: content.length ? [{ kind: "message", id, content }, ...entries] : entries };
}

/** A run's first message has the run's id, and the ids of its others start with that. */
function byRun(transcript: readonly Message[]): Message[][] {
  const groups: Message[][] = [];
  for (const message of transcript) {
    const group = groups.at(-1);
    const isOwn = group && [":", "/"].some((mark) => message.id.startsWith(group[0].id + mark));
    if (group && (isOwn || message.role !== "user")) group.push(message);
    else groups.push([message]);
  }
  return groups;
}

function entriesIn(messages: readonly Message[]): Entry[] {
  const calls = new Map<string | undefined, Call>();
  return messages.flatMap((message, index): Entry[] => {
    const { id, role, content, agent, metadata: { thinking }, toolCalls = [] } = message;
    // A user's message with an agent's name is Troupe's own word to that agent.
    if (role === "user" && !agent) return [{ kind: index ? "steering" : "message", id, content }];
    const answered = role === "tool" && calls.get(message.toolCallId);
    if (answered) answered.outcome = message.isError ? { error: textOf(content) } : { content };
    if (role !== "assistant") return [];
    const reply = { ...newReply(id, agent ?? ""), text: textOf(content) };
    if (typeof thinking === "string") reply.thinking = thinking;
    for (const { id: callId, name: tool, arguments: args } of toolCalls) {
      reply.calls.push({ id: `${id}:${callId}`, replyId: id, tool, arguments: args });
      calls.set(callId, reply.calls.at(-1)!);
    }
    return [reply];
  });
}
