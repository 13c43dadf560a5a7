import type { Message, RunInfo, Session } from "../../../mod.ts";
import { withQuery } from "./address.ts";
import { get, randomId, route, type RunPage, statusIn } from "./api.ts";
import { visitor } from "./visitor.ts";

/** A session that names no user and no tenant is the visitor's own. */
export interface SessionKey {
  readonly id: string;
  readonly user: string | null;
  readonly tenant?: string | null;
}

export function chatAddress(name: string, session?: SessionKey): string {
  return withQuery(route`#/chat/${name}`, {
    session: session?.id,
    user: session?.user,
    tenant: session?.tenant,
  });
}

export function newSession(): SessionKey {
  return { id: `studio-${randomId()}`, user: null };
}

/** Every message of a session, which is stored once its first run has paused or ended. */
export async function transcriptOf({ id, user, tenant }: SessionKey): Promise<readonly Message[]> {
  try {
    return (await get<Session>(route`sessions/${id}`, { userId: user, tenant })).transcript;
  } catch (error) {
    if (statusIn(error) !== 404) throw error;
    return [];
  }
}

/** The newest runs of a session. */
export function runsOf(session: SessionKey, limit: number): Promise<RunPage> {
  const tenant = session.tenant ?? visitor().labels.tenant;
  const userId = session.user ?? visitor().userId;
  return get("runs", { sessionId: session.id, userId, label: tenant && `tenant:${tenant}`, limit });
}

/** The messages before those of some runs. A message's id starts with that of its run, and the user's is no more. */
export function before(transcript: readonly Message[], runs: readonly RunInfo[]): readonly Message[] {
  const first = transcript.findIndex(({ id }) =>
    runs.some(({ runId }) => id === runId || id.startsWith(`${runId}/`))
  );
  return first < 0 ? transcript : transcript.slice(0, first);
}
