import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { pipedMessages } from "../input.ts";
import type { Keyboard, Typed } from "../terminal/keyboard.ts";
import type { Terminal } from "../terminal/terminal.ts";
import type { History } from "./history.ts";

/** Reads a line, which may be one that continues a message. */
export type ReadLine = (continues: boolean) => Promise<Typed>;

/** What the user has entered. */
export type Entry = { readonly message: string } | { readonly command: string; readonly rest: string };

/** A path such as `/etc/hosts` is no command. */
const COMMAND = /^\/([a-z]+)(?: +(.*))?$/is;

export function typedLines(
  terminal: Terminal,
  keyboard: Keyboard,
  history: History,
  completions: () => readonly string[],
): ReadLine {
  const { style } = terminal;
  return async (continues) => {
    if (continues) return await keyboard.ask({ prompt: style.dim("… ") });
    const prompt = style.bold(style.cyan("› "));
    return await keyboard.ask({ prompt, history: history.lines, completions: completions() });
  };
}

export function pipedLines(signal: AbortSignal): ReadLine {
  const input = Readable.from(pipedMessages("line"));
  const lines = createInterface({ input, crlfDelay: Infinity, signal })[Symbol.asyncIterator]();
  return async () => {
    const { done, value } = await lines.next();
    return done ? { stop: "end" } : { line: value.replace(/^\uFEFF/, "") };
  };
}

/** Reads one message or command, of any number of lines. Ctrl+C drops it, and the end of the input ends it. */
export async function readEntry(readLine: ReadLine): Promise<Entry | "interrupt" | "end"> {
  const lines: string[] = [];
  let isPasting = false;
  for (;;) {
    const typed = await readLine(isPasting || lines.length > 0);
    if ("stop" in typed) {
      return typed.stop === "end" && lines.length ? { message: lines.join("\n") } : typed.stop;
    }
    const { line } = typed;
    if (isPasting && line.trim() === "/submit") return { message: lines.join("\n") };
    if (isPasting) lines.push(line);
    else if (!lines.length && line.trim() === "/paste") isPasting = true;
    else if (line.endsWith("\\")) lines.push(line.slice(0, -1));
    else return entryOf([...lines, line].join("\n"));
  }
}

/** Whether a line is a message by itself: no command, and not the start of a longer one. */
export function isWholeMessage(line: string): boolean {
  return "message" in entryOf(line) && !line.endsWith("\\");
}

function entryOf(text: string): Entry {
  const [, command, rest = ""] = text.trimEnd().match(COMMAND) ?? [];
  return command ? { command: command.toLowerCase(), rest } : { message: text };
}
