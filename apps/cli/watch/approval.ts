import { userInfo } from "node:os";
import type { Answer, Json, Wait } from "../../../mod.ts";
import { readJson } from "../input.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { oneLine, safeJson } from "../terminal/text.ts";
import { describePath } from "./describe.ts";

/** An answer, or the choice to leave the run waiting or to cancel it. */
export type Decision = Answer | "later" | "cancel";

/** Shows a waiting call with its arguments whole: nobody can approve what has been cut off. */
export function showWait(terminal: Terminal, { kind, tool, path, arguments: args }: Wait): void {
  const { style } = terminal;
  const name = style.bold(oneLine(tool));
  const what = kind === "approval"
    ? `wants to run ${name}`
    : `started ${name}, and nobody knows how it ended`;
  terminal.note(`${style.yellow("?")} ${describePath(path)} ${what}`);
  for (const [key, value] of Object.entries(args)) {
    terminal.note(`    ${style.dim(`${safeJson(key).slice(1, -1)}:`)} ${safeJson(value)}`);
  }
}

export async function askApproval(terminal: Terminal, keyboard: Keyboard, wait: Wait): Promise<Decision> {
  const { style } = terminal;
  const question = wait.kind === "approval" ? "Run it?" : "Run it again?";
  const prompt = `  ${style.bold(question)} ${style.dim("[y]es, [n]o with any reason, [l]ater:")} `;
  showWait(terminal, wait);
  for (;;) {
    const typed = await keyboard.ask({ prompt, fresh: true });
    if ("stop" in typed) return typed.stop === "interrupt" ? "cancel" : "later";
    const line = typed.line.trim();
    const denial = line.match(/^no?(?:$|[\s,.:;]+(.*))/is);
    if (denial) return { id: wait.id, approved: false, reason: denial[1], by: currentUser() };
    if (/^y(es)?$/i.test(line)) return { id: wait.id, approved: true, by: currentUser() };
    if (/^l(ater)?$/i.test(line)) return "later";
  }
}

/** The account's name, which a container may lack. */
export function currentUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

/** What typed text means as the answer to a question. */
export function valueFor({ schema }: Wait, text: string): Json {
  return schema && schema.type !== "string" ? readJson(text, "The answer") : text;
}
