import { Fragment, render, type VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, LOCKED, route } from "./api.ts";
import { type Loaded, useAddress, useLoaded, useWindowEvent } from "./hooks.ts";
import { ChatPage } from "./pages/chat.tsx";
import { InboxPage } from "./pages/inbox.tsx";
import { RunView } from "./pages/run.tsx";
import { RunsPage } from "./pages/runs.tsx";
import { UnlockPage } from "./pages/unlock.tsx";
import { Empty } from "./parts/notices.tsx";
import { Sidebar } from "./sidebar.tsx";
import { loadTeam, memberOf } from "./team.ts";
import type { RunPage, Team } from "./wire.ts";

render(<Gate />, document.body.appendChild(document.createElement("div")));

export function Gate(): VNode {
  const [isLocked, setLocked] = useState(false);
  useWindowEvent(LOCKED, () => setLocked(true));
  return isLocked ? <UnlockPage onUnlock={() => setLocked(false)} /> : <Studio />;
}

export function Studio(): VNode {
  const [section, id] = useAddress();
  const team = useLoaded("team", loadTeam, true);
  const waiting = useLoaded("waiting", () => get<RunPage>("runs?status=waiting"), true);
  const main = useRef<HTMLElement>(null);
  const name = id || (team.value?.workflows[0] ?? team.value?.agents[0])?.name || "";
  const isChat = !section || section === "chat";
  useEffect(() => void (document.title = `${isChat ? name : section} · Troupe Studio`), [section, name]);

  function page(): VNode | null {
    if (isChat) return <MemberPage team={team} name={name} />;
    if (section === "inbox") return <InboxPage waiting={waiting} />;
    if (section === "runs") return id ? <RunView key={id} runId={id} team={team.value} /> : <RunsPage />;
    return <Empty icon="failed" title="There is no such page">Pick one from the menu.</Empty>;
  }

  return (
    <Fragment>
      <button type="button" class="skip" onClick={() => main.current!.focus()}>Skip to the content</button>
      <Sidebar
        team={team.value}
        waiting={waiting.value}
        here={isChat ? route`#/chat/${name}` : `#/${section}`}
      />
      <main ref={main} tabIndex={-1}>{page()}</main>
    </Fragment>
  );
}

export function MemberPage(
  { team: { value, error }, name }: { team: Loaded<Team>; name: string },
): VNode | null {
  if (!value) {
    return error ? <Empty icon="failed" title="The team cannot be loaded">{error.message}</Empty> : null;
  }
  const member = memberOf(value, name);
  if (member) return <ChatPage key={name} member={member} isAgent={value.agents.includes(member)} />;
  return name
    ? <Empty icon="failed" title={`There is no ${name}`}>Pick an agent or a workflow from the menu.</Empty>
    : <Empty icon="agent" title="This team is empty">Add an agent to the config, and it appears here.</Empty>;
}
