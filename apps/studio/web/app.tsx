import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { InboxItem } from "../../inbox.ts";
import { useAddress } from "./address.ts";
import { get, route, statusIn } from "./api.ts";
import { type Loaded, useLoaded } from "./hooks.ts";
import { AuditPage } from "./pages/audit.tsx";
import { ChatPage } from "./pages/chat.tsx";
import { ComparePage } from "./pages/compare.tsx";
import { InboxPage, OtherWaitsPage } from "./pages/inbox.tsx";
import { QueuePage } from "./pages/queue.tsx";
import { RunView } from "./pages/run.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { SchedulesPage } from "./pages/schedules.tsx";
import { SessionsPage } from "./pages/sessions.tsx";
import { SignInPage } from "./pages/sign_in.tsx";
import { UsagePage } from "./pages/usage.tsx";
import { Empty } from "./parts/notices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { loadTeam, memberOf, membersOf, type Team } from "./team.ts";
import { identify, visitor } from "./visitor.ts";

export function App(): VNode | null {
  const { value: identity, error } = useLoaded("visitor", identify, true);
  if (statusIn(error) === 401) return <SignInPage hasLapsed={identity !== undefined} />;
  if (identity) return <Studio key={identity} />;
  return error
    ? (
      <main>
        <Empty icon="failed" title="The team cannot be loaded">{error.message}</Empty>
      </main>
    )
    : null;
}

function Studio(): VNode {
  const { parts: [given, id, otherId], query } = useAddress();
  const section = given || "chat";
  const team = useLoaded("team", loadTeam, true);
  const inbox = useLoaded("inbox", async () => (await get<{ items: InboxItem[] }>("inbox")).items, true);
  const main = useRef<HTMLElement>(null);
  const name = id || membersOf(team.value)[0]?.name || "";
  const title = section === "chat" ? name : section;
  useEffect(() => void (document.title = `${title} · Troupe Studio`), [title]);

  function page(): VNode | null {
    switch (section) {
      case "chat":
        return <MemberPage team={team} name={name} query={query} />;
      case "inbox":
        return id === "other" && visitor().operator
          ? <OtherWaitsPage query={query} />
          : <InboxPage items={inbox.value} />;
      case "runs":
        return id
          ? <RunView key={id} runId={id} team={team.value} />
          : <RunsPage query={query} team={team.value} />;
      case "compare":
        return <ComparePage runIds={[id ?? "", otherId ?? ""]} />;
      case "conversations":
        return <SessionsPage query={query} />;
      case "schedules":
        return <SchedulesPage />;
      case "queue":
        return <QueuePage query={query} team={team.value} />;
      case "audit":
        return <AuditPage query={query} />;
      case "usage":
        return <UsagePage query={query} />;
      default:
        return <Empty icon="failed" title="There is no such page">Pick one from the menu.</Empty>;
    }
  }

  return (
    <>
      <button type="button" class="skip" onClick={() => main.current!.focus()}>Skip to the content</button>
      <Sidebar
        team={team.value}
        waiting={inbox.value?.length ?? 0}
        here={section === "chat" ? route`#/chat/${name}` : `#/${section}`}
      />
      <main ref={main} tabIndex={-1}>{page()}</main>
      <ServerTrouble error={team.error ?? inbox.error} />
    </>
  );
}

function MemberPage(props: { team: Loaded<Team>; name: string; query: URLSearchParams }): VNode | null {
  const { team: { value, error }, name, query } = props;
  if (!value) {
    return error ? <Empty icon="failed" title="The team cannot be loaded">{error.message}</Empty> : null;
  }
  const member = memberOf(value, name);
  if (member) {
    return <ChatPage key={name} member={member} isAgent={value.agents.includes(member)} query={query} />;
  }
  return name
    ? <Empty icon="failed" title={`There is no ${name}`}>Pick an agent or a workflow from the menu.</Empty>
    : <Empty icon="agent" title="This team is empty">Add an agent to the config, and it appears here.</Empty>;
}

/** It stays for as long as the trouble does, and floats, so that its coming moves nothing. */
function ServerTrouble({ error }: { error?: Error }): VNode | null {
  const { value } = useLoaded(
    "status",
    async () => visitor().operator ? await get<{ configError: string | null }>("status") : undefined,
    true,
  );
  const detail = error?.message ?? value?.configError;
  if (!detail) return null;
  const heading = !error
    ? "The old config is still in use"
    : statusIn(error) === 0
    ? "No connection: this page may be out of date"
    : "This page may be out of date";
  return (
    <div class="trouble problem" role="alert">
      <details open>
        <summary>{heading}</summary>
        {detail}
      </details>
    </div>
  );
}
