import type { VNode } from "preact";
import type { RunInfo, SessionPage, SessionSummary } from "../../../../mod.ts";
import { client } from "../api.ts";
import { formatShortTime } from "../format.ts";
import { useHeld, useLoaded } from "../hooks.ts";
import { UserFilter } from "../parts/filter.tsx";
import { Empty, Refusal, RunStatusView, Status } from "../parts/notices.tsx";
import { Pager } from "../parts/pager.tsx";
import { chatAddress, transcriptOf } from "../session.ts";

const PAGE = 25;

function keyOf({ id, userId, tenant }: SessionSummary): string {
  return JSON.stringify([id, userId, tenant]);
}

/** A session learns of a run only once that has paused or ended, so the first page starts with those at work. */
async function loadSessions(user: string | undefined, after: string | undefined): Promise<SessionPage> {
  const statuses = after ? [] : ["pending", "running"] as const;
  const runs = await Promise.all(statuses.map((status) => client.runs.list({ status, user, limit: 100 })));
  const { sessions, next } = await client.sessions.list({ user, after, limit: PAGE });
  const all = [...runs.flat().flatMap(sessionOf), ...sessions];
  return { sessions: Array.from(Map.groupBy(all, keyOf).values(), ([first]) => first), next };
}

function sessionOf(
  { sessionId: id, userId, labels, runId: lastRunId, updatedAt }: RunInfo,
): SessionSummary[] {
  return id === null ? [] : [{ id, userId, tenant: labels?.tenant ?? null, lastRunId, updatedAt }];
}

export function SessionsPage({ query }: { query: URLSearchParams }): VNode {
  const load = (): Promise<SessionPage> =>
    loadSessions(query.get("user_id") ?? undefined, query.getAll("after").at(-1));
  const loaded = useLoaded(`${query}`, load, true);
  const [page, holding] = useHeld(loaded.value, `${query}`);
  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Conversations</h1>
        <Pager query={query} next={page?.next} />
      </header>
      <div class="filters" role="search">
        <UserFilter query={query} />
      </div>
      <Refusal error={loaded.error} />
      {page?.sessions.length === 0 && (
        <Empty icon="message" title="No conversations">
          Each chat, and every other session in this store, is listed here.
        </Empty>
      )}
      {page && page.sessions.length > 0 && (
        <table class="list runs" {...holding}>
          <thead>
            <tr>
              <th class="named">With</th>
              <th class="state">Last run</th>
              <th class="user">User</th>
              <th class="said">Last message and answer</th>
              <th class="time figure">Updated</th>
            </tr>
          </thead>
          <tbody>
            {page.sessions.map((session) => <SessionRow key={keyOf(session)} session={session} />)}
          </tbody>
        </table>
      )}
    </section>
  );
}

function SessionRow({ session }: { session: SessionSummary }): VNode {
  const { id, userId: user, tenant, lastRunId: runId, updatedAt: time } = session;
  const { value: run, error } = useLoaded(time, () => client.runs.get(runId));
  // A conversation outlives its runs, and its messages then tell whom it was with.
  const { value: transcript } = useLoaded(
    `${Boolean(error)}`,
    async () => error && await transcriptOf({ id, user, tenant }),
  );
  const name = run?.name ?? transcript?.findLast(({ agent }) => agent)?.agent;
  return (
    <tr>
      <td class="named">
        {name && <a href={chatAddress(name, { id, user, tenant })}>{name}</a>}
        <small title={id}>
          <code>{id}</code>
        </small>
      </td>
      <td class="state">{run ? <RunStatusView run={run} /> : error && <Status status="deleted" />}</td>
      <td class="user">{user}{tenant && <small>{tenant}</small>}</td>
      <td class="said">
        {run?.message}
        <small>{run?.error?.message ?? run?.content}</small>
      </td>
      <td class="time figure">{formatShortTime(time)}</td>
    </tr>
  );
}
