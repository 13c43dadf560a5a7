import assert from "node:assert/strict";
import {
  type Command,
  type Entry,
  type Lease,
  type Message,
  type NewRun,
  type Release,
  type RunChange,
  type RunQuery,
  type RunRecord,
  type RunResult,
  type RunStatus,
  type Store,
  StoreError,
} from "../mod.ts";

/** Checks by name. Each is given an empty store. */
export type Checks = Readonly<Record<string, (store: Store) => Promise<void>>>;

export const TIME = "2030-01-02T03:04:05.678Z";
export const FAR_FUTURE = "2999-01-01T00:00:00Z";
export const HOUR = 3_600_000;
/** Text that databases are known to refuse, change or read as syntax. */
export const AWKWARD = `nul\0 lone\ud800 '"; DROP TABLE runs; -- \\u0000 ? $1 troupe. 😀\r\n`;

export function newRun(id: string, rest: Partial<NewRun> = {}): NewRun {
  return { id, name: "clerk", userId: null, sessionId: null, createdAt: TIME, ...rest };
}

export function entry(seq: number, data: object = { seq }): Entry {
  return { seq, time: TIME, type: "effect.tool", key: `/tool#${seq}`, data };
}

export function message(content: string): Message {
  return { id: content, timestamp: TIME, role: "user", content, metadata: {} };
}

export function release(status: Release["status"], rest: Partial<Release> = {}): { release: Release } {
  return { release: { status, result: { status, content: "so far" } as RunResult, ...rest } };
}

/** What a run leaves in a session after adding these messages. */
export function turn(id: string, userId: string | null, ...texts: string[]): Pick<Release, "session"> {
  const added = texts.map(message);
  const record = {
    id,
    userId,
    tenant: null,
    summary: null,
    messages: added,
    lastRunId: "last",
    updatedAt: TIME,
  };
  return { session: { record, added } };
}

/** Creates a running run with one entry. */
export async function start(
  store: Store,
  id: string,
  rest: Partial<NewRun> = {},
  ttlMs: number = HOUR,
): Promise<Lease> {
  const owner = crypto.randomUUID();
  await store.create(newRun(id, rest), [entry(1)], { owner, ttlMs });
  return { runId: id, owner };
}

export function refused(call: Promise<unknown>, code: string, message: RegExp = /./): Promise<void> {
  return assert.rejects(call, (error: StoreError) => {
    assert.ok(error instanceof StoreError, error.stack);
    assert.match(error.message, message);
    assert.equal(error.code, code);
    return true;
  });
}

export function answer(id: string, approved = true): Command {
  return { type: "answer", id, approved };
}

/** Updates a run at the version that it has now. */
export async function update(
  store: Store,
  runId: string,
  change: Partial<RunChange>,
): Promise<RunRecord | "stale" | "repeated"> {
  return await store.update(runId, { version: (await store.get(runId))!.version, ...change });
}

/** Takes a run under a new lease. */
export function take(
  store: Store,
  runId: string,
  owner: string,
  ttlMs: number = HOUR,
): ReturnType<Store["update"]> {
  return update(store, runId, { to: { owner, ttlMs } });
}

export async function ids(store: Store, query?: RunQuery): Promise<string[]> {
  return (await store.list(query)).map(({ id }) => id);
}

export async function status(store: Store, id: string): Promise<RunStatus | undefined> {
  return (await store.get(id))?.status;
}

/** A message too long for a store to repeat. */
export function long(id: string): Message {
  return Object.freeze({ ...message(id), content: `${id} ${"words ".repeat(900)}` });
}

/** The entry with which a run reads its session. */
export function historyEntry(messages: readonly Message[]): Entry {
  const result = { summary: null, messages, lastRunId: "last" };
  return { ...entry(2, { result }), type: "effect.completed", key: ":session#0", hash: "" };
}

/** Takes a turn in the session "s" as the engine does, and resolves to the history that it read. */
export async function converse(
  store: Store,
  runId: string,
  added: readonly Message[],
  compact: (all: Message[]) => Message[] = (all) => all,
): Promise<readonly Message[]> {
  const lease = await start(store, runId, { sessionId: "s" });
  const history = (await store.sessions.get({ id: "s", userId: null, tenant: null }))?.messages ?? [];
  await store.append(lease, [historyEntry(history)]);
  const record = { ...turn("s", null).session!.record, messages: compact([...history, ...added]) };
  await store.append(lease, [], release("completed", { session: { record, added } }));
  return history;
}
