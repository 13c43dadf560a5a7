import { get, route, statusIn, withQuery } from "./api.ts";
import type { RunPage, SessionSummary, WireMessage } from "./wire.ts";

export interface SessionKey {
  readonly id: string;
  readonly user: string | null;
  readonly tenant?: string | null;
}

export interface StoredSession extends SessionSummary {
  readonly transcript: readonly WireMessage[];
}

/** A conversation as the server has it. */
export interface Conversation {
  readonly transcript: readonly WireMessage[];
  readonly latestRunId?: string;
}

export function chatAddress(name: string, session?: SessionKey): string {
  return withQuery(route`#/chat/${name}`, {
    session: session?.id,
    user: session?.user,
    tenant: session?.tenant,
  });
}

export function newSession(): SessionKey {
  // `randomUUID` is missing on a page that is served over plain HTTP from another machine.
  return { id: `studio-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`, user: null };
}

/** A session is stored once its first run has paused or ended. */
export async function storedSession({ id, user, tenant }: SessionKey): Promise<StoredSession | undefined> {
  try {
    return await get(withQuery(route`sessions/${id}`, { user_id: user, tenant }));
  } catch (error) {
    if (statusIn(error) !== 404) throw error;
  }
}

/** A run that is under way is not in its session yet, so it is looked for among the newest runs. */
export async function loadConversation(name: string, session: SessionKey): Promise<Conversation> {
  const { runs } = await get<RunPage>(withQuery("runs", { name, user_id: session.user, limit: "20" }));
  const stored = await storedSession(session);
  const underWay = runs.find(({ session_id, status, labels }) =>
    session_id === session.id && (!session.tenant || labels?.tenant === session.tenant) &&
    ["pending", "running"].includes(status)
  );
  const latestRunId = underWay?.run_id ?? stored?.last_run_id;
  return { transcript: stored?.transcript ?? [], latestRunId };
}

/** The messages before a run's own. A message's id starts with that of its run, and the user's is no more. */
export function before(
  transcript: readonly WireMessage[],
  runId: string | undefined,
): readonly WireMessage[] {
  const first = transcript.findIndex(({ id }) => id === runId || id.startsWith(`${runId}/`));
  return first < 0 ? transcript : transcript.slice(0, first);
}
