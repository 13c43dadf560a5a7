import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useAddress } from "./address.ts";
import { KEY_ITEM, route } from "./api.ts";
import { useStored } from "./hooks.ts";
import { Icon } from "./parts/icon.tsx";
import type { Member, Team } from "./team.ts";
import { signOut, visitor } from "./visitor.ts";

const THEMES: readonly string[] = ["system", "light", "dark"];

/** `here` is the address of the link to mark. */
export function Sidebar({ team, waiting, here }: { team?: Team; waiting: number; here: string }): VNode {
  const [isOpen, setOpen] = useState(false);
  // A chat's link leads on to the visitor's session. From that session, it would add the same place to the history.
  const { query } = useAddress();
  const isOwnChat = query.has("session") && !query.has("user") && !query.has("tenant");

  const link = (href: string, icon: string, label: string, extra?: ComponentChildren): VNode => (
    <a
      key={href}
      href={href === here && isOwnChat ? location.hash : href}
      aria-current={href === here ? "page" : undefined}
      onClick={() => setOpen(false)}
    >
      <Icon name={icon} />
      <span class="fills">{label}</span>
      {extra}
    </a>
  );
  const group = (title: string, icon: string, members: readonly Member[] = []): ComponentChildren =>
    members.length > 0 && (
      <Fragment>
        <h2>{title}</h2>
        {members.map(({ name }) => link(route`#/chat/${name}`, icon, name))}
      </Fragment>
    );

  return (
    <header class="sidebar" data-open={isOpen}>
      <div class="brand">
        <img src="studio/icon.svg" alt="" width="24" height="24" />
        <span class="grow">
          Troupe <span class="quiet">Studio</span>
        </span>
        <button type="button" class="plain menu" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <Icon name="menu" />Menu
        </button>
      </div>
      <nav>
        {link(
          "#/inbox",
          "inbox",
          "Inbox",
          waiting > 0 && <span class="badge">{waiting}</span>,
        )}
        {link("#/runs", "runs", "Runs")}
        {link("#/conversations", "message", "Conversations")}
        {link("#/usage", "usage", "Usage")}
        {visitor().operator && [
          link("#/schedules", "schedule", "Schedules"),
          link("#/queue", "queue", "Queue"),
          link("#/audit", "audit", "Audit"),
        ]}
        {group("Workflows", "workflow", team?.workflows)}
        {group("Agents", "agent", team?.agents)}
      </nav>
      <footer>
        {link("docs", "docs", "API docs")}
        <ThemeSwitch />
        <Login />
      </footer>
    </header>
  );
}

/** A login by cookie is the site's own to end. */
function Login(): VNode {
  const { userId, labels: { tenant }, canApprove, operator } = visitor();
  const role = operator ? "Operator" : canApprove ? "Approver" : "User";
  return (
    <>
      <p class="visitor" aria-label="Signed in as">
        <Icon name="agent" />
        <span>
          {userId ?? role}
          <small class="quiet">{[userId && role, tenant].filter(Boolean).join(" · ")}</small>
        </span>
      </p>
      {sessionStorage.getItem(KEY_ITEM) && (
        <button type="button" class="plain" onClick={signOut}>
          <Icon name="lock" />Sign out
        </button>
      )}
    </>
  );
}

function ThemeSwitch(): VNode {
  const [theme, setTheme] = useStored(localStorage, "troupe.theme", "system");
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  return (
    <button
      type="button"
      class="plain"
      onClick={() => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length])}
    >
      <Icon name="theme" />Theme: {theme}
    </button>
  );
}
