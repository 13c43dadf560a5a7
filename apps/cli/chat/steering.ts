import type { Run, Troupe } from "../../../mod.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { isWholeMessage } from "./input.ts";

/** Sends a run each message that is typed while it works. One that comes too late opens the next turn. */
export async function steer(troupe: Troupe, terminal: Terminal, keyboard: Keyboard, run: Run): Promise<void> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  run.result.then(end, end);
  const late: string[] = [];
  let sent = run.accepted.catch(() => {});

  await keyboard.overhear({
    signal: ended.signal,
    onEdit: (draft) => terminal.draft(draft),
    takes(line): boolean {
      if (!line.trim()) return true;
      if (!isWholeMessage(line)) return false;
      sent = sent.then(async () => void await troupe.send(run.id, line)).catch(() => void late.push(line));
      return true;
    },
  });
  await sent;
  const isCancelled = await run.result.then(({ status }) => status === "cancelled", () => false);
  if (!isCancelled) keyboard.putBack(late);
}
