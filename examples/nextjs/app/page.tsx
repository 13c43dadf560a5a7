import { toUIMessages } from "@troupe/agents/ui";
import type { UIMessage } from "ai";
import { currentUser, logIn, logOut } from "../lib/login.ts";
import { getTeam } from "../lib/team.ts";
import { Chat } from "./chat.tsx";

/** A chat's id names a session of its own user, so all users can have the same. */
const CHAT_ID = "table";

export default async function Page() {
  const user = await currentUser();
  if (!user) {
    return (
      <form action={logIn}>
        <input name="name" aria-label="Name" placeholder="Any name" required />
        <button type="submit">Log in</button>
      </form>
    );
  }
  return (
    <>
      <form action={logOut}>
        Hello, {user}. <button type="submit">Log out</button>
      </form>
      <Chat id={CHAT_ID} history={await historyOf(user)} />
    </>
  );
}

async function historyOf(user: string): Promise<UIMessage[]> {
  return await toUIMessages(await getTeam(), CHAT_ID, { user, audience: "approver" }).catch((error) => {
    if (error.code === "not_found") return [];
    throw error;
  });
}
