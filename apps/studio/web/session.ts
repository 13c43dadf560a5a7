import type { Message, RunInfo, Session } from "../../../mod.ts";
import { hasEnded } from "../../statuses.ts";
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

/** A message's id starts with that of its run, and the user's is no more. */
function isOf({ id }: Message, runId: string | undefined): boolean {
  return runId !== undefined && (id === runId || id.startsWith(`${runId}/`));
}

/** The messages before those of some runs, and before any turn that one of them is about to replace. */
export function before(transcript: readonly Message[], runs: readonly RunInfo[]): readonly Message[] {
  const first = transcript.findIndex((message) =>
    runs.some(({ runId, replaces, status }) =>
      isOf(message, runId) || !hasEnded(status) && isOf(message, replaces)
    )
  );
  return first < 0 ? transcript : transcript.slice(0, first);
}

/**
 * Of a session's runs, oldest first, the ids of those whose turns have been replaced. A run that ended before it
 * had read its session has replaced nothing, which only the transcript tells.
 */
export function replacedAmong(runs: readonly RunInfo[], transcript: readonly Message[]): Set<string> {
  return new Set(runs.flatMap(({ replaces, status }, index) => {
    if (!replaces || hasEnded(status) && transcript.some(({ id }) => id === replaces)) return [];
    // A run that is not among them is older than all of them.
    const start = Math.max(0, runs.findIndex(({ runId }) => runId === replaces));
    return runs.slice(start, index).map(({ runId }) => runId);
  }));
}
