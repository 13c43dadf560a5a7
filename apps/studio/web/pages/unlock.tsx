import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { ApiError, KEY_ITEM, send } from "../api.ts";
import { useAction } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";

export function UnlockPage({ onUnlock }: { onUnlock(): void }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const { attempt, error } = useAction();
  useEffect(() => field.current!.focus(), []);

  async function tryKey(): Promise<void> {
    sessionStorage.setItem(KEY_ITEM, field.current!.value.trim());
    try {
      await send("agents");
    } catch (error) {
      // Any other answer, such as a config that does not load, means that the key was taken.
      if (!(error instanceof ApiError) || error.status === 401 || error.status === 0) {
        sessionStorage.removeItem(KEY_ITEM);
        throw Object(error).status === 0 ? error : new Error("That is not this server's key.");
      }
    }
    onUnlock();
  }

  return (
    <main class="unlock">
      <form class="empty" onSubmit={(event) => (event.preventDefault(), attempt(tryKey))}>
        <Icon name="lock" />
        <h1>This server needs its key</h1>
        <p>
          Enter the value of <code>TROUPE_API_KEY</code>. It is kept until you close this tab.
        </p>
        <input ref={field} type="password" aria-label="API key" autocomplete="off" required />
        <button type="submit" class="primary">Unlock</button>
        <Problem error={error} />
      </form>
    </main>
  );
}
