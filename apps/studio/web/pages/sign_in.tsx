import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { announceChange, get, KEY_ITEM, statusIn } from "../api.ts";
import { useAction } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";

export function SignInPage({ hasLapsed }: { hasLapsed: boolean }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const { attempt, error } = useAction();
  useEffect(() => field.current!.focus(), []);

  async function tryKey(): Promise<void> {
    sessionStorage.setItem(KEY_ITEM, field.current!.value.trim());
    await get("me").catch((error) => {
      // A key that no header can hold has no status. Any other answer, such as a broken config, means that it was taken.
      const status = statusIn(error) ?? 401;
      if (status !== 401 && status !== 0) return;
      sessionStorage.removeItem(KEY_ITEM);
      throw status === 0 ? error : new Error("That is not this server's key, or a token that it accepts.");
    });
    announceChange();
  }

  return (
    <main>
      <form class="empty" onSubmit={(event) => (event.preventDefault(), attempt(tryKey))}>
        <Icon name="lock" />
        <h1>{hasLapsed ? "Your login has ended" : "Sign in"}</h1>
        <p>
          Enter your token, or the value of{" "}
          <code>TROUPE_API_KEY</code>. It is kept until you close this tab. If this site has a login of its
          own, use that, and this page goes on.
        </p>
        <input ref={field} type="password" aria-label="API key" autocomplete="off" required />
        <button type="submit" class="primary">Sign in</button>
        <Problem error={error} />
      </form>
    </main>
  );
}
