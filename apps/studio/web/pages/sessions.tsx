import type { VNode } from "preact";
import { get, route, withQuery } from "../api.ts";
import { formatShortTime } from "../format.ts";
import { useHeld, useLoaded } from "../hooks.ts";
import { TextFilter } from "../parts/filter.tsx";
import { Empty, Refusal, Status } from "../parts/notices.tsx";
import { Pager } from "../parts/pager.tsx";
import { stateOf } from "../run/feed.ts";
import { chatAddress, storedSession } from "../session.ts";
import type { SessionSummary, WireRun } from "../wire.ts";

interface SessionPage {
  readonly sessions: readonly SessionSummary[];
  readonly next: string | null;
}

export function SessionsPage({ query }: { query: URLSearchParams }): VNode {
  const path = withQuery("sessions", {
    user_id: query.get("user_id"),
    after: query.getAll("after").at(-1),
    limit: "25",
  });
  const loaded = useLoaded(path, () => get<SessionPage>(path), true);
  const [page, holding] = useHeld(loaded.value, path);
  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Conversations</h1>
        <TextFilter query={query} name="user_id" label="User" />
        <Pager query={query} next={page?.next} />
      </header>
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
            {page.sessions.map((session) => (
              <SessionRow key={`${session.tenant} ${session.user_id} ${session.id}`} session={session} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function SessionRow({ session }: { session: SessionSummary }): VNode {
  const { id, user_id: user, tenant, last_run_id: runId, updated_at: time } = session;
  const { value: run, error } = useLoaded(time, () => get<WireRun>(route`runs/${runId}`));
  // A conversation outlives its runs, and its messages then tell whom it was with.
  const { value: stored } = useLoaded(
    `${Boolean(error)}`,
    async () => error && await storedSession({ id, user, tenant }),
  );
  const name = run?.name ?? stored?.transcript.findLast(({ agent }) => agent)?.agent;
  return (
    <tr>
      <td class="named">
        {name && <a href={chatAddress(name, { id, user, tenant })} title={name}>{name}</a>}
        <small title={id}>
          <code>{id}</code>
        </small>
      </td>
      <td class="state">{(run || error) && <Status status={run ? stateOf(run) : "deleted"} />}</td>
      <td class="user">{user}{tenant && <small>{tenant}</small>}</td>
      <td class="said">
        {run?.message}
        <small>{run?.content}</small>
      </td>
      <td class="time figure">{formatShortTime(time)}</td>
    </tr>
  );
}
