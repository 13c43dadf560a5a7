import {
  type Content,
  type Message,
  type RunRecord,
  type SessionOptions,
  StoreError,
  textOf,
  type Troupe,
} from "../../mod.ts";
import { type Audience, viewOf } from "../view/mod.ts";
import { type Call, type Entry, newReply } from "./entries.ts";
import { readTurn } from "./follow.ts";
import type { Turn } from "./turn.ts";

/** Whose chat is meant, and who is looking. */
export interface ChatOptions extends SessionOptions {
  /** Default: `user`. */
  readonly audience?: Audience;
}

/** A message and all that came of it. */
export interface Exchange {
  /** The id of the run. */
  readonly id: string;
  readonly entries: Entry[];
  /** Missing where the run has been pruned. */
  readonly turn?: Turn;
}

interface Input {
  readonly message: Content;
  readonly messages?: readonly Message[];
  readonly summaryOnly?: boolean;
  readonly replaces?: string;
}

const PAGE = 500;

/** Trusted code that gives no labels means the session that the library finds for that user. */
export async function withTenant(
  { sessions }: Troupe,
  sessionId: string,
  { user, labels }: SessionOptions,
): Promise<SessionOptions> {
  if (labels) return { user, labels };
  const session = await sessions.get(sessionId, { user }).catch((error) => {
    if (!(error instanceof StoreError && error.code === "not_found")) throw error;
  });
  return { user, labels: session?.tenant ? { tenant: session.tenant } : {} };
}

/** The run that is under way in a session, or else its last. One that only makes a summary is no part of the chat. */
export async function latestRun(
  troupe: Troupe,
  sessionId: string,
  options: SessionOptions,
): Promise<RunRecord | undefined> {
  const run = await findLatest(troupe, sessionId, options);
  return run && !run.message && (await inputOf(troupe, run.id)).summaryOnly ? undefined : run;
}

/** A session hears of a run only once that stops. */
async function findLatest(
  { store }: Troupe,
  sessionId: string,
  { user, labels }: SessionOptions,
): Promise<RunRecord | undefined> {
  const userId = user ?? null;
  const tenant = labels?.tenant ?? null;
  // In the order in which a run passes through them, so that it cannot slip by.
  for (const status of ["pending", "running"] as const) {
    let page: RunRecord[] = [];
    do {
      page = await store.list({ status, userId, limit: PAGE, after: page.at(-1)?.id });
      const active = page.find((run) =>
        run.sessionId === sessionId && (run.labels?.tenant ?? null) === tenant
      );
      if (active) return active;
    } while (page.length === PAGE);
  }
  const session = await store.sessions.get({ id: sessionId, userId, tenant });
  return session && await store.get(session.lastRunId);
}

/** A session, which is empty where it is new. A run's events know more than the transcript, so they come first. */
export async function historyOf(
  troupe: Troupe,
  sessionId: string,
  options: ChatOptions,
): Promise<Exchange[]> {
  const { audience = "user" } = options;
  const userId = options.user ?? null;
  const tenant = options.labels?.tenant ?? null;
  const latest = await latestRun(troupe, sessionId, options);
  const transcript = await troupe.store.sessions.transcript({ id: sessionId, userId, tenant });
  const exchanges: Exchange[] = [];
  for (const messages of byRun(transcript)) {
    const [{ id }] = messages;
    const run = await troupe.store.get(id);
    const isStored = run?.sessionId === sessionId && run.userId === userId &&
      (run.labels?.tenant ?? null) === tenant;
    exchanges.push(
      isStored
        ? await exchangeOf(troupe, await readTurn(troupe, id, audience))
        : { id, entries: entriesIn(viewOf(troupe, audience).messages(messages)) },
    );
  }
  if (latest && !exchanges.some(({ id }) => id === latest.id)) {
    const { replaces } = await inputOf(troupe, latest.id);
    const cut = exchanges.findIndex(({ id }) => id === replaces);
    if (cut >= 0) exchanges.length = cut;
    exchanges.push(await exchangeOf(troupe, await readTurn(troupe, latest.id, audience)));
  }
  return exchanges;
}

/** The first message of each stored turn, whose id is that of its run. */
export async function turnsOf(
  { store }: Troupe,
  id: string,
  { user, labels }: SessionOptions,
): Promise<Message[]> {
  const transcript = await store.sessions.transcript({
    id,
    userId: user ?? null,
    tenant: labels?.tenant ?? null,
  });
  return byRun(transcript).map(([first]) => first);
}

export async function exchangeOf(troupe: Troupe, turn: Turn): Promise<Exchange> {
  const { runId: id, entries } = turn;
  const { message: content, messages = [] } = await inputOf(troupe, id);
  if (messages[0]?.id === id) return { id, turn, entries: [...retoldIn(messages), ...entries] };
  return { id, turn, entries: content.length ? [{ kind: "message", id, content }, ...entries] : entries };
}

/** A run that takes a turn up again from one of its answers is named after the run that began the turn. */
export function retoldId(runId: string, mark: string): string {
  return `${firstRunOf(runId)}~${mark}`;
}

/** The id of the run that began a turn. */
export function firstRunOf(runId: string): string {
  return runId.replace(/~[0-9a-f]{12}$/, "");
}

/** Such a run is given what was said up to that answer. Its stream has the run's id, so the last entry has that too. */
function retoldIn(messages: readonly Message[]): Entry[] {
  const [{ id: runId }] = messages;
  return entriesIn(messages).map((entry, index, all) => {
    if (entry.kind === "reply") return entry;
    if (!index) return { ...entry, id: firstRunOf(runId) };
    return { kind: "answer", id: index === all.length - 1 ? runId : entry.id, content: entry.content };
  });
}

/** What a run was started with, which its first entry holds and no event does. */
async function inputOf({ store }: Troupe, runId: string): Promise<Input> {
  const [started] = await store.entries(runId, 0, 1);
  return (started.data as { detail: Input }).detail;
}

/** A run's first message has the run's id, and the ids of its others start with that. */
export function isOfRun(messageId: string, runId: string): boolean {
  return messageId === runId || messageId.startsWith(`${runId}:`) || messageId.startsWith(`${runId}/`);
}

function byRun(transcript: readonly Message[]): Message[][] {
  const groups: Message[][] = [];
  for (const message of transcript) {
    const group = groups.at(-1);
    if (group && (isOfRun(message.id, group[0].id) || message.role !== "user")) group.push(message);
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
    if (answered) {
      answered.outcome = message.isError ? { error: textOf(content).replace(/^Error: /, "") } : { content };
    }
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
