import { createRoot } from "react-dom/client";
import { api, user } from "./api.ts";
import { Chat } from "./chat.tsx";
import { Inbox } from "./inbox.tsx";

const CHAT_ID = "help";

const accounts: Record<string, { isManager: boolean }> = await (await fetch("/accounts")).json();
const history = await api(`/ui/support/${CHAT_ID}`);
const messages = history.ok ? await history.json() : [];

createRoot(document.getElementById("app")!).render(
  <>
    <header>
      <h1>Helpdesk</h1>
      <nav>
        {Object.keys(accounts).map((id) => (
          <a key={id} href={`?user=${id}`} aria-current={id === user}>{id}</a>
        ))}
      </nav>
    </header>
    {accounts[user]?.isManager ? <Inbox /> : <Chat id={CHAT_ID} history={messages} />}
  </>,
);
