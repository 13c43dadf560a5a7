import { shown } from "../../actors/agent/window/shorten.ts";
import type { Release } from "../../core/contracts/store.ts";
import { joinMarks } from "../../core/data/marks.ts";
import { contentOf, createMessage, type Message } from "../../core/data/message.ts";
import type { State } from "../../core/data/state.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { History } from "../../core/engine/initial_state.ts";
import { type ActionRecord, isFromSession, isUnsettled } from "../../core/journal/actions.ts";
import { isInside, messageKey } from "../../core/journal/keys.ts";
import { type JsonObject, toJson } from "../../core/util/json.ts";
import { now } from "../../core/util/time.ts";

/** The session as a run leaves it. A turn that waits joins the transcript, and the context once it has ended. */
export async function sessionAfter(
  execution: Execution,
  state: State,
  status: Release["status"],
  resumed: boolean,
): Promise<Release["session"]> {
  const { id: lastRunId, sessionId: id, userId, history, store, secrets, beforeUndo } = execution;
  // A run that ended before it had read its session must not overwrite it.
  if (id === null || !history || status === "pending") return undefined;
  const key = { id, userId, tenant: tenantOf(execution.subject) };
  const stored = resumed && await store.sessions.get(key);
  if (stored && stored.replaced?.includes(lastRunId) && !beforeUndo) return undefined;
  // An undo leaves its turn as it was, though a person may have settled doubts for it.
  if (beforeUndo) {
    if (!stored) return undefined;
    const given = new Set(execution.input.messages?.map((message) => message.id));
    const isOwn = (message: Message): boolean => given.has(message.id) || isInside(message.id, lastRunId);
    const added = (await store.sessions.transcript(key)).filter(isOwn);
    return { record: { ...stored, ...doubtsAfter(execution, stored) }, added };
  }
  // A State that is under way may lack the marks of its latest results.
  const marks = status === "waiting" ? execution.marks : state.marks;
  const before = new Set(history.messages.map((message) => message.id));
  const known = new Set(history.messages);
  // A user's machine adds messages that have not been through the journal.
  const own = state.messages.map((message) => known.has(message) ? message : secrets.redactJson(message));
  const messages = status === "waiting" ? own : [...own, ...unreadMessages(execution)];
  const added = messages.filter((message) => !before.has(message.id));
  if (stored && ![lastRunId, history.lastRunId].includes(stored.lastRunId)) {
    // The session went on without this run, whose late end takes the place of what it had left.
    const context = status === "waiting" ? stored.messages : withTurn(stored.messages, added, lastRunId);
    const all = stored.marks && joinMarks(stored.marks, marks);
    return { record: { ...stored, messages: context, marks: all, ...doubtsAfter(execution, stored) }, added };
  }
  const { replaced } = history;
  const record = {
    ...key,
    lastRunId,
    updatedAt: now(),
    marks,
    ...replaced && { replaced },
    ...doubtsAfter(execution, stored || history),
  };
  const { replaces } = execution.input;
  if (status === "waiting") {
    return { record: { ...record, summary: history.summary, messages: history.messages }, added, replaces };
  }
  const { keptFrom, sideEffects } = state.compaction;
  const summary = sideEffects ? `${state.compaction.summary}\n\n${sideEffects}` : state.compaction.summary;
  const kept = messages
    .map((message, index) => shown(message, index, state.compaction))
    .filter(({ role }, index) => index >= keptFrom || role === "system");
  return { record: { ...record, summary, messages: kept }, added, replaces };
}

/** The messages that the run took and no agent read. The next turn gets them. */
function unreadMessages({ id: runId, inbox, journal }: Execution): Message[] {
  return inbox.messages.filter(({ id }) => journal.projection.received.has(messageKey(id))).map((sent) =>
    createMessage({ id: runId + messageKey(sent.id), role: "user", content: contentOf(sent) })
  );
}

/** A turn that a summary has swallowed goes before those that are left, as it does in the transcript. */
function withTurn(context: readonly Message[], turn: readonly Message[], runId: string): Message[] {
  const ids = new Set(turn.map(({ id }) => id));
  const isOwn = ({ id }: Message): boolean => ids.has(id) || isInside(id, runId);
  return context.filter((message) => !isOwn(message)).toSpliced(
    Math.max(0, context.findIndex(isOwn)),
    0,
    ...turn,
  );
}

/** Doubts follow the session: those that it had and this run has not settled, and this run's own. */
function doubtsAfter({ id, journal }: Execution, { doubts = [] }: History): Pick<History, "doubts"> {
  const { actions } = journal.projection;
  const others = (doubts as unknown as ActionRecord[]).filter((doubt) =>
    doubt.runId !== id && isUnsettled(actions.at(doubt.key) ?? doubt)
  );
  const own = actions.unsettled().filter((record) => !isFromSession(record)).map((record) =>
    actions.forSession(record)
  );
  const all = [...others, ...own];
  return { doubts: all.length ? toJson(all, "the doubts") as JsonObject[] : undefined };
}
