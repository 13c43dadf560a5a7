import type { SessionRecord } from "../contracts/sessions.ts";
import type { Store } from "../contracts/store.ts";
import { type Message, textOf } from "../data/message.ts";
import type { LaterAction } from "../journal/entries.ts";
import { isInside } from "../journal/keys.ts";
import { laterActions } from "../journal/later.ts";
import { Projection } from "../journal/projection.ts";
import { HANDOFF_PREFIX, START_PREFIX } from "../team/steps.ts";
import { sortedJson } from "../util/json.ts";

const MOST_RUNS = 10_000;

/** A session as it was before the turn of the run `runId`, and what that turn and the later ones have done. */
export async function sessionBefore(
  store: Store,
  session: SessionRecord,
  runId: string,
): Promise<Pick<SessionRecord, "summary" | "messages" | "replaced"> & { later?: LaterAction[] }> {
  const { id, userId, tenant, summary, messages } = session;
  const isItsStart = (message: Message): boolean => message.id === runId;
  const transcript = await store.sessions.transcript(session);
  const start = transcript.findIndex(isItsStart);
  if (start < 0) return { summary, messages };

  const since = transcript[start].timestamp;
  const runs = await store.list({ session: id, userId, tenant, since, limit: MOST_RUNS });
  const pruned = transcript.slice(start).filter((message) =>
    !runs.some((run) => isInside(message.id, run.id))
  );
  const later = callsIn(pruned);
  const runIds = runs.map(({ id }) => id).reverse();
  for (const id of runIds) {
    const run = new Projection(id, await store.entries(id));
    later.push(...laterActions(new Projection(id), run));
    runIds.push(...run.children.keys());
  }
  const stopped = runs.filter(({ status }) => status === "failed" || status === "cancelled");
  const inView = messages.findIndex(isItsStart);
  return {
    // A summary that has swallowed the turn would still tell of it.
    ...inView < 0
      ? { summary: null, messages: transcript.slice(0, start) }
      : { summary, messages: messages.slice(0, inView) },
    replaced: [...new Set([...session.replaced ?? [], ...stopped.map(({ id }) => id)])],
    later: distinct(later).map((action) => ({ ...action, replaced: true })),
  };
}

/** Of a run that is gone, the transcript still has the calls that its agents made. */
function callsIn(messages: readonly Message[]): LaterAction[] {
  return messages.flatMap(({ toolCalls = [] }, index) =>
    toolCalls.flatMap(({ id, name, arguments: args }): LaterAction[] => {
      const result = messages.slice(index).find(({ toolCallId }) => toolCallId === id);
      const value = textOf(result?.content ?? "");
      const opaque = name === "run_code" || name.startsWith(HANDOFF_PREFIX) || name.startsWith(START_PREFIX);
      if (opaque) return [{ key: "", kind: "tool", name, value, opaque }];
      return result?.isError ? [] : [{ key: "", kind: "tool", name, arguments: args, value }];
    })
  );
}

/** A run that replaced others has their actions too, so each try would double the list. */
function distinct(actions: readonly LaterAction[]): LaterAction[] {
  return [...new Map(actions.map((action) => [sortedJson({ ...action, replaced: true }), action])).values()];
}
