import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useAddress } from "./address.ts";
import { get, LOCKED, route, statusIn } from "./api.ts";
import { type Loaded, useLoaded, useWindowEvent } from "./hooks.ts";
import { ChatPage } from "./pages/chat.tsx";
import { ComparePage } from "./pages/compare.tsx";
import { InboxPage } from "./pages/inbox.tsx";
import { RunView } from "./pages/run.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { SchedulesPage } from "./pages/schedules.tsx";
import { SessionsPage } from "./pages/sessions.tsx";
import { UnlockPage } from "./pages/unlock.tsx";
import { UsagePage } from "./pages/usage.tsx";
import { Empty } from "./parts/notices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { loadTeam, memberOf } from "./team.ts";
import { loadInbox, needsPerson } from "./waits/inbox.ts";
import type { Team } from "./wire.ts";

export function App(): VNode {
  const [isLocked, setLocked] = useState(false);
  useWindowEvent(LOCKED, () => setLocked(true));
  return isLocked ? <UnlockPage onUnlock={() => setLocked(false)} /> : <Studio />;
}

function Studio(): VNode {
  const { parts: [given, id, otherId], query } = useAddress();
  const section = given || "chat";
  const team = useLoaded("team", loadTeam, true);
  const inbox = useLoaded("inbox", loadInbox, true);
  const main = useRef<HTMLElement>(null);
  const name = id || (team.value?.workflows[0] ?? team.value?.agents[0])?.name || "";
  const title = section === "chat" ? name : section;
  useEffect(() => void (document.title = `${title} · Troupe Studio`), [title]);

  function page(): VNode | null {
    switch (section) {
      case "chat":
        return <MemberPage team={team} name={name} query={query} />;
      case "inbox":
        return <InboxPage key={id} items={inbox.value} showsClocks={id === "other"} />;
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
        waiting={inbox.value?.filter(needsPerson).length ?? 0}
        here={section === "chat" ? route`#/chat/${name}` : `#/${section}`}
      />
      <main ref={main} tabIndex={-1}>{page()}</main>
      {team.value && <ServerTrouble error={team.error ?? inbox.error} />}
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
  const { value } = useLoaded("status", () => get<{ config_error: string | null }>("status"), true);
  const detail = error?.message ?? value?.config_error;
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
