import type { RunResult } from "../../../mod.ts";
import { isForAPerson } from "../../waits.ts";
import { EXIT, reportError } from "../exit.ts";
import type { CommonFlags } from "../flags.ts";
import { commandLineFor, showOutcome, warnIfCutShort } from "../watch/outcome.ts";
import { explainWaits, showWait } from "../watch/waits.ts";
import { type Conversation, holdsSession } from "./conversation.ts";
import type { History } from "./history.ts";
import { type Entry, readEntry, type ReadLine } from "./input.ts";
import { runSlash } from "./slash.ts";

export interface LoopOptions {
  readonly flags: CommonFlags;
  readonly readLine: ReadLine;
  readonly history: History;
  /** Ends the chat. */
  readonly signal: AbortSignal;
}

const LEAVING = ["exit", "quit"];

/** Takes turns until the input ends or a run is left waiting, and resolves to the exit code. */
export async function converse(
  chat: Conversation,
  { flags, readLine, history, signal }: LoopOptions,
): Promise<number> {
  const { terminal } = chat;
  const { isInteractive, style } = terminal;
  let code: number = EXIT.ok;
  /** The latest turn, where it waits only in doubt. */
  let inDoubt: RunResult | undefined;

  async function report(turn: () => Promise<RunResult | undefined>): Promise<void> {
    const start = Date.now();
    const result = await turn();
    if (!result) return;
    if (flags.json) terminal.printJson(result);
    else showOutcome(terminal, result, Date.now() - start);
    warnIfCutShort(terminal, result);
    if (result.status === "failed") code = EXIT.failed;
    inDoubt = undefined;
    if (chat.asking) showWait(terminal, chat.asking.question);
    else if (holdsSession(result)) leaveWaiting(result);
    else if (result.status === "waiting") leaveInDoubt(result);
  }

  function leaveInDoubt(result: RunResult): void {
    inDoubt = result;
    const names = result.waiting.filter(isForAPerson).map(({ tool }) => tool).join(", ");
    terminal.warn(`${names} may have taken effect. A new message cancels this turn, and the doubt stays.`);
  }

  function leaveWaiting(result: RunResult): void {
    // Without a config, only a chat has the agent that can carry the run on.
    if (chat.troupe.config.file) explainWaits(terminal, result, commandLineFor(chat.troupe, flags));
    else if (!isInteractive) result.waiting.forEach((wait) => showWait(terminal, wait));
    code = EXIT.waiting;
  }

  async function take(entry: Entry): Promise<void> {
    history.add(
      terminal.redact("message" in entry ? entry.message : `/${entry.command} ${entry.rest}`.trim()),
    );
    const message = "message" in entry ? entry.message : await runSlash(chat, entry.command, entry.rest);
    if (message) await report(() => chat.send(message));
  }

  await report(() => chat.takeUp());
  while (code !== EXIT.waiting && !signal.aborted) {
    const entry = await readEntry(readLine);
    if (entry === "interrupt") {
      terminal.note(style.dim("Ctrl+D leaves."));
      continue;
    }
    if (entry === "end" || signal.aborted || "command" in entry && LEAVING.includes(entry.command)) break;
    if ("message" in entry && !entry.message.trim()) continue;
    await take(entry).catch((error) => code = reportError(error, terminal, flags));
    if (isInteractive) terminal.note();
  }
  if (signal.aborted) return EXIT.cancelled;
  const left = chat.asking?.result ?? inDoubt;
  if (left) leaveWaiting(left);
  // A person has seen each failure and gone on. A script has only the code.
  return isInteractive && code !== EXIT.waiting ? EXIT.ok : code;
}
